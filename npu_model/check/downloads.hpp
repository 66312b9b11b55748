// Judges the bytes without a value that the host downloads. The host may well ignore them, so only
// those that a store was meant to fill are a fault.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "npu_model/check/memory_history.hpp"
#include "npu_model/operation.hpp"

namespace npusim::check {

class Downloads {
 public:
  Downloads(MemoryMap& memory, MemoryHistory& history, void (*warn)(std::string_view))
      : memory_(memory), history_(history), warn_(warn) {}

  // For a store with `dropped_bytes`.
  void note_dropped_tail(const isa::Store& store, isa::Where where, const Actor& block);
  // For bytes that the host or a copy has written since.
  void forget_tails(std::uint64_t begin, std::uint64_t end);
  void check(DeviceAddress address, std::int64_t bytes);

 private:
  struct Tail {
    std::uint64_t begin = 0;
    std::uint64_t allocation = 0;  // its serial
    std::string store;
  };

  void for_each_dropped_tail(const Allocation& allocation, std::uint64_t begin, std::uint64_t end,
                             const std::function<void(std::uint64_t first, const Tail&)>& visit);
  void warn_of_gap(std::uint64_t begin, std::uint64_t gap, std::uint64_t end);
  void warn_once(const std::string& writer, const std::string& message);

  MemoryMap& memory_;
  MemoryHistory& history_;
  void (*warn_)(std::string_view);
  std::map<std::uint64_t, Tail> dropped_;  // by where they end
  std::set<std::string> warned_of_;        // writers
};

}  // namespace npusim::check
