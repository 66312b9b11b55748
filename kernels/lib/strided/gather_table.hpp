// The table of offsets through which Gather turns a tile's input buffer into its output buffer.
#pragma once

#include <cstdint>

#include "kernels/lib/strided/copy_plan.hpp"

namespace npusim::kernels {

// Up to here, a multiplication and a shift in 32 bits divide an entry's number exactly.
inline constexpr std::int64_t max_gather_entries = 1 << 15;

// The table, and the room to work it out.
std::int64_t gather_table_bytes(const CopyPlan& plan);

// The vector unit computes it, once a block.
void build_gather_table(TileCore io, const CopyPlan& plan, isa::LocalAddress table);
double gather_table_cycles(const Chip& chip, const CopyPlan& plan);

}  // namespace npusim::kernels
