// The `tuned` planner: which dense layouts a copy passes through, and which kernel takes each hop.
// docs/planners.md gives the rules with their reasons.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "host_rt/planners/axes.hpp"
#include "host_rt/planners/stock.hpp"
#include "host_rt/planners/tuned/move.hpp"

namespace npusim {
namespace tuned {
namespace {

// The estimate is no finer than this, so the simpler choice, which comes first, keeps such a tie.
constexpr double worthwhile_gain = 1.03;
// A search passes over other element sizes that promise to take this much longer.
constexpr double hopeless_ratio = 2;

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
    const View& src = request.src.view;
    const Dims& shape = request.dst ? request.dst->view.shape : src.shape;
    src_offset_ = src.offset;
    std::int64_t elements = 1;
    for (std::size_t back = 1; back <= shape.size(); ++back) {
      const std::int64_t count = shape[shape.size() - back];
      if (count == 1) continue;
      const bool has_axis = back <= src.shape.size() && src.shape[src.shape.size() - back] == count;
      add_axis({count, has_axis ? src.strides[src.shape.size() - back] : 0,
                request.dst ? request.dst->view.strides[shape.size() - back] : elements});
      elements *= count;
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

  Move move(Stop from, Stop to, std::int64_t size, bool reads_source) const {
    Move move{Box(axes_.bytes * size), 0, (from == grown ? all_ : distinct_) * size};
    for (std::size_t k = 0; k < axes_.loops().size(); ++k) {
      if (strides_[to][k] == 0) continue;
      move.box.add({axes_.loops()[k].count, strides_[from][k] * size, strides_[to][k] * size});
    }
    move.box.merge();
    move.src_in_l2 = !reads_source;
    if (reads_source) {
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

struct Hop {
  Move move;
  DType dtype;
  std::vector<Way> ways;
  std::size_t chosen = 0;
};

// A set of stops between the ends, and the one at which the type changes.
struct Itinerary {
  unsigned stops = 0;
  std::optional<Stop> cast;
};

class Tuner {
 public:
  Tuner(const CopyRequest& request, const Chip& chip)
      : request_(request),
        chip_(chip),
        layouts_(request),
        dst_dtype_(request.dst ? request.dst->dtype : request.src.dtype) {}

  Plan fastest() {
    Itinerary best;
    double best_ns = INFINITY;
    for_each_itinerary([&](const Itinerary& itinerary) {
      double ns = 0;
      for_each_hop(itinerary, [&](const Hop& hop) { ns += hop.ways[hop.chosen].ns; }, [] {});
      if (ns * worthwhile_gain >= best_ns) return;
      best = itinerary;
      best_ns = ns;
    });
    return plan_of(best);
  }

  // Each itinerary, and for one hop at a time, each other way.
  std::vector<Plan> all() {
    std::vector<Plan> plans;
    for_each_itinerary([&](const Itinerary& itinerary) {
      plans.push_back(plan_of(itinerary));
      for_each_hop(itinerary, [&](Hop& hop) { add_other_ways(plans, itinerary, hop); }, [] {});
    });
    return plans;
  }

 private:
  void add_other_ways(std::vector<Plan>& plans, const Itinerary& itinerary, Hop& hop) {
    const std::size_t chosen = hop.chosen;
    for (hop.chosen = 0; hop.chosen < hop.ways.size(); ++hop.chosen) {
      const Way& way = hop.ways[hop.chosen];
      const bool best_of_kernel = std::ranges::none_of(hop.ways, [&](const Way& other) {
        return other.mover == way.mover && std::pair(other.ns, &other) < std::pair(way.ns, &way);
      });
      const bool hopeful = way.ns < hopeless_ratio * hop.ways[chosen].ns;
      if (hop.chosen != chosen && (best_of_kernel || hopeful)) plans.push_back(plan_of(itinerary));
    }
    hop.chosen = chosen;
  }

  // Each hop must change the layout, unless a cast or an overlap calls for the stop.
  void for_each_itinerary(const auto& visit) const {
    const bool casts = dst_dtype_ != request_.src.dtype;
    const bool overlaps = request_.dst && request_.aliasing != Aliasing::separate;
    const auto add_stops_to = [&](const Itinerary& needed) {
      for (unsigned more = 0; more < 1U << destination; more += 1U << cut) {
        if ((more & needed.stops) == 0 && each_changes(needed.stops | more, more)) {
          visit(Itinerary{needed.stops | more, needed.cast});
        }
      }
    };
    if (!casts) return add_stops_to({overlaps ? 1U << grown : 0U});
    add_stops_to({1U << turned, turned});
    if (!layouts_.same(cut, turned)) add_stops_to({1U << cut, cut});
  }

  // Whether each of the `optional` stops differs from both its neighbours.
  bool each_changes(unsigned stops, unsigned optional) const {
    Stop from = source;
    for (const Stop to : {cut, turned, grown, destination}) {
      if (to != destination && (stops >> to & 1U) == 0) continue;
      if ((optional & (1U << from | 1U << to)) != 0 && layouts_.same(from, to)) return false;
      from = to;
    }
    return true;
  }

  void for_each_hop(const Itinerary& itinerary, const auto& visit, const auto& cast) {
    Stop from = source;
    bool is_cast = false;
    for (const Stop to : {cut, turned, grown, destination}) {
      if (to != destination && (itinerary.stops >> to & 1U) == 0) continue;
      // Cast moves the elements too.
      const bool by_cast =
          (to == itinerary.cast || from == itinerary.cast) && layouts_.same(from, to);
      if (!by_cast) visit(hop(from, to, is_cast));
      if (to == itinerary.cast) cast();
      is_cast = is_cast || to == itinerary.cast;
      from = to;
    }
  }

  Hop& hop(Stop from, Stop to, bool is_cast) {
    std::optional<Hop>& known = hops_[is_cast ? 1 : 0][from][to - 1];
    if (known) return *known;
    const DType dtype = is_cast ? dst_dtype_ : request_.src.dtype;
    Hop& made = known.emplace(layouts_.move(from, to, element_bytes(dtype), from == source), dtype);
    made.ways = ways_of(made.move, dtype, chip_);
    for (std::size_t k = 1; k < made.ways.size(); ++k) {
      if (made.ways[k].ns * worthwhile_gain < made.ways[made.chosen].ns) made.chosen = k;
    }
    return made;
  }

  Plan plan_of(const Itinerary& itinerary) {
    const DType dtype = request_.src.dtype;
    Plan plan{.base = layouts_.src_offset()};
    bool retyped = false;
    for_each_hop(
        itinerary,
        [&](const Hop& hop) {
          auto [step, base_bytes] = step_of(hop.move, hop.ways[hop.chosen], hop.dtype, chip_);
          if (plan.steps.empty()) plan.base = base_bytes / element_bytes(dtype);
          retyped = retyped || step.dtype != hop.dtype;
          plan.steps.push_back(std::move(step));
        },
        [&] {
          plan.steps.push_back({op::Cast{{layouts_.distinct_elements()}, dst_dtype_}, dtype});
        });
    plan.rule = plan.steps.size() == 1 ? "one launch promises the least time"
                                       : "these launches promise the least time";
    if (retyped) plan.rule += ", with the bytes seen as another type";
    if (may_pass_the_end(plan.steps.back())) {
      plan.steps.push_back({op::DeviceCopy{request_.dst->view.shape}, dst_dtype_});
      plan.rule += "; device copy, as the chip has no unaligned moves";
    }
    return plan;
  }

  // On such chips the vendor's kernels store whole blocks, all but these two.
  bool may_pass_the_end(const Step& last) const {
    const std::optional<TensorLayout>& dst = request_.dst;
    return dst && !chip_.dma_unaligned && !std::holds_alternative<op::ViewCopy>(last.op) &&
           !std::holds_alternative<op::TensorMove>(last.op) &&
           byte_size(dst->view.shape, dst->dtype) % 32 != 0 &&
           reach(dst->view).last + 1 != dst->storage_elements;
  }

  const CopyRequest& request_;
  const Chip& chip_;
  Layouts layouts_;
  DType dst_dtype_;
  // Before and after the cast.
  std::array<std::array<std::array<std::optional<Hop>, stop_count - 1>, stop_count - 1>, 2> hops_;
};

// Only the vendor's rules are left where there is nothing to copy, and where bytes or axes would be
// more than an operator can count.
bool is_for_the_vendors_rules(const CopyRequest& request) {
  const auto too_large = [](const TensorLayout& layout) {
    return layout.view.shape.size() >= max_rank ||
           layout.storage_elements > std::int64_t{1} << 56 ||
           element_count(layout.view.shape) > std::int64_t{1} << 56;
  };
  if (!request.dst) return is_contiguous(request.src.view) || too_large(request.src);
  return too_large(request.src) || too_large(*request.dst);
}

bool is_in_place(const CopyRequest& request) {
  return request.dst && request.aliasing == Aliasing::same_address &&
         request.src.dtype == request.dst->dtype && Layouts(request).ends_agree();
}

}  // namespace
}  // namespace tuned

Plan plan_tuned(const CopyRequest& request, const Chip& chip) {
  if (tuned::is_for_the_vendors_rules(request))
    return plan_cann(request, chip, {.merge_axes = true});
  if (tuned::is_in_place(request))
    return {.base = request.src.view.offset, .rule = "already in place"};
  return tuned::Tuner(request, chip).fastest();
}

std::vector<Plan> tuned_alternatives(const CopyRequest& request, const Chip& chip) {
  if (tuned::is_for_the_vendors_rules(request) || tuned::is_in_place(request)) return {};
  return tuned::Tuner(request, chip).all();
}

}  // namespace npusim
