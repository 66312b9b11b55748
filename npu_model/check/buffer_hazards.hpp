// Finds accesses to the buffers of one block that no flag or barrier puts in order.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string_view>
#include <tuple>
#include <vector>

#include "npu_model/check/vector_clock.hpp"
#include "npu_model/isa/accesses.hpp"
#include "npu_model/operation.hpp"

namespace npusim::check {

class BufferHazards {
 public:
  // The accesses that follow are this operation's.
  void begin_operation(const Operation& operation);
  // Throws, naming the other instruction and the flag or barrier that is missing.
  void access(const isa::Access& access, Position position, const Timestamp& stamp);
  // Whether the byte is as this operation's line last wrote it, or was computed from the buffer.
  // Otherwise another line has filled or loaded it, or none has.
  bool is_left_over(isa::Space space, std::uint64_t address);

 private:
  struct Site {
    std::string_view instruction;
    isa::Where where;
    std::uint32_t latest = 0;        // the sequence of its latest operation
    std::int64_t latest_number = 0;  // and that one's place in the program
    bool reads = false;
  };
  // The last access of some kind to 32 bytes, or to one. Where the 32 differ, it is split.
  struct LastAccess {
    std::uint32_t sequence = 0;  // 0 is none; when split, an index into splits_
    std::uint32_t site : 27 = 0;
    std::uint32_t lane : 4 = 0;
    std::uint32_t split : 1 = 0;
  };
  using Split = std::array<LastAccess, isa::block_bytes>;
  // A pipe finishes in order, so its last read stands for all. No buffer has more readers than the
  // scalar unit, MTE3 and one other pipe.
  struct Cell {
    LastAccess write;
    std::array<LastAccess, 3> reads;
  };
  static constexpr std::size_t page_cells = 64;
  using Page = std::array<Cell, page_cells>;
  class OrderCheck;

  Cell& cell_at(isa::Space space, std::uint64_t block);
  void assign(LastAccess& last, LastAccess to);
  void assign_bytes(LastAccess& last, std::uint64_t begin, std::uint64_t end, LastAccess to);

  std::array<std::vector<std::unique_ptr<Page>>, isa::space_count> pages_;
  std::deque<Split> splits_;
  std::vector<std::uint32_t> free_splits_;
  std::vector<Site> sites_;
  std::map<std::tuple<std::uint32_t, std::size_t, std::uintptr_t>, std::uint32_t> site_numbers_;
  std::uint32_t site_ = 0;
};

}  // namespace npusim::check
