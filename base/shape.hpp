// Shapes and strided views. Strides, offsets and storage sizes count elements.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.hpp"

namespace npusim {

inline constexpr std::size_t max_rank = 25;

// One number for each axis, outermost first.
using Dims = std::vector<std::int64_t>;

struct View {
  Dims shape;
  Dims strides;
  std::int64_t offset = 0;

  bool operator==(const View&) const = default;
};

// The lowest and highest storage index that a view addresses.
struct Reach {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

// These throw on overflow, naming `what` was too large.
std::int64_t checked_add(std::int64_t a, std::int64_t b, std::string_view what);
std::int64_t checked_multiply(std::int64_t a, std::int64_t b, std::string_view what);

// These throw for a negative extent and on overflow.
std::int64_t element_count(const Dims& shape);
std::int64_t byte_size(const Dims& shape, DType dtype);

Dims dense_strides(const Dims& shape);
View dense_view(const Dims& shape, std::int64_t offset = 0);

// The view must have elements. Throws on overflow.
Reach reach(const View& view);

// The smallest storage that holds the view; 0 when it has no elements.
std::int64_t least_storage(const View& view);

// Throws, naming the field at fault, unless every element of the view lies in the storage.
void validate_view(const View& view, std::int64_t storage_elements);

// At most one element, or dense once axes of extent 1 are dropped, at any offset.
bool is_contiguous(const View& view);

// "[8, 12, 64]". A list far longer than any shape is cut short.
std::string format_dims(const Dims& dims);

}  // namespace npusim
