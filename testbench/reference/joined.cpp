// Arrays that are made of others: a part of one, and an operator's inputs as a whole.
#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "testbench/reference/elements.hpp"

namespace npusim::reference {
namespace {

class Joined final : public Array {
 public:
  explicit Joined(std::vector<Input> inputs)
      : Array(inputs.front().array->dtype()), inputs_(std::move(inputs)) {}

  const ArrayPtr& input(std::size_t port) const { return inputs_.at(port).array; }

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    for (const Input& part : inputs_) {
      const bool last = &part == &inputs_.back();
      const std::int64_t piece = last ? count : std::min(count, part.elements - first);
      if (piece > 0) {
        if (part.array->dtype() != dtype()) {
          fail("inputs of several types are no one array; a reference takes each by input_of");
        }
        part.array->read(first, piece, out);
        count -= piece;
        out += piece * item_bytes();
      }
      first = std::max<std::int64_t>(first - part.elements, 0);
    }
  }

  void gather(std::int64_t base, const Pattern& pattern, std::int64_t first, std::int64_t count,
              std::byte* out) const override {
    if (inputs_.size() == 1) return input(0)->gather(base, pattern, first, count, out);
    for (std::int64_t i = 0; i < count; ++i) {
      read(base + pattern.offsets[first + i], 1, out + i * item_bytes());
    }
  }

 private:
  std::vector<Input> inputs_;
};

class Reinterpreted final : public Array {
 public:
  Reinterpreted(ArrayPtr array, DType dtype, std::int64_t first)
      : Array(dtype), array_(std::move(array)), first_(first) {}

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    array_->read_bytes((first_ + first) * item_bytes(), std::span(out, count * item_bytes()));
  }

  void gather(std::int64_t base, const Pattern& pattern, std::int64_t first, std::int64_t count,
              std::byte* out) const override {
    if (array_->item_bytes() == item_bytes()) {
      return array_->gather(first_ + base, pattern, first, count, out);
    }
    for (std::int64_t i = 0; i < count; ++i) {
      read(base + pattern.offsets[first + i], 1, out + i * item_bytes());
    }
  }

 private:
  ArrayPtr array_;
  std::int64_t first_;
};

}  // namespace

ArrayPtr reinterpreted(ArrayPtr array, DType dtype, std::int64_t first) {
  if (array->dtype() == dtype && first == 0) return array;
  return std::make_shared<Reinterpreted>(std::move(array), dtype, first);
}

ArrayPtr joined(std::vector<Input> inputs) { return std::make_shared<Joined>(std::move(inputs)); }

const ArrayPtr& input_of(const Array& source, std::size_t port) {
  return dynamic_cast<const Joined&>(source).input(port);
}

}  // namespace npusim::reference
