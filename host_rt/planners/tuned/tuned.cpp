// The `tuned` planner: which dense layouts a copy stops at, and which kernel takes each hop.
// docs/planners.md gives the rules with their reasons.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "host_rt/planners/stock.hpp"
#include "host_rt/planners/tuned/any_step.hpp"
#include "host_rt/planners/tuned/layouts.hpp"

namespace npusim {
namespace tuned {
namespace {

// The estimate is no finer than this, so the simpler choice, which comes first, keeps such a tie.
constexpr double worthwhile_gain = 1.03;
// A search passes over other element sizes that promise to take this much longer.
constexpr double hopeless_ratio = 2;

struct Hop {
  Move move;
  DType dtype;
  std::vector<Way> ways;
  std::size_t chosen = 0;
};

// On a chip without unaligned moves.
bool stores_whole_blocks(const Way& way) {
  return way.mover != Mover::view_copy && way.mover != Mover::tensor_move;
}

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
        dst_dtype_(request.dst ? request.dst->dtype : request.src.dtype),
        device_copy_ns_(may_pass_the_end() ? estimate_step(device_copy(), true, chip).ns : 0) {}

  Plan fastest() {
    Plan vendors = plan_cann(request_, chip_, {});
    const double vendors_ns = estimate_plan(vendors);
    std::optional<Itinerary> best;
    double best_ns = vendors_ns;
    for_each_itinerary([&](const Itinerary& itinerary) {
      const double ns = estimate_itinerary(itinerary);
      if (ns * worthwhile_gain >= best_ns) return;
      best = itinerary;
      best_ns = ns;
    });
    std::optional<Plan> other = best ? std::optional(plan_of(*best)) : std::nullopt;
    if (!request_.dst) {
      // Merged axes can send AsStrided to a slower mode.
      Plan unmerged = plan_as_strided(request_, chip_);
      if (const double ns = estimate_plan(unmerged); ns * worthwhile_gain < best_ns) {
        unmerged.rule = ", with the axes as they are";
        other = std::move(unmerged);
        best_ns = ns;
      }
    }
    if (!other) {
      vendors.rule += "; nothing promises less than cann's plan";
      return vendors;
    }
    Plan plan = std::move(*other);
    plan.rule = std::isinf(vendors_ns)
                    ? "through the workspace, as source and destination overlap" + plan.rule
                    : fmt::format("it promises {:.0f}% of the time of cann's plan{}",
                                  100 * best_ns / vendors_ns, plan.rule);
    return plan;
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
  double estimate_plan(const Plan& plan) const {
    // Such a step would have to be split first.
    if (request_.may_overlap() && plan.steps.size() < 2) return INFINITY;
    double ns = 0;
    for (const Step& step : plan.steps) ns += estimate_step(step, ns > 0, chip_).ns;
    return ns;
  }

  double estimate_itinerary(const Itinerary& itinerary) {
    double ns = 0;
    for_each_hop(
        itinerary, [&](const Hop& hop) { ns += hop.ways[hop.chosen].ns; },
        [&] { ns += cast_ns(ns > 0); });
    return ns + (ends_in_cast(itinerary) ? device_copy_ns_ : 0);
  }

  // The cast is at the last stop, which lies as the destination does.
  bool ends_in_cast(const Itinerary& itinerary) const {
    const auto [stops, cast] = itinerary;
    return cast && stops >> *cast == 1 && layouts_.same(*cast, destination);
  }

  Step device_copy() const { return {op::DeviceCopy{request_.dst->view.shape}, dst_dtype_}; }

  Step cast_step() const {
    return {op::Cast{{layouts_.distinct_elements()}, dst_dtype_}, request_.src.dtype};
  }

  double cast_ns(bool src_in_l2) {
    std::optional<double>& known = casts_ns_[src_in_l2 ? 1 : 0];
    if (!known) known = estimate_step(cast_step(), src_in_l2, chip_).ns;
    return *known;
  }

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
    const auto add_stops_to = [&](const Itinerary& needed) {
      for (unsigned more = 0; more < 1U << destination; more += 1U << cut) {
        if ((more & needed.stops) == 0 && each_changes(needed.stops | more, more)) {
          visit(Itinerary{needed.stops | more, needed.cast});
        }
      }
    };
    if (!casts) return add_stops_to({request_.may_overlap() ? 1U << grown : 0U});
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
    Hop& made = known.emplace(layouts_.move(from, to, element_bytes(dtype)), dtype);
    made.ways = ways_of(made.move, dtype, chip_);
    for (Way& way : made.ways) {
      if (to == destination && stores_whole_blocks(way)) way.ns += device_copy_ns_;
    }
    for (std::size_t k = 1; k < made.ways.size(); ++k) {
      if (made.ways[k].ns * worthwhile_gain < made.ways[made.chosen].ns) made.chosen = k;
    }
    return made;
  }

  // Its rule holds only what is to be added to the reason.
  Plan plan_of(const Itinerary& itinerary) {
    const DType dtype = request_.src.dtype;
    Plan plan{.base = layouts_.src_offset()};
    bool retyped = false;
    bool ends_in_whole_blocks = false;
    for_each_hop(
        itinerary,
        [&](const Hop& hop) {
          auto [step, base_bytes] = step_of(hop.move, hop.ways[hop.chosen], hop.dtype, chip_);
          if (plan.steps.empty()) plan.base = base_bytes / element_bytes(dtype);
          retyped = retyped || step.dtype != hop.dtype;
          ends_in_whole_blocks = stores_whole_blocks(hop.ways[hop.chosen]);
          plan.steps.push_back(std::move(step));
        },
        [&] { plan.steps.push_back(cast_step()); });
    if (retyped) plan.rule += ", with the bytes seen as another type";
    if ((ends_in_whole_blocks || ends_in_cast(itinerary)) && may_pass_the_end()) {
      plan.steps.push_back(device_copy());
      plan.rule += "; device copy, as the chip has no unaligned moves";
    }
    return plan;
  }

  // Whether a kernel that stores whole blocks would write past the destination.
  bool may_pass_the_end() const {
    const std::optional<TensorLayout>& dst = request_.dst;
    return dst && !chip_.dma_unaligned &&
           byte_size(dst->view.shape, dst->dtype) % isa::block_bytes != 0 &&
           reach(dst->view).last + 1 != dst->storage_elements;
  }

  const CopyRequest& request_;
  const Chip& chip_;
  Layouts layouts_;
  DType dst_dtype_;
  double device_copy_ns_;  // 0 where none is needed
  // Before and after the cast.
  std::array<std::array<std::array<std::optional<Hop>, stop_count - 1>, stop_count - 1>, 2> hops_;
  std::array<std::optional<double>, 2> casts_ns_;  // from HBM, and from L2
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
