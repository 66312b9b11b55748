#include "testbench/studies/validate/profiler_ops.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "kernels/operator.hpp"

namespace npusim {
namespace {

// The profiler quotes lists a second time.
std::string_view unquoted(std::string_view text) {
  const auto first = text.find_first_not_of("\" ");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of("\" ") - first + 1);
}

std::string_view list_item(std::string_view list, std::size_t index = 0) {
  list = unquoted(list);
  for (; index > 0; --index) {
    const auto next = list.find(';');
    if (next == std::string_view::npos) fail("the row lists too few tensors");
    list.remove_prefix(next + 1);
  }
  return trim(list.substr(0, list.find(';')));
}

// A scalar has an empty shape, and is simulated as one element.
Dims parse_shape(std::string_view text) {
  if (text.empty()) return {1};
  Dims shape;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t comma = std::min(text.find(',', at), text.size());
    shape.push_back(parse_number<std::int64_t>(trim(text.substr(at, comma - at))).value_or(-1));
    if (shape.back() < 0) fail("'{}' is not a shape", text);
    if (shape.size() > max_rank) fail("a shape has more than {} axes", max_rank);
    at = comma + 1;
  }
  return shape;
}

const Operator& profiled_operator(std::string_view type) {
  const auto is_type = [&](const std::string& name) { return to_lower(name) == to_lower(type); };
  for (const Operator* declared : all_operators()) {
    if (!is_type(declared->name) && std::ranges::none_of(declared->profiler_names, is_type))
      continue;
    if (declared->from_profile) return *declared;
    std::vector<std::string_view> keys;
    for (const OpParameter& parameter : declared->parameters) {
      if (parameter.traits.refusal.empty()) keys.push_back(parameter.key);
    }
    fail("its parameters ({}) do not follow from a profile", fmt::join(keys, ", "));
  }
  fail("not a kernel that npusim simulates");
}

}  // namespace

RebuiltStep rebuild_step(const ProfiledKernel& kernel) {
  const Operator& declared = profiled_operator(kernel.type);
  const std::string type = to_lower(list_item(kernel.input_types));
  if (type.empty() || type == "n/a") fail("no shapes were recorded; profile at level 1 or above");
  const auto input = [&](std::size_t port) {
    return parse_shape(list_item(kernel.input_shapes, port));
  };
  ProfiledLaunch launch{input(0),
                        parse_shape(list_item(kernel.output_shapes)),
                        input,
                        list_item(kernel.output_types),
                        list_item(kernel.input_formats),
                        list_item(kernel.output_formats)};
  launch.typed_inputs = [&] {
    std::vector<op::TensorType> inputs(std::ranges::count(kernel.input_types, ';') + 1);
    for (std::size_t port = 0; port < inputs.size(); ++port) {
      inputs[port] = {parse_dtype(list_item(kernel.input_types, port)), input(port)};
    }
    return inputs;
  };
  const Step step{declared.from_profile(launch), parse_dtype(type)};
  validate_op(step.op, step.dtype);
  if (element_count(output_shape(step.op)) != element_count(launch.output)) {
    fail("the output's shape does not follow from the input's");
  }
  return {step, launch.guess};
}

}  // namespace npusim
