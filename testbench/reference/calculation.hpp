// What the references of the vector operators share: their types, and results worked out in
// batches.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "testbench/reference/definition.hpp"
#include "testbench/reference/estimate.hpp"

namespace npusim::reference {

// An integer whose arithmetic wraps.
struct Whole {
  Whole(std::int64_t number = 0) : value(number) {}  // NOLINT(google-explicit-constructor)
  std::uint64_t bits() const { return static_cast<std::uint64_t>(value); }

  std::int64_t value;
};
inline Whole operator+(Whole a, Whole b) { return static_cast<std::int64_t>(a.bits() + b.bits()); }
inline Whole operator*(Whole a, Whole b) { return static_cast<std::int64_t>(a.bits() * b.bits()); }
inline Whole operator-(Whole x) { return x * -1; }
inline Whole operator-(Whole a, Whole b) { return a + -b; }
inline Whole greater_of(Whole a, Whole b) { return a.value > b.value ? a : b; }
inline Whole lesser_of(Whole a, Whole b) { return a.value < b.value ? a : b; }

// The inputs of an operator, as it works on them: converted to float32, int32 or int64.
class WorkingInputs {
 public:
  WorkingInputs(const Array& source, const std::vector<Dims>& shapes, DType work)
      : source_(source), shapes_(shapes), work_(work) {}

  // Some elements of one input, broadcast to `shape`. `Number` is Estimate or Whole.
  template <class Number>
  std::vector<Number> read(std::size_t port, const Dims& shape, std::int64_t first,
                           std::int64_t count) const;

 private:
  const Array& source_;
  const std::vector<Dims>& shapes_;
  DType work_;
};

// Fills `out` with the elements of the result from `first` on.
template <class Number>
using Calculate =
    std::function<void(const WorkingInputs&, std::int64_t first, std::span<Number> out)>;

struct Calculation {
  Dims result;
  // If it states none; nothing for that of the first input.
  std::optional<DType> natural_dtype;
  std::int64_t unit = 1;  // a batch starts at a multiple of this
  Calculate<Estimate> on_floats;
  Calculate<Whole> on_integers;
  bool compares = false;  // it works in the type of its inputs, not in that of its result
};

Definition calculated(const op::Named& op, const Calculation& calculation);

// The type of the first input if it is a float, else float32; nothing if the operator lists no
// types.
std::optional<DType> float_like(const op::Named& op);

}  // namespace npusim::reference
