// Operators as values: what an op case runs, and what a plan is made of.
// Inputs and outputs are dense unless stated. Offsets and strides count elements.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "base/dtype.hpp"
#include "base/format.hpp"
#include "base/shape.hpp"

namespace npusim::op {

// Output axis i is input axis perm[i].
struct Transpose {
  Dims input, perm;
  bool operator==(const Transpose&) const = default;
};

struct Slice {
  Dims input, offsets, size;
  bool operator==(const Slice&) const = default;
};

// As a Python slice on each axis: `end` is clamped, and `step` may be negative.
struct StridedSlice {
  Dims input, begin, end, step;
  bool operator==(const StridedSlice&) const = default;
};

struct BroadcastTo {
  Dims input, output;
  bool operator==(const BroadcastTo&) const = default;
};

// In a plan, negative strides reach below the address of the input.
struct AsStrided {
  Dims size, strides;
  std::int64_t offset = 0;
  bool operator==(const AsStrided&) const = default;
};

// Copies one view to another of the same shape, and changes no byte outside it.
struct ViewCopy {
  View src, dst;
  bool operator==(const ViewCopy&) const = default;
};

struct TensorMove {
  Dims input;
  bool operator==(const TensorMove&) const = default;
};

// A copy by the DMA engine: the one step that is no kernel.
struct DeviceCopy {
  Dims input;
  bool operator==(const DeviceCopy&) const = default;
};

struct Cast {
  Dims input;
  DType to_dtype = DType::float32;
  bool operator==(const Cast&) const = default;
};

// `input` and `output` are storage shapes; C0 is the last extent of the private one.
struct TransData {
  Dims input, output;
  Format format = Format::nd;
  Format to_format = Format::fractal_nz;
  bool operator==(const TransData&) const = default;
};

// Overrides of FusedCopy's own tiling rules, for plan search; 0 leaves the choice to the rules.
struct FusedTuning {
  std::int64_t blocks = 0;
  std::int64_t tile_bytes = 0;
  std::int64_t variant = 0;
  bool operator==(const FusedTuning&) const = default;
};

// Slice, transpose, broadcast and the write into a view, in one pass.
struct FusedCopy {
  View src, dst;
  FusedTuning tuning;
  bool operator==(const FusedCopy&) const = default;
};

// [m, k] times [k, n], in float16. The mixed form takes a bias [n] too, adds it and applies ReLU.
struct MatMul {
  std::int64_t m = 0, k = 0, n = 0;
  bool bias_relu = false;
  bool operator==(const MatMul&) const = default;
};

// Sums over the first axis, by atomic adds.
struct ReduceSum {
  Dims input;
  bool operator==(const ReduceSum&) const = default;
};

// Slice then Transpose in one launch, with a barrier across the cores between them.
struct SliceTranspose {
  Dims input, offsets, size, perm;
  bool soft_sync = false;
  bool operator==(const SliceTranspose&) const = default;
};

}  // namespace npusim::op

namespace npusim {

using Op = std::variant<op::Transpose, op::Slice, op::StridedSlice, op::BroadcastTo, op::AsStrided,
                        op::ViewCopy, op::TensorMove, op::DeviceCopy, op::Cast, op::TransData,
                        op::FusedCopy, op::MatMul, op::ReduceSum, op::SliceTranspose>;

// The name of its type, such as "Transpose".
std::string_view op_name(const Op& op);

// Throws, naming the parameter at fault, unless the operator makes sense for the type.
void validate_op(const Op& op, DType dtype);

// The rest need a valid operator.

// One shape for each input. Operators that read a view give the flat storage that holds it.
std::vector<Dims> input_shapes(const Op& op);
// The shape of the result; for operators that write a view, that view's.
Dims output_shape(const Op& op);
DType output_dtype(const Op& op, DType dtype);

}  // namespace npusim
