// Convolution and its two gradients, as products whose image is unfolded on the way from L1 to L0.
// They do work of the right size, and their values mean nothing.
#include <algorithm>

#include "kernels/compute/convolution/profiled_convolution.hpp"
#include "kernels/lib/cube/batched_product.hpp"
#include "kernels/lib/cube/cube_operands.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {
namespace {

struct Convolution {
  explicit Convolution(const op::Named& op) {
    const bool forward = op.name == "Conv2D";
    check_cube_operands(op, 2, forward ? 3 : 2, 3);
    if (!op.result) fail("{} needs result, which shows its strides and padding", op.name);
    const Dims& result = op.result->shape;
    if (forward) {
      measure(op, op.input(0), op.input(1), result);
    } else if (op.name == "Conv2DBackpropInput") {
      measure(op, result, op.input(1), op.input(0));
    } else {
      measure(op, op.input(0), result, op.input(1));
    }
    if (op.inputs.size() == 3 && op.input(2) != Dims{result[1]}) {
      fail("the bias must be [{}], not {}", result[1], format_dims(op.input(2)));
    }
  }

  void measure(const op::Named& op, const Dims& x, const Dims& weight, const Dims& y) {
    const auto all = [&] {
      return fmt::format("x is {}, the weight {} and y {}", format_dims(x), format_dims(weight),
                         format_dims(y));
    };
    if (x.size() < 3 || x.size() > 5 || weight.size() != x.size() || y.size() != x.size()) {
      fail("{} takes tensors of one rank, with 1 to 3 spatial axes, but {}", op.name, all());
    }
    if (std::min({element_count(x), element_count(weight), element_count(y)}) == 0) {
      fail(ErrorCode::not_supported, "{} takes no empty tensor, but {}", op.name, all());
    }
    const auto stated = op.attribute<std::int64_t>("groups");
    if (stated < 1 || x[1] % stated != 0 || y[1] % stated != 0) {
      fail("groups is {}, and must divide the channels, but {}", stated, all());
    }
    if (x[0] != y[0] || weight[0] != y[1] || weight[1] != x[1] / stated) {
      fail(
          "{} takes x [N, C, ...], a weight [O, C / groups, ...] and y [N, O, ...], but groups is "
          "{}, {}",
          op.name, stated, all());
    }
    const auto spatial = [](const Dims& shape) {
      return element_count({shape.begin() + 2, shape.end()});
    };
    // Thin groups share a fractal, as one group with a block-diagonal weight.
    const std::int64_t thinner = std::min(x[1], y[1]) / stated;
    groups = stated / divisor_up_to(stated, isa::fractal_side / thinner);
    images = x[0];
    x_channels = x[1] / groups;
    y_channels = y[1] / groups;
    x_positions = spatial(x);
    y_positions = spatial(y);
    taps = spatial(weight);
    filter = weight[1] * taps;
  }

  // With strides, a channel of x is as good as this many channels of y's size.
  std::int64_t phases() const {
    return std::clamp<std::int64_t>(x_positions / y_positions, 1, taps);
  }
  // These three are in one group.
  std::int64_t x_elements() const { return x_channels * x_positions; }
  std::int64_t y_elements() const { return y_channels * y_positions; }
  std::int64_t weights() const { return y_channels * filter; }

