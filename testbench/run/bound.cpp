#include "testbench/run/bound.hpp"

#include <algorithm>
#include <functional>

#include "base/enum_names.hpp"

namespace npusim {
namespace {

// A pipe that moves data counts as busy while it waits for memory. So whatever keeps memory
// occupied for this much of that pipe's busy time is the real limit.
constexpr double saturated_share = 0.7;

// HBM can be much occupied, as by write-backs, while nobody waits for it. It is a limit only when
// its queues cost this much of the task's time.
constexpr double queueing_share = 0.25;

// Of a pipe's busy time, spent waiting for room among its requests in flight.
constexpr double window_share = 0.25;

isa::Pipe pipe_of(Bound resource) {
  return *std::ranges::find(isa::all_pipes, name_of(resource), isa::pipe_name);
}

bool is_move_pipe(Bound resource) {
  return resource == Bound::mte2 || resource == Bound::mte3 || resource == Bound::fix;
}

bool is_memory(Bound resource) { return resource == Bound::hbm || resource == Bound::l2; }

bool is_start_up(Bound resource) {
  return resource == Bound::launch || resource == Bound::code || resource == Bound::tiling;
}

// How much of the busiest core's time in moves is spent in HBM's queues.
double hbm_wait_cycles(const TaskRecord& record) {
  if (record.round_trip_cycles == 0) return 0;
  Cycles moving = 0;
  for (const CoreCounters& core : record.cores) {
    const auto busy = [&](isa::Pipe pipe) { return core.pipes[isa::index_of(pipe)].busy; };
    moving = std::max(moving, busy(isa::Pipe::mte2) + busy(isa::Pipe::mte3) + busy(isa::Pipe::fix) +
                                  (core.ran_threads() ? busy(isa::Pipe::vector) : 0));
  }
  return static_cast<double>(moving) * static_cast<double>(record.hbm_queue_cycles) /
         static_cast<double>(record.round_trip_cycles);
}

// Whether the pipe mostly waited for room in flight, and would have even had HBM no queues.
bool is_short_of_requests(const TaskRecord& record, isa::Pipe pipe) {
  if (record.round_trip_cycles == 0) return false;
  Cycles busy = 0;
  for (const CoreCounters& core : record.cores) busy += core.pipes.at(isa::index_of(pipe)).busy;
  const double queueing =
      static_cast<double>(record.hbm_queue_cycles) / static_cast<double>(record.round_trip_cycles);
  return static_cast<double>(record.window_waits.at(isa::index_of(pipe))) >=
         (window_share + queueing) * static_cast<double>(busy);
}

}  // namespace

std::vector<ResourceUse> resource_use(const TaskRecord& record) {
  if (record.kind == abi::TaskKind::cpu_copy) return {{Bound::ai_cpu, 1}};
  if (record.kind != abi::TaskKind::kernel) return {{Bound::dma, 1}};
  const auto share = [&](auto cycles) {
    const auto duration = static_cast<double>(std::max<Cycles>(record.duration(), 1));
    return std::clamp(static_cast<double>(cycles) / duration, 0.0, 1.0);
  };

  // The busiest core counts, since the task ends with its slowest block.
  Cycles active = 0;
  Cycles paced = 0;
  for (const CoreCounters& core : record.cores) {
    active = std::max(active, core.active);
    Cycles own = 0;
    for (const PipeCounters& pipe : core.pipes) own += pipe.paced;
    paced = std::max(paced, own);
  }
  std::vector<ResourceUse> uses{{Bound::launch, 1 - share(active)},
                                {Bound::code, share(record.code_turns.cycles)},
                                {Bound::tiling, share(record.argument_turns.cycles)},
                                {Bound::l2, share(record.l2_busy_cycles)}};
  if (share(hbm_wait_cycles(record)) >= queueing_share) {
    uses.push_back({Bound::hbm, share(record.hbm_busy_cycles)});
  }
  for (const isa::Pipe pipe : isa::all_pipes) {
    Cycles busy = 0;
    for (const CoreCounters& core : record.cores) {
      busy = std::max(busy, core.pipes.at(isa::index_of(pipe)).busy);
    }
    if (busy > 0) uses.push_back({parse_name<Bound>("pipe", isa::pipe_name(pipe)), share(busy)});
  }
  std::ranges::stable_sort(uses, std::greater{}, &ResourceUse::share);

  // The steps of starting up follow one another, and loads wait behind them, so they count as one.
  double start_up = 0;
  for (const ResourceUse& use : uses) start_up += is_start_up(use.resource) ? use.share : 0;
  const auto memory = std::ranges::find_if(uses, is_memory, &ResourceUse::resource);
  const bool waits = is_move_pipe(uses[0].resource) ||
                     (uses[0].resource == Bound::vector &&
                      std::ranges::any_of(record.cores, &CoreCounters::ran_threads));
  const double enough = (waits ? saturated_share : 1) * uses[0].share;
  // Very many moves keep a pipe busy however fast memory is.
  auto limit = waits && memory->share >= std::max(enough, share(paced)) ? memory : uses.begin();
  if (start_up >= std::max(enough, memory->share)) {
    limit = std::ranges::find_if(uses, is_start_up, &ResourceUse::resource);
  }
  const bool by_pipe = limit == uses.begin() && is_move_pipe(limit->resource);
  std::rotate(uses.begin(), limit, limit + 1);
  if (by_pipe && is_short_of_requests(record, pipe_of(uses[0].resource))) {
    uses.insert(uses.begin(), {Bound::in_flight, uses[0].share});
  }
  return uses;
}

}  // namespace npusim
