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

const ProfiledTensor& ProfiledLaunch::input(std::size_t port) const {
  if (port >= inputs.size()) fail("the row lists too few inputs");
  return inputs[port];
}

const ProfiledTensor& ProfiledLaunch::output(std::size_t port) const {
  if (port >= outputs.size()) fail("the row lists too few outputs");
  return outputs[port];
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
