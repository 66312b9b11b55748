// The layouts that a copy may pass through, and the moves between them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "host_rt/planners/axes.hpp"
#include "host_rt/planners/tuned/move.hpp"

namespace npusim::tuned {

// Where the elements lie on their way. All but the two ends are dense.
enum Stop : std::uint8_t {
  source,
  cut,     // the distinct elements, in the source's order
  turned,  // the same, in the destination's order
  grown,   // with their repeats
  destination,
};
constexpr std::size_t stop_count = destination + 1;

using Strides = std::array<std::int64_t, max_rank>;

// The axes of a copy in the destination's order, innermost first, and their strides at each stop.
class Layouts {
 public:
  explicit Layouts(const CopyRequest& request) : request_(request) {
    const View dst = request.dst ? request.dst->view : dense_view(request.src.view.shape);
    const View src = broadcast_view(request.src.view, dst.shape);
    src_offset_ = src.offset;
    for (std::size_t k = dst.shape.size(); k-- > 0;) {
      if (dst.shape[k] != 1) add_axis({dst.shape[k], src.strides[k], dst.strides[k]});
    }
    axes_.merge();
    const std::span loops = axes_.loops();
    std::array<std::size_t, max_rank> order{};
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t k = 0; k < loops.size(); ++k) {
      strides_[source][k] = loops[k].src;
      strides_[destination][k] = loops[k].dst;
    }
    pack(grown, order);
    pack(turned, order);
    std::ranges::sort(std::span(order).first(loops.size()), {},
                      [&](std::size_t k) { return std::pair(std::abs(loops[k].src), k); });
    pack(cut, order);
  }

  // Whether it takes no move to get from the one to the other.
  bool same(Stop from, Stop to) const {
    return strides_[from] == strides_[to] && (to != destination || dst_offset_ == 0);
  }
  bool ends_agree() const { return strides_[source] == strides_[destination]; }
  std::int64_t src_offset() const { return src_offset_; }
  std::int64_t distinct_elements() const { return distinct_; }

  Move move(Stop from, Stop to, std::int64_t size) const {
    Move move{Box(axes_.bytes * size), 0, (from == grown ? all_ : distinct_) * size};
    for (std::size_t k = 0; k < axes_.loops().size(); ++k) {
      if (strides_[to][k] == 0) continue;
      move.box.add({axes_.loops()[k].count, strides_[from][k] * size, strides_[to][k] * size});
    }
    move.box.merge();
    move.src_in_l2 = from != source;
    if (from == source) {
      move.src_offset = src_offset_ * size;
      move.src_bytes = request_.src.storage_elements * size;
      move.alignment = request_.alignment_bytes;
    }
    if (to == destination && request_.dst) {
      move.dst_offset = dst_offset_ * size;
      move.alignment = std::gcd(request_.alignment_bytes, request_.dst->view.offset * size);
    }
    return move;
  }

 private:
  // ViewCopy writes only forwards on the cores. Turning both sides round copies the same elements.
  void add_axis(Loop axis) {
    if (axis.dst < 0) {
      src_offset_ += (axis.count - 1) * axis.src;
      dst_offset_ += (axis.count - 1) * axis.dst;
      axis = {axis.count, -axis.src, -axis.dst};
    }
    axes_.add(axis);
  }

  void pack(Stop stop, const std::array<std::size_t, max_rank>& order) {
    std::int64_t& elements = stop == grown ? all_ : distinct_;
    elements = axes_.bytes;
    for (const std::size_t k : std::span(order).first(axes_.loops().size())) {
      if (stop != grown && axes_.loops()[k].src == 0) continue;
      strides_[stop][k] = elements;
      elements *= axes_.loops()[k].count;
    }
  }

  const CopyRequest& request_;
  Box axes_{1};  // counts elements, here
  std::int64_t src_offset_ = 0;
  std::int64_t dst_offset_ = 0;
  std::int64_t distinct_ = 1;
  std::int64_t all_ = 1;
  std::array<Strides, stop_count> strides_{};
};

}  // namespace npusim::tuned
