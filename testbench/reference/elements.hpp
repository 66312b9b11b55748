// Arrays whose elements are computed when they are read, so that they take no memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/shape.hpp"
#include "testbench/reference/numbers.hpp"

namespace npusim::reference {

// A flat array. Reading may use scratch space, so one thread reads at a time.
class Elements {
 public:
  explicit Elements(DType dtype) : dtype_(dtype), item_bytes_(element_bytes(dtype)) {}
  virtual ~Elements() = default;

  DType dtype() const { return dtype_; }
  std::int64_t item_bytes() const { return item_bytes_; }

  virtual void read(std::int64_t first, std::int64_t count, std::byte* out) const = 0;

  // The same, for a range that may start or end inside an element.
  void read_bytes(std::int64_t offset_bytes, std::span<std::byte> out) const;

 private:
  DType dtype_;
  std::int64_t item_bytes_;
};

// Distances from a base element, prepared once for many gathers.
struct Pattern {
  explicit Pattern(Dims distances);

  Dims offsets;
  std::vector<std::uint32_t> low_words;  // the offsets modulo 2^32
  Reach reach;
};

// An array that can be read in any order, and past its end, where an allocation has spare bytes.
class Array : public Elements {
 public:
  using Elements::Elements;

  // Reads the elements at base + pattern.offsets[i], for `count` values of i from `first` on.
  virtual void gather(std::int64_t base, const Pattern& pattern, std::int64_t first,
                      std::int64_t count, std::byte* out) const = 0;
};

using ElementsPtr = std::shared_ptr<const Elements>;
using ArrayPtr = std::shared_ptr<const Array>;

ArrayPtr stored(DType dtype, std::vector<std::byte> bytes);

// The array's bytes as elements of `dtype`, from the one of that number on.
ArrayPtr reinterpreted(ArrayPtr array, DType dtype, std::int64_t first = 0);

// The inputs of an operator, of which each may have a type of its own. Where they have one type,
// they also read as one array, laid end to end.
struct Input {
  ArrayPtr array;
  std::int64_t elements = 0;
};
ArrayPtr joined(std::vector<Input> inputs);
// These take what `joined` made.
const ArrayPtr& input_of(const Array& source, std::size_t port);
inline const ArrayPtr& input_of(const ArrayPtr& source, std::size_t port) {
  return input_of(*source, port);
}

// A view's elements in row-major order.
ElementsPtr viewed(ArrayPtr storage, const View& view);

// Elements of a castable type, from a function. Integers wrap from int64; floats may overflow.
ElementsPtr computed(DType dtype, std::function<double(std::int64_t index)> value);
double value_at(const Elements& elements, std::int64_t index);

// The elements after a Cast.
ElementsPtr converted(ElementsPtr elements, DType dtype,
                      FloatOverflow overflow = FloatOverflow::infinite);

}  // namespace npusim::reference
