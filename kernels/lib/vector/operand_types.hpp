// What the declarations of the vector operators share: broadcasting, axes, and the choice of types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/op.hpp"

namespace npusim::kernels {

// Throws unless it has `count` inputs, and these and its result have types that the vector unit
// can work on. `dtype` is the step's; a shapes function, which is not told it, leaves it out.
std::vector<op::TensorType> typed_inputs(const op::Named& op, std::size_t count,
                                         DType dtype = DType::float32);

// As in NumPy. Throws for shapes that do not fit together.
Dims broadcast_shape(const op::Named& op);
// Throws unless that input broadcasts to the shape of the input `onto`.
void check_broadcasts(const op::Named& op, std::size_t port, std::size_t onto);
void check_same_shape(const op::Named& op, std::size_t port, std::size_t as);

// The default of an attribute that names an axis, where every number would mean one.
inline constexpr std::int64_t unstated_axis = INT64_MIN;

// Counts a negative one from the end, and throws for one that the shape lacks. As in PyTorch, a
// scalar has one axis.
std::size_t axis_number(std::int64_t axis, const Dims& shape);

// PyTorch's type for the result of an operation on them, in which a scalar counts only by its kind.
DType promoted_type(std::span<const op::TensorType> inputs);

// The type of the highest kind among them, floats being above integers; of integers, the widest.
DType widest_kind(std::span<const op::TensorType> inputs);

void check_float_result(const op::Named& op, DType result);

// In which an operator that gives `result` calculates: float32, int32 or int64.
DType working_type(DType result);

// With the stated type of the result, or else the natural one. Throws if a float is needed and
// another type is stated.
OpShapes vector_shapes(const op::Named& op, const Dims& result, DType natural, bool needs_float);

}  // namespace npusim::kernels
