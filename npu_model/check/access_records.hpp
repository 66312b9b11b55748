// What the checker remembers of accesses to device memory.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "npu_model/check/vector_clock.hpp"
#include "npu_model/isa/core.hpp"

namespace npusim::check {

struct Effect {
  enum class Kind : std::uint8_t { read, write, atomic_add, scalar_write };
  Kind kind = Kind::write;
  std::uint8_t type = 0;   // what is added, or how many bytes the scalar unit writes
  std::uint64_t bits = 0;  // that it writes, or the atomic operation

  bool operator==(const Effect&) const = default;
  bool writes() const { return kind != Kind::read; }
  // Whether the order of the two makes no difference.
  bool commutes_with(const Effect& other) const { return kind != Kind::write && *this == other; }
};

struct Signal;

struct AccessRecord {
  std::shared_ptr<const Actor> actor;
  Position position;
  Effect effect;
  std::string_view instruction;  // empty for the host and for copies
  isa::Where where;
  std::shared_ptr<const Signal> signal;  // of a write that may end a poll
  std::int64_t number = 0;               // in its block's program order
};

// Lists that share their tails. A list never changes, so its number can stand for it anywhere.
class RecordLists {
 public:
  using List = std::uint32_t;
  static constexpr List none = 0;
  // One write that comes before everything.
  static constexpr List settled = 1;

  RecordLists();

  const AccessRecord& newest(List list) const { return nodes_[list].record; }
  List rest(List list) const { return nodes_[list].rest; }

  // The calls below are about this access. Both arguments must outlive them.
  void begin_access(const AccessRecord& record, const Timestamp& stamp);
  // Whether the list begins with the access.
  bool holds_access(List list) const;
  // A record that the access is not sure to follow, or null.
  const AccessRecord* find_unordered(List list);
  // The access, then the list, which must commute with it. What follows the access follows all that
  // it does, so such records may be left out.
  List with_access(List list);

  // Whether enough lists were made since the last `collect` to pay for another.
  bool wants_collection() const { return free_.empty() && nodes_.size() >= collect_at_; }
  // Frees all lists but those kept since the last call.
  void keep(List list);
  void collect();

 private:
  struct Node {
    AccessRecord record;
    List rest = none;
    std::uint32_t growth_left = 0;  // until the list is searched for records to leave out
    // An access meets the same lists in range after range.
    std::uint64_t last_access = 0;
    List with_last_access = none;
    bool kept = false;
  };
  static constexpr std::uint32_t least_growth = 8;
  static constexpr std::size_t least_collection = 4096;

  List push(const AccessRecord& record, List rest, std::uint32_t growth_left);
  bool is_implied(const AccessRecord& earlier) const;
  List thinned(List list);

  std::deque<Node> nodes_;
  std::vector<List> free_;
  std::size_t collect_at_ = least_collection;
  std::size_t places_kept_ = 0;
  std::uint64_t access_ = 0;
  const AccessRecord* record_ = nullptr;
  const Timestamp* stamp_ = nullptr;
};

}  // namespace npusim::check
