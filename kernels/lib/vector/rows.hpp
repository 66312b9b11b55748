// Vectors as rows: repeating values along and across them, and reducing them either way.
#pragma once

#include <cstdint>

#include "kernels/lib/vector/vector.hpp"

namespace npusim::kernels {

// In lanes. Each row starts a block, and what follows its columns is garbage.
struct RowShape {
  std::int64_t columns = 1;
  std::int64_t pitch = 1;
};

// Each lane fills a block.
Vector fill_blocks(const Vector& values, Room room);
// Each lane fills a row, or each block does.
Vector fill_rows(const Vector& values, const RowShape& shape);
Vector rows_from_blocks(const Vector& blocks, const RowShape& shape);
// Each row with its block, on floats.
Vector combine_rows(isa::Arithmetic operation, Vector rows, const Vector& blocks,
                    const RowShape& shape);

// Copies rows to all the points of a box, whose source strides may be 0.
Vector repeat_rows(const Vector& rows, const Box& box, Room room);

// Without what lies between the rows.
Vector pack_rows(const Vector& rows, const RowShape& shape);

// These add, or take the maximum or the minimum.

// Of `layers` equal parts, lane by lane.
Vector fold_layers(isa::Arithmetic operation, Vector vector, std::int64_t layers);
// A lane for each row, as statistics. Integers need a pitch that is a power of two.
Vector fold_rows(isa::Arithmetic operation, Vector rows, const RowShape& shape);

}  // namespace npusim::kernels
