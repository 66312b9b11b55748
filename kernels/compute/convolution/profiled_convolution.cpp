#include "kernels/compute/convolution/profiled_convolution.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"

namespace npusim::kernels {
namespace {

// As [N, C, ...], with the padding of a private format among the channels.
op::TensorType channels_first(const ProfiledTensor& tensor) {
  Dims shape = tensor.shape;
  const Format format = tensor.format();
  if (shape.size() < 3) fail("an operand has the shape {}, which is no image", format_dims(shape));
  if (format == Format::nhwc || format == Format::ndhwc) {
    std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  } else if (format == Format::hwcn) {
    move_filters_first(shape);
  } else if ((format == Format::nc1hwc0 && shape.size() == 5) ||
             (format == Format::ndc1hwc0 && shape.size() == 6)) {
    if (format == Format::ndc1hwc0) std::swap(shape[1], shape[2]);
    shape[1] = checked_multiply(shape[1], shape.back(), "the channels");
    shape.pop_back();
  }
  return {tensor.dtype(), shape};
}

struct ConvolutionOperands {
  ConvolutionOperands(const ProfiledTensor& stored_x, const ProfiledTensor& stored_weight,
                      const ProfiledTensor& stored_y, ProfiledLaunch& launch)
      : x(channels_first(stored_x)),
        weight(channels_first(stored_weight)),
        y(channels_first(stored_y)) {
    if (element_count(x.shape) == 0 || element_count(weight.shape) == 0) {
      fail("a convolution takes no empty tensor");
    }
    if (holds_filters(stored_weight.format()) && weight.shape.size() == 4 &&
        weight.shape[2] == 16) {
      unfold_weight();
    }
    if (std::ranges::any_of(
            std::array{stored_x.format(), stored_weight.format(), stored_y.format()}, is_private)) {
      launch.assume("private formats are simulated as NCHW, with their padding");
    }
  }

  // It is [C1 * taps, filters / 16, 16, C0], and holds the filters of one group at a time.
  void unfold_weight() {
    const Dims stored = std::exchange(weight.shape, Dims(x.shape.size(), 1));
    const std::int64_t groups = std::max<std::int64_t>(y.shape[1] / (stored[1] * stored[2]), 1);
    weight.shape[0] = y.shape[1];
    weight.shape[1] = std::max<std::int64_t>(x.shape[1] / groups, 1);
    weight.shape[2] = std::max<std::int64_t>(stored[0] * stored[3] / x.shape[1], 1);
  }

  op::Named named(const std::string& name, const std::vector<op::TensorType>& inputs,
                  const op::TensorType& result) const {
    op::Named made = named_on(name, inputs, result);
    if (x.shape[1] > weight.shape[1]) made.attributes["groups"] = x.shape[1] / weight.shape[1];
    return made;
  }

  op::TensorType x, weight, y;
};

// The gradients may take the shape of their result as a further input.
std::pair<ProfiledTensor, ProfiledTensor> two_factors(const ProfiledLaunch& launch) {
  ProfiledLaunch factors = launch;
  std::erase_if(factors.inputs, [](const ProfiledTensor& it) { return it.shape.size() == 1; });
  return {factors.input(0), factors.input(1)};
}

}  // namespace

Op profiled_convolution(ProfiledLaunch& launch) {
  const ConvolutionOperands it(launch.input(0), launch.input(1), launch.output(), launch);
  std::vector inputs{it.x, it.weight};
  if (launch.has_input(2)) inputs.push_back({it.x.dtype, {it.y.shape[1]}});
  return it.named("Conv2D", inputs, it.y);
}

Op profiled_input_gradient(ProfiledLaunch& launch) {
  auto [weight, dy] = two_factors(launch);
  // The vendor's takes the weight first, and ours dy.
  const bool is_ours = launch.inputs.size() == 2 && weight.format() == Format::nd &&
                       weight.shape[0] == launch.output().shape[0] &&
                       weight.shape[1] == dy.shape[0];
  if (is_ours) std::swap(weight, dy);
  const ConvolutionOperands it(launch.output(), weight, dy, launch);
  return it.named("Conv2DBackpropInput", {it.y, it.weight}, it.x);
}

Op profiled_filter_gradient(ProfiledLaunch& launch) {
  const auto [x, dy] = two_factors(launch);
  const ConvolutionOperands it(x, launch.output(), dy, launch);
  return it.named("Conv2DBackpropFilter", {it.x, it.y}, it.weight);
}

}  // namespace npusim::kernels
