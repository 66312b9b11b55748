#include "testbench/run/bound.hpp"

#include <algorithm>
#include <functional>

#include "base/enum_names.hpp"

namespace npusim {
namespace {

// A pipe that moves data counts as busy while it waits for memory. So a memory level that is
// occupied for this much of that pipe's busy time is the real limit.
constexpr double saturated_share = 0.7;

bool waits_for_memory(Bound resource) {
  return resource == Bound::mte2 || resource == Bound::mte3 || resource == Bound::fix;
}

bool is_memory(const ResourceUse& use) {
  return use.resource == Bound::hbm || use.resource == Bound::l2 ||
         use.resource == Bound::code || use.resource == Bound::tiling;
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
  for (const CoreCounters& core : record.cores) active = std::max(active, core.active);
  std::vector<ResourceUse> uses{{Bound::launch, 1 - share(active)},
                                {Bound::code, share(record.code_turns.cycles)},
                                {Bound::tiling, share(record.argument_turns.cycles)},
                                {Bound::hbm, share(record.hbm_busy_cycles)},
                                {Bound::l2, share(record.l2_busy_cycles)}};
  for (const isa::Pipe pipe : isa::all_pipes) {
    Cycles busy = 0;
    for (const CoreCounters& core : record.cores) {
      busy = std::max(busy, core.pipes.at(isa::index_of(pipe)).busy);
    }
    if (busy > 0) uses.push_back({parse_name<Bound>("pipe", isa::pipe_name(pipe)), share(busy)});
  }
  std::ranges::stable_sort(uses, std::greater{}, &ResourceUse::share);

  const auto memory = std::ranges::find_if(uses, is_memory);
  // Loads also wait behind the turns at code and tiling, which come before all else.
  const double occupied = share(record.code_turns.cycles + record.argument_turns.cycles) +
                          share(std::max(record.hbm_busy_cycles, record.l2_busy_cycles));
  if (waits_for_memory(uses[0].resource) && occupied >= saturated_share * uses[0].share) {
    std::rotate(uses.begin(), memory, memory + 1);
  }
  return uses;
}

}  // namespace npusim
