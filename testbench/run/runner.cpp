#include "testbench/run/runner.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "testbench/run/case_run.hpp"
#include "testbench/run/host_memory.hpp"
#include "testbench/run/planning.hpp"

namespace npusim {
namespace {

// Enough for workloads that mix a few chips; a sweep goes through hundreds.
constexpr std::size_t max_platforms = 4;
constexpr std::int64_t small_case_bytes = 16 * mib;

// Before planning, since a planner that simulates would fail on every candidate.
void require_device_memory(const reference::Operands& operands, const Chip& chip) {
  const std::int64_t capacity = tensor_memory_bytes(chip);
  const auto require = [&](const TensorLayout& layout, std::string_view what) {
    if (reference::storage_bytes(layout) <= capacity) return;
    fail(ErrorCode::out_of_device_memory, "{} takes {}, but the memory of {} holds {}", what,
         format_bytes(reference::storage_bytes(layout)), chip.name, format_bytes(capacity));
  };
  for (const TensorLayout& input : operands.inputs) require(input, "the source's storage");
  require(operands.output,
          operands.into_view
              ? "the storage of dst"
              : fmt::format("a result of shape {}", format_dims(operands.output.view.shape)));
}

KernelResult describe_launch(Launch launch, const Chip& chip, LaunchMode mode) {
  KernelResult kernel{.op = launch.info.name,
                      .us = chip.to_us(launch.record.duration()),
                      .bound = resource_use(launch.record).front().resource,
                      .evidence = launch_evidence(chip, launch, mode),
                      .unit = unit_of(launch.record),
                      .tiling_key = launch.info.tiling_key,
                      .strategy = std::move(launch.info.strategy),
                      .tile_shape = std::move(launch.info.tile_shape),
                      .remark = std::move(launch.info.remark),
                      .record = std::move(launch.record)};
  kernel.fetch_us = kernel.mean_scalar_stall(Stall::code) / chip.clock_mhz;
  return kernel;
}

void collect_times(Runtime& runtime, Result& result) {
  const std::vector<Step>& steps = result.plan.steps;
  auto step = steps.begin();
  for (Launch& launch : runtime.take_launches()) {
    if (!launch.info.step) continue;
    const auto found = std::find(step, steps.end(), *launch.info.step);
    if (found != steps.end()) step = found;
    KernelResult& kernel = result.kernels.emplace_back(
        describe_launch(std::move(launch), runtime.chip(), result.conditions.mode));
    kernel.step = step - steps.begin();
    result.cycles += kernel.record.duration();
    result.hbm_bytes += kernel.record.reads.hbm_bytes + kernel.record.writes.hbm_bytes;
  }
  result.device_us = runtime.chip().to_us(result.cycles);
  result.total_us = runtime.chip().to_us(runtime.now());
}

}  // namespace

// Puts the chip's platform first, if there is one.
bool Runner::find_platform(const Chip& chip, const DeviceOptions& options) {
  const auto found = std::ranges::find_if(platforms_, [&](const Runtime& runtime) {
    return runtime.chip() == chip && runtime.device().options() == options;
  });
  if (found == platforms_.end()) return false;
  platforms_.splice(platforms_.begin(), platforms_, found);
  return true;
}

// Runs the result's plan, or else returns why the host has no room for it.
std::optional<std::string> Runner::try_run(const Case& item, const reference::Operands& operands,
                                           const RunOptions& options, const RunExtras& extras,
                                           const Chip& chip, Result& result) {
  const auto case_bytes = [&](std::int64_t workspace_bytes) {
    const bool idle = result.plan.steps.empty() && !options.transfers && item.data_path.empty();
    return idle ? 0 : host_bytes_needed(item, operands, options, chip, workspace_bytes);
  };
  const DeviceOptions device{.timing_only = options.device.timing_only,
                             .check = options.device.check,
                             .rtl_cores = options.rtl_cores};
  const HostFootprint footprint = host_footprint(chip, device.timing_only);
  if (!find_platform(chip, device)) {
    if (platforms_.size() == max_platforms) platforms_.pop_back();
    if (auto shortage = find_host_shortage(case_bytes(0), footprint)) return shortage;
    platforms_.emplace_front(chip, RuntimeOptions{.device = device});
  }

  Runtime& runtime = platforms_.front();
  runtime.reset();
  runtime.attach(extras.sink);
  CaseRun run(runtime, item, operands, options, result);
  result.workspace_bytes = run.workspace_bytes();
  if (const std::int64_t bytes = case_bytes(result.workspace_bytes); bytes > small_case_bytes) {
    // Each platform keeps the pages of its largest case, so only one at a time may grow large.
    platforms_.erase(std::next(platforms_.begin()), platforms_.end());
    // It is mapped by now, but may not have been touched yet.
    if (auto shortage = find_host_shortage(bytes, {footprint.resident_bytes})) return shortage;
  }
  run.simulate();
  collect_times(runtime, result);
  if (options.device.timing_only) return std::nullopt;

  const std::optional<std::string> mismatch = run.find_mismatch();
  result.verified = !mismatch;
  if (mismatch) set_failure(result, item, Status::mismatch, *mismatch);
  if (!options.dump_folder.empty()) run.dump(extras.index);
  return std::nullopt;
}

Result Runner::run(const Case& item, const RunOptions& options, const RunExtras& extras) {
  Result outcome = with_chip(item, options, [&](const Chip& chip, Result& result) {
    const reference::Operands operands = reference::operands_of(item);
    result.output_bytes = byte_size(operands.output.view.shape, operands.output.dtype);
    const Dims& wanted = operands.output.view.shape;
    if (item.step() != nullptr && !operands.into_view && output_shape(item.step()->op) != wanted) {
      return set_failure(
          result, item, Status::mismatch,
          fmt::format("the operator's result has shape {}, and its reference's {}",
                      format_dims(output_shape(item.step()->op)), format_dims(wanted)));
    }
    require_device_memory(operands, chip);
    if (extras.plan != nullptr) {
      result.plan = *extras.plan;
    } else {
      choose_plan(item, chip, result);
    }

    const bool earlier_cases_hold_memory = !platforms_.empty();
    auto shortage = try_run(item, operands, options, extras, chip, result);
    if (shortage && earlier_cases_hold_memory) {
      platforms_.clear();
      shortage = try_run(item, operands, options, extras, chip, result);
    }
    if (shortage) fail(ErrorCode::bad_alloc, "{}", *shortage);
  });
  // However the case ended, its sink may not outlive this call.
  if (!platforms_.empty()) platforms_.front().attach(nullptr);
  if (outcome.host_failed) platforms_.clear();
  return outcome;
}

}  // namespace npusim
