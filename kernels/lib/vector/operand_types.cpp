#include "kernels/lib/vector/operand_types.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/lib/op_shapes.hpp"

namespace npusim::kernels {
namespace {

void check_vector_type(const op::Named& op, DType dtype) {
  using enum DType;
  if (!is_castable(dtype) || dtype == float64 || dtype == uint32 || dtype == uint64) {
    fail(ErrorCode::not_supported, "{} cannot work on {}", op.name, dtype_name(dtype));
  }
}

int kind_rank(DType dtype) { return is_float(dtype) ? 2 : dtype == DType::boolean ? 0 : 1; }

DType holding_both(DType a, DType b) {
  if (a == b) return a;
  if (kind_rank(a) != kind_rank(b)) return kind_rank(a) > kind_rank(b) ? a : b;
  if (is_float(a)) return DType::float32;
  if (element_bytes(a) != element_bytes(b)) return element_bytes(a) > element_bytes(b) ? a : b;
  return element_bytes(a) == 1 ? DType::int16 : DType::int32;
}

}  // namespace

std::vector<op::TensorType> typed_inputs(const op::Named& op, std::size_t count, DType dtype) {
  if (op.inputs.size() != count) {
    fail("{} takes {}, but has {}", op.name, counted(static_cast<std::int64_t>(count), "input"),
         op.inputs.size());
  }
  std::vector<op::TensorType> inputs;
  for (std::size_t port = 0; port < count; ++port) {
    inputs.push_back({op.dtypes.empty() ? dtype : op.dtypes[port], op.inputs[port]});
    check_vector_type(op, inputs.back().dtype);
  }
  if (op.result) check_vector_type(op, op.result->dtype);
  return inputs;
}

Dims broadcast_shape(const op::Named& op) {
  Dims whole;
  for (const Dims& shape : op.inputs) {
    if (shape.size() > whole.size()) whole.insert(whole.begin(), shape.size() - whole.size(), 1);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::int64_t& extent = whole[whole.size() - shape.size() + axis];
      if (extent == 1) extent = shape[axis];
      if (shape[axis] != 1 && shape[axis] != extent) {
        fail("the inputs of {} do not broadcast: {} has the extent {} where another has {}",
             op.name, format_dims(shape), shape[axis], extent);
      }
    }
  }
  return whole;
}

void check_broadcasts(const op::Named& op, std::size_t port, std::size_t onto) {
  const Dims& part = op.input(port);
  const Dims& whole = op.input(onto);
  if (!broadcasts_to(part, whole)) {
    fail("input {} of {} has the shape {}, which does not broadcast to {}", port, op.name,
         format_dims(part), format_dims(whole));
  }
}

void check_same_shape(const op::Named& op, std::size_t port, std::size_t as) {
  if (op.input(port) != op.input(as)) {
    fail("input {} of {} has the shape {}, but must have that of input {}, {}", port, op.name,
         format_dims(op.input(port)), as, format_dims(op.input(as)));
  }
}

std::size_t axis_number(std::int64_t axis, const Dims& shape) {
  const std::int64_t rank = std::max<std::int64_t>(std::ssize(shape), 1);
  if (axis < -rank || axis >= rank) fail("the shape {} has no axis {}", format_dims(shape), axis);
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

DType promoted_type(std::span<const op::TensorType> inputs) {
  std::optional<DType> tensors;
  std::optional<DType> scalars;
  for (const auto& [dtype, shape] : inputs) {
    std::optional<DType>& so_far = shape.empty() ? scalars : tensors;
    so_far = holding_both(so_far.value_or(dtype), dtype);
  }
  if (tensors && (!scalars || kind_rank(*tensors) >= kind_rank(*scalars))) return *tensors;
  return scalars.value_or(DType::float32);
}

DType widest_kind(std::span<const op::TensorType> inputs) {
  DType widest = DType::boolean;
  for (const op::TensorType& input : inputs) widest = holding_both(widest, input.dtype);
  return widest;
}

void check_float_result(const op::Named& op, DType result) {
  if (!is_float(result)) {
    fail(ErrorCode::not_supported, "{} gives floats here, not {}", op.name, dtype_name(result));
  }
}

DType working_type(DType result) {
  return is_float(result) ? DType::float32 : result == DType::int64 ? result : DType::int32;
}

OpShapes vector_shapes(const op::Named& op, const Dims& result, DType natural, bool needs_float) {
  if (needs_float && !is_float(natural)) natural = DType::float32;
  const DType dtype = op.result ? op.result->dtype : natural;
  if (needs_float) check_float_result(op, dtype);
  OpShapes shapes{.inputs = op.inputs, .result = result};
  // Without their types, typed_inputs took the inputs for float32.
  if (op.result || !op.dtypes.empty() || dtype != DType::float32) shapes.result_dtype = dtype;
  return shapes;
}

}  // namespace npusim::kernels
