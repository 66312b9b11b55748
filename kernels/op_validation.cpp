// validate_op: the checks that follow from an operator's declaration.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/operator.hpp"

namespace npusim {
namespace {

// Leaves kernels room to round sizes up without overflow.
constexpr std::int64_t max_tensor_bytes = std::int64_t{1} << 60;

void check_shape(const Dims& shape, std::string_view name, DType dtype) {
  if (shape.size() > max_rank) {
    fail("{} has {} axes, and the limit is {}", name, shape.size(), max_rank);
  }
  std::int64_t bytes = element_bytes(dtype);
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail("{} shape {} has a negative extent", name, format_dims(shape));
    if (extent > max_tensor_bytes / bytes) {
      fail("{} shape {} is too large for any memory", name, format_dims(shape));
    }
    bytes *= std::max<std::int64_t>(extent, 1);
  }
}

// A step of a plan counts from its base, so a view may reach below element 0.
void check_view(const View& view, std::string_view name, DType dtype) {
  check_shape(view.shape, name, dtype);
  if (view.strides.size() != view.shape.size()) {
    fail("strides needs one entry for each of the {} axes, and has {}", view.shape.size(),
         view.strides.size());
  }
  if (element_count(view.shape) == 0) return;
  const auto [first, last] = reach(view);
  const std::int64_t limit = max_tensor_bytes / element_bytes(dtype);
  if (first < -limit || last > limit) {
    fail("offset {} and strides {} reach beyond any memory", view.offset,
         format_dims(view.strides));
  }
}

void check_dtype(const Operator& declared, DType dtype) {
  if (element_bytes(dtype) == 0) {
    fail("{} cannot take dtype {}, which has no element size", declared.name, dtype_name(dtype));
  }
  if (declared.dtypes.empty() || std::ranges::count(declared.dtypes, dtype) > 0) return;
  std::vector<std::string_view> names;
  for (const DType taken : declared.dtypes) names.push_back(dtype_name(taken));
  fail(ErrorCode::not_supported, "{} takes {}, but dtype is {}", declared.name,
       fmt::join(names, ", "), dtype_name(dtype));
}

void check_parameter(const OpParameter& parameter, const op::Value& value, DType dtype) {
  const auto& [key, blank, traits, get, set] = parameter;
  if (value.index() != blank.index()) fail("{} has a value of the wrong type", key);
  if (traits.is_shape) check_shape(std::get<Dims>(value), key, dtype);
  if (const auto* view = std::get_if<View>(&value)) check_view(*view, key, dtype);
  const auto& choices = traits.choices;
  if (!choices.empty() && std::ranges::count(choices, std::get<std::string>(value)) == 0) {
    fail("{} must be '{}', not '{}'", key, fmt::join(choices, "' or '"),
         std::get<std::string>(value));
  }
}

// A program that builds a Named by hand could give it what no key of a case can.
void check_named(const op::Named& named, const Operator& declared, const OpShapes& shapes) {
  std::vector<std::string> keys;
  for (const OpParameter& parameter : declared.parameters) {
    if (parameter.traits.refusal.empty()) keys.push_back(parameter.key);
  }
  for (const auto& [key, value] : named.attributes) {
    if (std::ranges::count(keys, key) == 0) {
      fail("{} has no attribute {}{}", named.name, key, suggestion(key, keys));
    }
  }
  if (named.inputs != shapes.inputs) {
    fail("{} takes inputs of the shapes {}, but has {}", named.name, shapes.inputs, named.inputs);
  }
}

// Before its shapes function sees them.
void check_operands(const op::Named& named, const Operator& declared, DType dtype) {
  if (named.result) {
    if (element_bytes(named.result->dtype) == 0) fail("the result's dtype has no element size");
    check_shape(named.result->shape, "the result's", named.result->dtype);
  }
  if (!named.dtypes.empty() &&
      (named.dtypes.size() != named.inputs.size() || named.dtypes.front() != dtype)) {
    fail("{} needs a dtype for each input, the first being the step's", named.name);
  }
  for (std::size_t port = 0; port < named.dtypes.size(); ++port) {
    check_dtype(declared, named.dtypes[port]);
    check_shape(named.inputs[port], "input", named.dtypes[port]);
    if (named.dtypes[port] != dtype && takes_shapes(declared)) {
      fail(ErrorCode::not_supported, "the inputs of {} must have one type, but are {} and {}",
           named.name, dtype_name(dtype), dtype_name(named.dtypes[port]));
    }
  }
}

}  // namespace

void validate_op(const Op& op, DType dtype) {
  const Operator& declared = operator_of(op);
  check_dtype(declared, dtype);
  const auto* named = std::get_if<op::Named>(&op);
  if (named != nullptr) check_operands(*named, declared, dtype);
  for (const OpParameter& parameter : declared.parameters) {
    if (parameter.traits.refusal.empty()) check_parameter(parameter, parameter.get(op), dtype);
  }
  const OpShapes shapes = declared.shapes(op);
  if (shapes.inputs.empty()) fail("operator {} must have an input", declared.name);
  if (named != nullptr) check_named(*named, declared, shapes);
  if (shapes.read) {
    check_view(*shapes.read, "the source", dtype);
  } else {
    check_shape(shapes.inputs.front(), "input", dtype);
  }
  for (const Dims& shape : std::span(shapes.inputs).subspan(1)) check_shape(shape, "input", dtype);
  check_shape(shapes.result, "the result's", shapes.result_dtype.value_or(dtype));
}

}  // namespace npusim
