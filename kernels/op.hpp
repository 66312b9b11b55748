// Operators as values: what an op case runs, and what a plan is made of. The steps that planners
// use have a type each, and Named stands for all the rest. What they do is in operator.hpp. Inputs
// and outputs are dense unless stated. Offsets and strides count elements.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/dtype.hpp"
#include "base/error.hpp"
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

// The value of an operator's parameter.
using Value = std::variant<std::int64_t, double, std::string, Dims, DType, Format, View>;

// A dense tensor, as in float16[8,64].
struct TensorType {
  DType dtype = DType::float32;
  Dims shape;
  bool operator==(const TensorType&) const = default;
};

// Any other registered operator, such as Named{"MatMul", {{m, k}, {k, n}}}.
struct Named {
  std::string name;
  std::vector<Dims> inputs;                 // their shapes
  std::map<std::string, Value> attributes;  // those that are left out have their defaults
  std::vector<DType> dtypes;                // of the inputs; empty if all have the step's
  std::optional<TensorType> result;         // as the case states it

  // These throw for an input or an attribute that it lacks.
  const Dims& input(std::size_t port = 0) const;
  const Value& value(const std::string& key) const;
  template <class T>
  const T& attribute(const std::string& key) const {
    if (const T* found = std::get_if<T>(&value(key))) return *found;
    fail("{} reads its attribute {} as another type than it declares", name, key);
  }

  bool operator==(const Named&) const = default;
};

}  // namespace npusim::op

namespace npusim {

using Op = std::variant<op::Transpose, op::Slice, op::StridedSlice, op::BroadcastTo, op::AsStrided,
                        op::ViewCopy, op::TensorMove, op::DeviceCopy, op::Cast, op::TransData,
                        op::FusedCopy, op::Named>;

// What an operator reads and writes.
struct OpShapes {
  std::vector<Dims> inputs;  // for one that reads a view, the flat storage that holds it
  Dims result;
  std::optional<View> read;           // the part of the first input that it needs, if not all
  std::optional<View> written;        // where the result goes, if not into a dense tensor
  std::optional<DType> result_dtype;  // if not that of the first input
  Format input_format = Format::nd;
  Format result_format = Format::nd;
};

// Such as "Transpose".
std::string_view op_name(const Op& op);

// False for one that only does work of the right size, so that its values mean nothing.
bool computes_values(const Op& op);

// Throws, naming the parameter at fault, unless the operator makes sense for the type.
void validate_op(const Op& op, DType dtype);

// The rest need a valid operator.

OpShapes shapes_of(const Op& op);
inline std::vector<Dims> input_shapes(const Op& op) { return shapes_of(op).inputs; }
inline Dims output_shape(const Op& op) { return shapes_of(op).result; }
DType input_dtype(const Op& op, DType dtype, std::size_t port);
DType output_dtype(const Op& op, DType dtype);
// The elements of the first input that the result depends on.
View source_view(const Op& op);
// How many those are in all inputs. Where a view's axes overlap, other than by broadcasting, some
// may count twice.
std::int64_t needed_elements(const Op& op);

}  // namespace npusim
