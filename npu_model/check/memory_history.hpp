// For each byte of device memory: the accesses that a later one may race with, and whether it has
// a value.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "npu_model/check/access_records.hpp"
#include "npu_model/check/range_map.hpp"
#include "npu_model/isa/accesses.hpp"
#include "npu_model/memory/memory_map.hpp"

namespace npusim::check {

// "Store at add.cpp:7 in kernel Add, vector core 0, block 0", or "the host".
std::string describe(const AccessRecord& record);

// What the last write left in a byte.
enum class Worth : std::uint8_t {
  value,
  put_back,  // what the byte held, which was no value
  spilt,     // other bytes that had none
  padding,   // likewise, but only the rest of a block that starts with values
};

// Ranges run from `begin` to before `end`, within one allocation.
class MemoryHistory {
 public:
  explicit MemoryHistory(MemoryMap& memory) : memory_(memory) {}

  // Throws for a race, naming the other access and what is missing between the two.
  void access(const isa::Access& access, const AccessRecord& record, const Timestamp& stamp);

  // Calls visit(begin, end, record, alone) for the last write to each piece that has one. A write
  // is not alone when others that commute with it may be the last as well; they follow it.
  template <class Visit>
  void for_each_last_write(std::uint64_t begin, std::uint64_t end, const Visit& visit) {
    shadow_at(begin).phases.for_each(
        begin, end, [&](std::uint64_t from, std::uint64_t to, Phases phases) {
          const List writes = last_writes(phases);
          for (List list = writes; list != RecordLists::none; list = lists_.rest(list)) {
            visit(from, to, lists_.newest(list), lists_.rest(writes) == RecordLists::none);
          }
        });
  }

  // Described, for the first of the bytes whose last writer is an instruction.
  std::optional<std::string> last_writer(std::uint64_t address, std::uint64_t bytes = 1);
  bool last_writes_precede(std::uint64_t begin, std::uint64_t end, const Timestamp& stamp);

  // Calls visit(begin, end) for the pieces that have no value, in no particular order.
  template <class Visit>
  void for_each_unwritten(std::uint64_t begin, std::uint64_t end, const Visit& visit) {
    const Shadow& shadow = shadow_at(begin);
    if (shadow.filled) return;
    shadow.phases.for_each(begin, end, [&](std::uint64_t from, std::uint64_t to, Phases phases) {
      if (last_writes(phases) == RecordLists::none) visit(from, to);
    });
    if (shadow.worth.empty()) return;
    shadow.worth.for_each(begin, end, [&](std::uint64_t from, std::uint64_t to, Worth worth) {
      if (worth != Worth::value) visit(from, to);
    });
  }
  void set_worth(std::uint64_t begin, std::uint64_t end, Worth worth);
  std::optional<std::uint64_t> find(Worth wanted, std::uint64_t begin, std::uint64_t end);

  // These two keep only which bytes have a value.
  void settle(std::uint64_t begin, std::uint64_t end);
  void settle_all();
  void forget_freed_memory();

 private:
  using List = RecordLists::List;

  // A byte's accesses fall into phases: one plain write, or any number that commute, as reads do.
  // Each access must follow the whole phase before its own, which stands for all earlier ones.
  struct Phases {
    List present = RecordLists::none;
    List before = RecordLists::none;

    bool operator==(const Phases&) const = default;
  };
  struct Shadow {
    std::uint64_t serial = 0;
    bool filled = false;
    RangeMap<Phases> phases;
    RangeMap<Worth> worth;
  };

  Shadow& shadow_at(std::uint64_t address);
  List last_writes(Phases phases) const {
    return lists_.newest(phases.present).effect.writes() ? phases.present : phases.before;
  }
  Phases settled(Phases phases) const;
  void collect_lists();

  MemoryMap& memory_;
  std::map<DeviceAddress, Shadow> shadows_;
  RecordLists lists_;
};

}  // namespace npusim::check
