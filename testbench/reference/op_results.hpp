// What each operator should produce, worked out from its definition alone.
#pragma once

#include "kernels/op.hpp"
#include "testbench/reference/checker.hpp"
#include "testbench/reference/elements.hpp"

namespace npusim::reference {

// `source` holds the operator's inputs, one after another. The result of an operator that writes a
// view is numbered as that view's footprint, and any other in row-major order.
ElementsPtr op_result(const Op& op, const ArrayPtr& source,
                      FloatOverflow overflow = FloatOverflow::infinite);

// The source's view, repeated to fill `shape`.
View broadcast(const View& view, const Dims& shape);

// The parts of op_result that have files of their own.
ElementsPtr trans_data_result(const op::TransData& op, const ArrayPtr& source);
ElementsPtr mat_mul_result(const op::MatMul& op, const ArrayPtr& source);
ElementsPtr reduce_sum_result(const op::ReduceSum& op, const ArrayPtr& source);

// Empty but for sums of floats. With `exact` data it only lets the two zeros stand for each other;
// otherwise it allows for the rounding of the same additions in any order.
Tolerance sum_tolerance(const Op& op, const ArrayPtr& source, bool exact);

}  // namespace npusim::reference