  std::int64_t images = 0, groups = 0;
  std::int64_t x_channels = 0, y_channels = 0;  // of a group
  std::int64_t x_positions = 0, y_positions = 0;
  std::int64_t taps = 0;
  std::int64_t filter = 0;  // the stored weights of one channel of y
};

OpShapes convolution_shapes(const Op& op) {
  const auto& named = std::get<op::Named>(op);
  const Convolution checked(named);
  return {
      .inputs = named.inputs, .result = named.result->shape, .result_dtype = stated_dtype(named)};
}

// y = weight · unfolded x
Tiling tile_convolution(const TilingRequest& request) {
  const auto& named = std::get<op::Named>(request.op);
  const Convolution c(named);
  ProductTiling plan{.size = {c.y_channels, c.x_channels * c.taps, c.y_positions},
                     .left_depth = c.filter,
                     .right_depth = c.x_channels * c.phases(),
                     .right_side = c.x_positions / c.phases(),
                     .result_columns = c.y_positions,
                     .bias = named.inputs.size() == 3 ? BiasAlong::column : BiasAlong::nothing,
                     .left_input = 1};
  return tile_products(request, plan,
                       {{c.images, 0, c.groups * c.x_elements(), 0, c.groups * c.y_elements()},
                        {c.groups, c.weights(), c.x_elements(), c.y_channels, c.y_elements()}});
}

// dx = weight transposed · unfolded dy. Each phase of a stride meets only its share of the taps.
Tiling tile_input_gradient(const TilingRequest& request) {
  const Convolution c(std::get<op::Named>(request.op));
  const std::int64_t phases = divisor_up_to(c.x_positions, c.phases());
  ProductTiling plan{.size = {c.x_channels * phases, c.y_channels * ceil_div(c.taps, phases),
                              c.x_positions / phases},
                     .left_depth = c.weights() / (c.x_channels * phases),
                     .right_depth = c.y_channels,
                     .right_side = c.y_positions,
                     .result_columns = c.x_positions / phases,
                     .left_by_depth = true,
                     .left_input = 1};
  return tile_products(request, plan,
                       {{c.images, 0, c.groups * c.y_elements(), 0, c.groups * c.x_elements()},
                        {c.groups, c.weights(), c.y_elements(), 0, c.x_elements()}});
}

// dweight = dy · unfolded x transposed, summed over the images.
Tiling tile_filter_gradient(const TilingRequest& request) {
  const Convolution c(std::get<op::Named>(request.op));
  ProductTiling plan{.size = {c.y_channels, c.y_positions, c.x_channels * c.taps},
                     .left_depth = c.y_positions,
                     .right_depth = c.x_positions / c.phases(),
                     .right_side = c.x_channels * c.phases(),
                     .result_columns = c.filter,
                     .right_by_depth = false,
                     .left_input = 1,
                     .sums_batches = true};
  // A core sums as many images as leaves every core a tile of the largest size.
  const CubeRules largest = cube_rules(request, {.size = plan.size, .right_by_depth = false}, 1);
  const std::int64_t tiles =
      c.groups * ceil_div(plan.size.m, largest.rows) * ceil_div(plan.size.n, largest.columns);
  const std::int64_t summed = divisor_up_to(c.images, c.images / ceil_div(request.cores, tiles));
  const BatchAxis image{summed, c.groups * c.y_elements(), c.groups * c.x_elements()};
  return tile_products(request, plan,
                       {image,
                        {c.groups, c.y_elements(), c.x_elements(), 0, c.weights()},
                        {c.images / summed, summed * image.left, summed * image.right}});
}

Operator convolution_operator(const std::string& name, Tiling (*tile)(const TilingRequest&),
                              Op (*from_profile)(ProfiledLaunch&), const std::string& name_in_3d) {
  return {.name = name,
          .parameters = {attribute_parameter("groups", std::int64_t{1}, {Presence::rare})},
          .shapes = convolution_shapes,
          .kernels = {product_kernel(name, tile)},
          .from_profile = from_profile,
          .profiler_names = {name_in_3d, "Depthwise" + name},
          .computes = false};
}

}  // namespace

std::vector<Operator> convolution_operators() {
  Operator filter_gradient = convolution_operator("Conv2DBackpropFilter", tile_filter_gradient,
                                                  profiled_filter_gradient, "Conv3DBackpropFilter");
  filter_gradient.kernels.front().atomic_clean = true;
  return {convolution_operator("Conv2D", tile_convolution, profiled_convolution, "Conv3D"),
          convolution_operator("Conv2DBackpropInput", tile_input_gradient, profiled_input_gradient,
                               "Conv3DBackpropInput"),
          filter_gradient};
}

}  // namespace npusim::kernels
