// Reductions that blocks share: each writes a partial result to a workspace, and the last combines
// them. Only that one waits, so two such launches cannot hold each other's cores for ever.
#pragma once

#include <cstdint>

#include "kernels/lib/vector/formula_tiling.hpp"

namespace npusim::kernels {

// The size of the soft-sync buffer.
constexpr std::int64_t meeting_bytes(std::int64_t blocks) { return blocks * isa::block_bytes; }

// Ends the block's work. In the last block it returns true, once all the others have ended theirs.
bool meet_in_last_block(isa::Core& core, DeviceAddress meeting);

// For one block, whose formula reduces its input of `parts` rows.
FormulaPlan plan_combination(Formula formula, DType work, std::int64_t parts,
                             const op::TensorType& result, TilingRequest request);

inline Vector sum_of_first(Terms& terms) { return terms.sum(terms[0]); }

// The result of a sum over nothing: every element is the plan's number.
inline Vector only_number(Terms& terms) { return terms.filled(terms.number()); }
FormulaPlan plan_filling(const op::TensorType& result, double number, const TilingRequest& request);

}  // namespace npusim::kernels
