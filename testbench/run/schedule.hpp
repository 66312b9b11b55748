// A case as the chip runs it: each entry one copy or one operator on dense operands, with the
// lifetimes of the tensors and the order between the streams.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "testbench/workload/case.hpp"

namespace npusim {

// Adds the copies that operators need: of strided inputs, and into views that they cannot write.
// The case must not be a bad one.
Sequence lowered(const Case& item, const Chip& chip);

// The tensors that an entry reads or writes, each once.
std::vector<std::size_t> tensors_of(const SequenceEntry& entry);

// For each tensor, the last entry that uses it.
std::vector<std::optional<std::size_t>> last_uses(const Sequence& sequence);

// For each entry, those of other streams for which it must wait: the last to write a tensor that it
// uses and, of one that it writes, the last to read it. Kernels whose blocks all meet take turns
// too. Waits that a stream has made are left out.
std::vector<std::vector<std::size_t>> waits_between_streams(const Sequence& sequence);

}  // namespace npusim
