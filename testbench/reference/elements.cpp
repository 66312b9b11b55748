#include "testbench/reference/elements.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "npu_model/device_memory.hpp"

namespace npusim::reference {
namespace {

class Stored final : public Array {
 public:
  Stored(DType dtype, std::vector<std::byte> bytes) : Array(dtype), bytes_(std::move(bytes)) {}

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    const std::int64_t start = std::min(first * item_bytes(), std::ssize(bytes_));
    const std::int64_t held = std::min(count * item_bytes(), std::ssize(bytes_) - start);
    std::copy_n(bytes_.begin() + start, held, out);
    std::fill(out + held, out + count * item_bytes(), poison_byte);
  }

  void gather(std::int64_t base, const Pattern& pattern, std::int64_t first, std::int64_t count,
              std::byte* out) const override {
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(out + i * item_bytes(),
                  &bytes_[(base + pattern.offsets[first + i]) * item_bytes()], item_bytes());
    }
  }

 private:
  std::vector<std::byte> bytes_;
};

// The same elements in the same order, on as few axes as will do, and at least one.
View with_merged_axes(const View& view) {
  View merged{{1}, {0}, view.offset};
  if (element_count(view.shape) == 0) return merged;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    const std::int64_t extent = view.shape[axis];
    if (extent == 1) continue;
    if (merged.shape.back() == 1 || merged.strides.back() == view.strides[axis] * extent) {
      merged.shape.back() *= extent;
      merged.strides.back() = view.strides[axis];
    } else {
      merged.shape.push_back(extent);
      merged.strides.push_back(view.strides[axis]);
    }
  }
  return merged;
}

// Where the element of that row-major index lies, counting only the axes [from, to).
std::int64_t offset_of(const View& view, std::size_t from, std::size_t to, std::int64_t index) {
  std::int64_t offset = 0;
  for (std::size_t axis = to; axis-- > from;) {
    offset += index % view.shape[axis] * view.strides[axis];
    index /= view.shape[axis];
  }
  return offset;
}

// Splits the axes into outer ones, one axis of rows, and those of a row. One pattern covers many
// rows, so the cost of an element depends neither on the strides nor on how short the rows are.
class Viewed final : public Elements {
 public:
  Viewed(ArrayPtr storage, const View& view)
      : Elements(storage->dtype()), storage_(std::move(storage)), view_(with_merged_axes(view)) {
    row_axis_ = view_.shape.size() - 1;
    while (row_axis_ > 0 && row_elements_ * view_.shape[row_axis_] < pattern_elements / 2) {
      row_elements_ *= view_.shape[row_axis_--];
    }
    const std::int64_t rows = std::min(view_.shape[row_axis_], pattern_elements / row_elements_);
    Dims offsets(rows * row_elements_);
    for (std::int64_t i = 0; i < std::ssize(offsets); ++i) {
      offsets[i] = offset_of(view_, row_axis_, view_.shape.size(), i);
    }
    pattern_ = Pattern(std::move(offsets));
  }

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    const std::int64_t plane_elements = view_.shape[row_axis_] * row_elements_;
    while (count > 0) {
      const std::int64_t in_plane = first % plane_elements;
      const std::int64_t in_row = in_plane % row_elements_;
      const std::int64_t base = view_.offset +
                                offset_of(view_, 0, row_axis_, first / plane_elements) +
                                in_plane / row_elements_ * view_.strides[row_axis_];
      const std::int64_t piece =
          std::min({count, std::ssize(pattern_.offsets) - in_row, plane_elements - in_plane});
      storage_->gather(base, pattern_, in_row, piece, out);
      first += piece;
      count -= piece;
      out += piece * item_bytes();
    }
  }

 private:
  static constexpr std::int64_t pattern_elements = 2048;

  ArrayPtr storage_;
  View view_;
  std::size_t row_axis_ = 0;
  std::int64_t row_elements_ = 1;
  Pattern pattern_{Dims{}};
};

class Converted final : public Elements {
 public:
  Converted(ElementsPtr elements, DType dtype, FloatOverflow overflow)
      : Elements(dtype), from_(std::move(elements)), overflow_(overflow) {}

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    scratch_.resize(count * from_->item_bytes());
    from_->read(first, count, scratch_.data());
    cast_elements(from_->dtype(), scratch_.data(), dtype(), out, count, overflow_);
  }

 private:
  ElementsPtr from_;
  FloatOverflow overflow_;
  mutable std::vector<std::byte> scratch_;
};

}  // namespace

void Elements::read_bytes(std::int64_t offset_bytes, std::span<std::byte> out) const {
  // Device memory calls this for every burst, so it shifts rather than divides.
  const int shift = std::countr_zero(static_cast<std::uint64_t>(item_bytes_));
  while (!out.empty()) {
    const std::int64_t skipped = offset_bytes & (item_bytes_ - 1);
    std::int64_t bytes = std::ssize(out) & -item_bytes_;
    if (skipped == 0 && bytes > 0) {
      read(offset_bytes >> shift, bytes >> shift, out.data());
    } else {
      std::array<std::byte, element_bytes(DType::complex128)> element{};
      read(offset_bytes >> shift, 1, element.data());
      bytes = std::min(item_bytes_ - skipped, std::ssize(out));
      std::copy_n(element.begin() + skipped, bytes, out.begin());
    }
    offset_bytes += bytes;
    out = out.subspan(bytes);
  }
}

Pattern::Pattern(Dims distances)
    : offsets(std::move(distances)), low_words(offsets.begin(), offsets.end()) {
  for (const std::int64_t offset : offsets) {
    reach = {std::min(reach.first, offset), std::max(reach.last, offset)};
  }
}

ArrayPtr stored(DType dtype, std::vector<std::byte> bytes) {
  return std::make_shared<Stored>(dtype, std::move(bytes));
}

ElementsPtr viewed(ArrayPtr storage, const View& view) {
  return std::make_shared<Viewed>(std::move(storage), view);
}

ElementsPtr computed(DType dtype, std::function<double(std::int64_t)> value) {
  struct Computed final : Elements {
    using Elements::Elements;
    void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
      for (std::int64_t i = 0; i < count; ++i)
        from_double(value(first + i), dtype(), out + i * item_bytes());
    }
    std::function<double(std::int64_t)> value;
  };
  const auto elements = std::make_shared<Computed>(is_float(dtype) ? DType::float64 : DType::int64);
  elements->value = std::move(value);
  return converted(elements, dtype);
}

double value_at(const Elements& elements, std::int64_t index) {
  std::array<std::byte, sizeof(double)> element{};
  elements.read(index, 1, element.data());
  return to_double(elements.dtype(), element.data());
}

ElementsPtr converted(ElementsPtr elements, DType dtype, FloatOverflow overflow) {
  if (elements->dtype() == dtype) return elements;
  return std::make_shared<Converted>(std::move(elements), dtype, overflow);
}

}  // namespace npusim::reference
