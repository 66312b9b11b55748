// Lists of witnesses that share their tails. A list never changes, so one number stands for it in
// any number of places.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "npu_model/check/witness.hpp"

namespace npusim::check {

class WitnessLists {
 public:
  using List = std::uint32_t;
  static constexpr List none = 0;
  // One write that comes before everything.
  static constexpr List settled = 1;

  WitnessLists();

  const Witness& newest(List list) const { return nodes_[list].witness; }
  List rest(List list) const { return nodes_[list].rest; }

  // The calls below are about this access. Both arguments must outlive them.
  void begin_access(const Witness& witness, const Outlook& outlook);
  // Whether the list begins with the access.
  bool holds_access(List list) const;
  // A witness that the access is not sure to follow, or null.
  const Witness* find_unordered(List list);
  // The access, then the list, which must commute with it. What follows the access follows all that
  // it does, so such witnesses may be left out.
  List with_access(List list);

  // Whether enough lists were made since the last `collect` to pay for another.
  bool wants_collection() const { return free_.empty() && nodes_.size() >= collect_at_; }
  // Frees all lists but those kept since the last call.
  void keep(List list);
  void collect();

 private:
  struct Node {
    Witness witness;
    List rest = none;
    std::uint32_t growth_left = 0;  // until the list is searched for witnesses to leave out
    // An access meets the same lists in run after run.
    std::uint64_t last_access = 0;
    List with_last_access = none;
    bool kept = false;
  };
  static constexpr std::uint32_t least_growth = 8;
  static constexpr std::size_t least_collection = 4096;

  List push(const Witness& witness, List rest, std::uint32_t growth_left);
  bool is_implied(const Witness& earlier) const;
  List thinned(List list);

  std::deque<Node> nodes_;
  std::vector<List> free_;
  std::size_t collect_at_ = least_collection;
  std::size_t places_kept_ = 0;
  std::uint64_t access_ = 0;
  const Witness* witness_ = nullptr;
  const Outlook* outlook_ = nullptr;
};

}  // namespace npusim::check
