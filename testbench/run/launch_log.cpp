#include "testbench/run/launch_log.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace npusim {
namespace {

double mean_fetch_cycles(const TaskRecord& record) {
  double stalled = 0;
  for (const CoreCounters& core : record.cores) {
    stalled += static_cast<double>(core.scalar_stall(Stall::code));
  }
  return record.cores.empty() ? 0 : stalled / static_cast<double>(record.cores.size());
}

}  // namespace

KernelResult describe_launch(Launch launch, const Chip& chip, LaunchMode mode) {
  KernelResult kernel{.op = launch.info.name,
                      .us = chip.to_us(launch.record.duration()),
                      .bound = resource_use(launch.record).front().resource,
                      .evidence = launch_evidence(chip, launch, mode),
                      .unit = unit_of(launch.record),
                      .fetch_us = mean_fetch_cycles(launch.record) / chip.clock_mhz,
                      .ring_us = chip.to_us(launch.record.taken - launch.record.queued),
                      .wait_us = chip.to_us(launch.record.start - launch.record.taken),
                      .tiling_key = launch.info.tiling_key,
                      .strategy = std::move(launch.info.strategy),
                      .tile_shape = std::move(launch.info.tile_shape),
                      .remark = std::move(launch.info.remark),
                      .record = std::move(launch.record)};
  kernel.vector_cores = core_totals(kernel.record, isa::CoreKind::vector);
  kernel.cube_cores = core_totals(kernel.record, isa::CoreKind::cube);
  return kernel;
}

void LaunchLog::expect(const Stream& stream, std::size_t first, std::size_t count) {
  steps_[{stream.index(), stream.queued_tasks()}] = {first, first + count};
}

void LaunchLog::collect() {
  for (Launch& launch : runtime_.take_launches()) {
    if (launch.info.step) add(std::move(launch));
  }
}

void LaunchLog::add(Launch launch) {
  // A kernel that clears memory is no step, and counts with the one before it or else the first.
  Steps& steps = std::prev(steps_.upper_bound({launch.record.stream, launch.record.task}))->second;
  for (std::size_t step = steps.next; step < steps.end; ++step) {
    if (result_.plan.steps[step] != *launch.info.step) continue;
    steps.next = step;
    break;
  }
  std::vector<KernelResult>& kernels = result_.kernels;
  KernelResult& kernel = kernels.emplace_back(
      describe_launch(std::move(launch), runtime_.chip(), result_.conditions.mode));
  kernel.step = static_cast<std::int64_t>(steps.next);
  kernel.role = result_.origins.at(steps.next).role;
  if (kernel.role == Role::stand_in) {
    const auto& stand_in = std::get<op::Named>(result_.plan.steps[steps.next].op);
    if (const auto& name = stand_in.attribute<std::string>("stands_for"); !name.empty())
      kernel.op = name;
  }
  if (result_.entries == 1) return;
  std::size_t shorter = kernels.size() - 1;
  const auto [longest, is_first] = longest_.try_emplace(kernel.role == Role::copy, shorter);
  if (is_first) return;
  if (kernel.us > kernels[longest->second].us) std::swap(shorter, longest->second);
  kernels[shorter].record.cores = std::vector<CoreCounters>();
}

void LaunchLog::finish() {
  collect();
  std::vector<KernelResult>& kernels = result_.kernels;
  std::ranges::stable_sort(kernels, {}, [](const KernelResult& it) { return it.record.start; });
  const Cycles start = kernels.empty() ? 0 : kernels.front().record.start;
  Cycles end = start;
  Cycles idle = 0;
  std::map<Role, Cycles> by_role;
  for (const KernelResult& kernel : kernels) {
    const TaskRecord& record = kernel.record;
    result_.cycles += record.duration();
    result_.hbm_bytes += record.reads.hbm_bytes + record.writes.hbm_bytes;
    by_role[kernel.role] += record.duration();
    idle += std::max<Cycles>(record.start - end, 0);
    end = std::max(end, record.end);
  }
  const Chip& chip = runtime_.chip();
  result_.device_us = chip.to_us(result_.cycles);
  result_.copy_us = chip.to_us(by_role[Role::copy]);
  result_.stand_in_us = chip.to_us(by_role[Role::stand_in]);
  result_.span_us = chip.to_us(end - start);
  result_.idle_us = chip.to_us(idle);
  result_.total_us = chip.to_us(runtime_.now());
  result_.host_us = chip.to_us(runtime_.host_cycles());
}

}  // namespace npusim
