#include "base/shape.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"

namespace npusim {
namespace {

void validate_axes(const View& view) {
  if (view.shape.size() > max_rank) {
    fail("shape has {} axes, and the limit is {}", view.shape.size(), max_rank);
  }
  if (view.strides.size() != view.shape.size()) {
    fail("strides needs one entry for each of the {} axes, and has {}", view.shape.size(),
         view.strides.size());
  }
}

}  // namespace

std::int64_t checked_add(std::int64_t a, std::int64_t b, std::string_view what) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail("{} does not fit in 64 bits", what);
  return sum;
}

std::int64_t checked_multiply(std::int64_t a, std::int64_t b, std::string_view what) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail("{} does not fit in 64 bits", what);
  return product;
}

std::int64_t element_count(const Dims& shape) {
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; })) {
    fail("shape {} has a negative extent", format_dims(shape));
  }
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) {
      fail("shape {} has more elements than 64 bits can count", format_dims(shape));
    }
  }
  return count;
}

std::int64_t byte_size(const Dims& shape, DType dtype) {
  return checked_multiply(element_count(shape), element_bytes(dtype), "the shape's size in bytes");
}

Dims dense_strides(const Dims& shape) {
  Dims strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = checked_multiply(strides[axis], std::max<std::int64_t>(shape[axis], 1),
                                         "the shape's element count");
  }
  return strides;
}

View dense_view(const Dims& shape, std::int64_t offset) {
  return {shape, dense_strides(shape), offset};
}

Reach reach(const View& view) {
  constexpr std::string_view what = "the last index that offset and strides address";
  Reach found{view.offset, view.offset};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    const std::int64_t span = checked_multiply(view.strides[axis], view.shape[axis] - 1, what);
    std::int64_t& side = span < 0 ? found.first : found.last;
    side = checked_add(side, span, what);
  }
  return found;
}

std::int64_t least_storage(const View& view) {
  validate_axes(view);
  if (element_count(view.shape) == 0) return 0;
  return std::max<std::int64_t>(checked_add(reach(view).last, 1, "the storage size"), 0);
}

void validate_view(const View& view, std::int64_t storage_elements) {
  validate_axes(view);
  if (element_count(view.shape) == 0) return;
  if (view.offset < 0) fail("offset is {}, and cannot be negative", view.offset);
  const auto [first, last] = reach(view);
  if (first < 0) {
    fail("negative strides reach element {}, before the storage; offset must be at least {}", first,
         static_cast<std::uint64_t>(view.offset) - static_cast<std::uint64_t>(first));
  }
  if (last >= storage_elements) {
    fail("the view reaches element {}, but its storage holds {}", last, storage_elements);
  }
}

bool is_contiguous(const View& view) {
  if (element_count(view.shape) <= 1) return true;
  std::int64_t dense_stride = 1;
  for (std::size_t axis = view.shape.size(); axis-- > 0;) {
    if (view.shape[axis] != 1 && view.strides[axis] != dense_stride) return false;
    dense_stride *= view.shape[axis];
  }
  return true;
}

std::string format_dims(const Dims& dims) {
  constexpr std::size_t most_shown = 4 * max_rank;
  if (dims.size() <= most_shown) return fmt::format("[{}]", fmt::join(dims, ", "));
  return fmt::format("[{}, and {} more]", fmt::join(dims.begin(), dims.begin() + most_shown, ", "),
                     dims.size() - most_shown);
}

}  // namespace npusim
