#include "kernels/profiled_launch.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace npusim {

DType ProfiledTensor::dtype() const {
  if (dtype_text.empty()) fail("the row lacks the data type of a tensor");
  const DType dtype = parse_dtype(dtype_text);
  if (is_sub_byte_integer(dtype)) fail("dtype '{}' packs several elements in a byte", dtype_text);
  return dtype;
}

Format ProfiledTensor::format() const {
  // A suffix gives a count of groups, as in FRACTAL_Z:32, or the C0 that the shape shows too.
  const std::string text = to_lower(trim(format_text));
  const std::string bare = text.substr(0, std::min(text.find_first_of(":([ "), text.find("_c0_")));
  if (bare.empty() || bare == "n/a") return Format::nd;
  if (bare == "nz" || bare.ends_with("format_nz")) return Format::fractal_nz;
  if (bare.ends_with("fractal_z_c04")) return Format::fractal_z;
  if (bare.ends_with("dhwcn")) return Format::hwcn;
  const Format format = parse_format(trim(format_text).substr(0, bare.size()));
  return format == Format::nc1hwc0_c04 ? Format::nc1hwc0 : format;
}

std::optional<DType> ProfiledTensor::known_dtype() const try {
  return dtype();
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Format> ProfiledTensor::known_format() const try {
  return format();
} catch (const Error&) {
  return std::nullopt;
}

// Some profiles give such a tensor the shape that it stands for.
bool ProfiledTensor::is_in_fractals() const {
  return known_format() == Format::fractal_nz && shape.size() >= 4 && shape.end()[-2] == 16;
}

const ProfiledTensor& ProfiledLaunch::input(std::size_t port) const {
  if (port >= inputs.size()) fail("the row lists too few inputs");
  return inputs[port];
}

const ProfiledTensor& ProfiledLaunch::output(std::size_t port) const {
  if (port >= outputs.size()) fail("the row lists too few outputs");
  return outputs[port];
}

void move_filters_first(Dims& shape) {
  std::rotate(shape.begin(), shape.end() - 2, shape.end());
  std::swap(shape[0], shape[1]);
}

void ProfiledLaunch::unfold_fractals() {
  std::vector<ProfiledTensor*> blocked;
  Dims plain_widths;
  for (auto* tensors : {&inputs, &outputs}) {
    for (ProfiledTensor& tensor : *tensors) {
      if (tensor.is_in_fractals()) {
        blocked.push_back(&tensor);
      } else if (!tensor.shapeless) {
        plain_widths.push_back(tensor.shape.back());
      }
    }
  }
  for (ProfiledTensor* tensor : blocked) {
    Dims& shape = tensor->shape;
    const std::int64_t c0 = shape.back();
    const std::int64_t rows = checked_multiply(shape.end()[-3], shape.end()[-2], "a matrix");
    const std::int64_t padded = checked_multiply(shape.end()[-4], c0, "a matrix");
    // A bias or weights show how much of the last block is padding.
    const auto width = std::ranges::find_if(
        plain_widths, [&](std::int64_t it) { return it > 1 && it <= padded && it > padded - c0; });
    shape.resize(shape.size() - 4);
    shape.insert(shape.end(), {rows, width != plain_widths.end() ? *width : padded});
    tensor->format_text = "ND";
  }
  if (!blocked.empty()) assume("FRACTAL_NZ operands are simulated as ND");
}

op::Named ProfiledLaunch::on_first_inputs(const std::string& name, std::size_t count) const {
  std::vector<op::TensorType> types;
  types.reserve(count);
  for (std::size_t port = 0; port < count; ++port) types.push_back(input(port).type());
  return named_on(name, types, output().type());
}

op::Named named_on(const std::string& name, const std::vector<op::TensorType>& inputs,
                   const op::TensorType& result) {
  op::Named named{.name = name, .result = result};
  for (const auto& [dtype, shape] : inputs) {
    named.inputs.push_back(shape);
    named.dtypes.push_back(dtype);
  }
  return named;
}

}  // namespace npusim
