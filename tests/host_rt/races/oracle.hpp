// The plainest race detector: a graph of moments, and a list of every byte of every access. It
// reads a program's text, runs nothing, and shares nothing with the checker.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "npu_model/isa/pipes.hpp"

namespace npusim::races {

// A moment is the set of the accesses that are sure to have ended by then.
using Moment = std::bitset<1024>;

struct Doer {
  int task = -1;  // -1 is the host
  int block = 0;
  isa::Pipe pipe = isa::Pipe::scalar;
};

struct Touched {
  bool local = false;
  bool writes = false;
  std::set<std::int64_t> bytes;
  std::string commutes_as;  // writes with the same text here may land in any order
};

enum class Between : std::uint8_t { pipes_in_buffer, pipes_in_memory, blocks, tasks, host, count };

class Oracle {
 public:
  std::optional<Between> race(const Doer& doer, const Moment& start,
                              const std::vector<Touched>& touched) const {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (start[i]) continue;
      const auto& [other, earlier] = entries_[i];
      for (const Touched& later : touched) {
        if (const auto found = conflict(other, earlier, doer, later)) return found;
      }
    }
    return std::nullopt;
  }

  // Returns the moment at which it ends.
  Moment add(const Doer& doer, Moment start, const Touched& touched) {
    entries_.push_back({doer, touched});
    return start.set(entries_.size() - 1);
  }

 private:
  struct Entry {
    Doer doer;
    Touched touched;
  };

  static std::optional<Between> conflict(const Doer& first, const Touched& earlier,
                                         const Doer& second, const Touched& later) {
    const bool same_block = first.task == second.task && first.block == second.block;
    const bool same_pipe = same_block && first.pipe == second.pipe;
    if (earlier.local != later.local || (later.local && !same_block)) return std::nullopt;
    if (!earlier.writes && !later.writes) return std::nullopt;
    if (!later.commutes_as.empty() && later.commutes_as == earlier.commutes_as) return std::nullopt;
    if (same_pipe && (first.pipe == isa::Pipe::scalar || !earlier.writes)) return std::nullopt;
    for (const std::int64_t byte : later.bytes) {
      if (!earlier.bytes.contains(byte)) continue;
      if (same_block) return later.local ? Between::pipes_in_buffer : Between::pipes_in_memory;
      if (first.task == second.task) return Between::blocks;
      return first.task < 0 || second.task < 0 ? Between::host : Between::tasks;
    }
    return std::nullopt;
  }

  std::vector<Entry> entries_;
};

}  // namespace npusim::races
