// Finds accesses to a core's buffers that no flag or barrier puts in order.
#pragma once

#include <array>
#include <vector>

#include "npu_model/check/witness.hpp"
#include "npu_model/isa/accesses.hpp"

namespace npusim::check {

class BufferHazards {
 public:
  void begin_block();
  // The accesses that follow are this operation's.
  void begin_operation(const Witness& witness) { witnesses_.push_back(witness); }
  // Throws, naming the other instruction and the flag or barrier that is missing.
  void access(const isa::Access& access, const HappensBefore& order);

 private:
  struct Cell {
    Touch write;
    std::array<Touch, isa::pipe_count> reads;
  };

  void require_order(Touch earlier, bool earlier_wrote, const isa::Access& access,
                     std::uint64_t block, const HappensBefore& order) const;
  std::uint32_t present() const {
    return first_ + static_cast<std::uint32_t>(witnesses_.size()) - 1;
  }

  std::array<std::vector<Cell>, isa::space_count> cells_;
  std::vector<Witness> witnesses_;
  std::uint32_t first_ = 1;  // the number of witnesses_[0]; lower ones belong to earlier blocks
};

}  // namespace npusim::check
