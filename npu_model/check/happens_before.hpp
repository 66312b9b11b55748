// What one block's flags, barriers and meetings with other cores put in order, whatever the timing.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "npu_model/core/operation.hpp"

namespace npusim::check {

// Blocks are numbered through a whole run.
using BlockNumber = std::uint32_t;

// An operation's place: it is the `sequence`-th of its pipe, counted from 1.
struct Position {
  BlockNumber block = 0;
  isa::Pipe pipe = isa::Pipe::scalar;
  std::uint32_t sequence = 0;
};

// For each pipe, how many of its operations are known to have finished.
using Progress = std::array<std::uint32_t, isa::pipe_count>;
using ProgressOfBlocks = std::map<BlockNumber, Progress>;

void merge(ProgressOfBlocks& into, const ProgressOfBlocks& from);

class HappensBefore {
 public:
  explicit HappensBefore(BlockNumber block) : block_(block) {}

  void issued(const Operation& operation);
  Position started(const Operation& operation);
  // Throws when a flag may be set again before its last wait.
  void released(const Operation& operation);

  // Whether `earlier` has surely finished when the pipe starts its present operation.
  bool precedes(const Position& earlier, isa::Pipe pipe) const;

  // What other cores learn from the pipe's present operation. A signal waits for all before it in
  // its pipe; a plain write does not.
  ProgressOfBlocks publish(isa::Pipe pipe, bool drains_pipe) const;
  // The scalar unit learns it, and so does all that it issues later.
  void learn(const ProgressOfBlocks& progress);

 private:
  struct Knowledge {
    Progress progress{};
    std::size_t news = 0;  // index into news_

    void merge(const Knowledge& other);
  };
  struct FlagHistory {
    std::deque<Knowledge> sets;
    std::uint32_t last_wait = 0;
  };

  Knowledge drained(isa::Pipe pipe) const;
  Knowledge& known_to(isa::Pipe pipe) { return known_[isa::index_of(pipe)]; }

  BlockNumber block_;
  Progress started_{};
  std::array<Knowledge, isa::pipe_count> known_{};
  std::array<std::deque<Knowledge>, isa::pipe_count> known_at_issue_;
  std::map<std::size_t, FlagHistory> flags_;
  std::vector<ProgressOfBlocks> news_{1};  // of other blocks; each entry includes the one before
};

}  // namespace npusim::check
