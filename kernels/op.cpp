#include "kernels/op.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernels/operator.hpp"

namespace npusim {

const Dims& op::Named::input(std::size_t port) const {
  if (port >= inputs.size()) fail("{} lacks the shape of input {}", name, port);
  return inputs[port];
}

const op::Value& op::Named::value(const std::string& key) const {
  if (const auto given = attributes.find(key); given != attributes.end()) return given->second;
  for (const OpParameter& parameter : find_operator(name).parameters) {
    if (parameter.key == key && parameter.traits.presence != Presence::required) {
      return parameter.blank;
    }
  }
  fail("{} lacks the attribute {}", name, key);
}

std::string_view op_name(const Op& op) { return operator_of(op).name; }

bool computes_values(const Op& op) { return operator_of(op).computes; }

OpShapes shapes_of(const Op& op) { return operator_of(op).shapes(op); }

DType input_dtype(const Op& op, DType dtype, std::size_t port) {
  const auto* named = std::get_if<op::Named>(&op);
  return named != nullptr && port < named->dtypes.size() ? named->dtypes[port] : dtype;
}

DType output_dtype(const Op& op, DType dtype) { return shapes_of(op).result_dtype.value_or(dtype); }

View source_view(const Op& op) {
  const OpShapes shapes = shapes_of(op);
  return shapes.read ? *shapes.read : dense_view({element_count(shapes.inputs.front())});
}

std::int64_t needed_elements(const Op& op) {
  const View read = source_view(op);
  std::int64_t distinct = 1;
  for (std::size_t axis = 0; axis < read.shape.size(); ++axis) {
    if (read.strides[axis] != 0) distinct *= read.shape[axis];
  }
  const std::vector<Dims> inputs = input_shapes(op);
  std::int64_t needed = std::min(distinct, element_count(inputs.front()));
  for (const Dims& shape : std::span(inputs).subspan(1)) needed += element_count(shape);
  return needed;
}

}  // namespace npusim
