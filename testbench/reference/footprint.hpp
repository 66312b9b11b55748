// Where the elements of a view lie in its storage, looked up by address.
#pragma once

#include <cstdint>
#include <vector>

#include "base/shape.hpp"

namespace npusim::reference {

// Numbers the elements with the axes sorted by falling stride and every stride made positive, so
// that numbers mostly rise with addresses. The view must not address an element twice.
class Footprint {
 public:
  // Elements with consecutive numbers.
  struct Stretch {
    std::int64_t number = 0;
    std::int64_t position = 0;  // in the storage
    std::int64_t count = 0;
  };

  explicit Footprint(const View& view);

  // Another view of the same shape, rearranged so that its row-major order is this numbering.
  View in_same_order(const View& other) const;

  // The distance between the elements of a stretch.
  std::int64_t stretch_stride() const { return axes_.back().stride; }

  // Replaces `stretches` by those that lie in the positions [begin, end).
  void find_stretches(std::int64_t begin, std::int64_t end, std::vector<Stretch>& stretches) const;

  // The lowest position in [begin, end) that holds an element, or else `end`.
  std::int64_t first_position(std::int64_t begin, std::int64_t end) const;

  Dims coordinates(std::int64_t number) const;

 private:
  struct Axis {
    std::int64_t extent = 1;
    std::int64_t stride = 1;
    std::int64_t span = 0;  // from the first to the last element of the axes after it
  };

  // Calls `visit` with each stretch below `end`, which it may lower.
  template <class Visit>
  void walk(std::size_t depth, Stretch block, std::int64_t begin, const std::int64_t& end,
            const Visit& visit) const;

  View view_;
  std::vector<std::size_t> order_;  // the view's axes of extent above 1, sorted
  std::vector<Axis> axes_;          // the same, merged where they are dense; never empty
  std::int64_t start_ = 0;
};

}  // namespace npusim::reference
