#include "testbench/run/runner.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "testbench/run/host_memory.hpp"
#include "testbench/run/schedule.hpp"
#include "testbench/run/sequence_run.hpp"

namespace npusim {
namespace {

// Enough for workloads that mix a few chips; a sweep goes through hundreds.
constexpr std::size_t max_platforms = 4;
constexpr std::int64_t small_case_bytes = 16 * mib;

// Before planning, since a planner that simulates would fail on every candidate.
void require_device_memory(const Sequence& sequence, const Chip& chip) {
  const std::int64_t capacity = tensor_memory_bytes(chip);
  for (const SequenceEntry& entry : sequence.entries) {
    std::vector<TensorUse> uses = entry.inputs;
    uses.push_back(entry.output);
    for (const auto& [index, layout] : uses) {
      const SequenceTensor& tensor = sequence.tensors[index];
      if (tensor.bytes() <= capacity) continue;
      const std::string what = tensor.start == SequenceTensor::Start::result
                                   ? "of shape " + format_dims(layout.view.shape)
                                   : "with all its storage";
      fail(ErrorCode::out_of_device_memory, "{}{}, {}, takes {}, but the memory of {} holds {}",
           message_start(entry), tensor.name, what, format_bytes(tensor.bytes()), chip.name,
           format_bytes(capacity));
    }
  }
}

std::optional<std::string> find_wrong_shape(const Sequence& sequence) {
  for (const SequenceEntry& entry : sequence.entries) {
    if (!entry.step) continue;
    const reference::Definition wanted = reference::define_step(*entry.step);
    if (wanted.into || output_shape(entry.step->op) == wanted.result) continue;
    return fmt::format("{}the operator's result has shape {}, and its reference's {}",
                       message_start(entry), format_dims(output_shape(entry.step->op)),
                       format_dims(wanted.result));
  }
  return std::nullopt;
}

// Without steps, a lone view's plan claims that the source already is dense from its offset on.
void alias_source_if_uncopied(const Case& item, PlannedCase& planned) {
  SequenceEntry& entry = planned.sequence.entries.front();
  if (item.request() == nullptr || entry.into || !planned.plans.front().steps.empty()) return;
  entry.output = entry.inputs.front();
  View& view = entry.output.layout.view;
  view = dense_view(view.shape, view.offset);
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
std::optional<std::string> Runner::try_run(const Case& item, const PlannedCase& planned,
                                           const RunOptions& options, const RunExtras& extras,
                                           const Chip& chip, Result& result) {
  const auto case_bytes = [&](std::int64_t workspace_bytes) {
    const bool idle = result.plan.steps.empty() && !options.transfers && item.data_path.empty();
    return idle ? 0 : host_bytes_needed(item, planned.sequence, options, chip, workspace_bytes);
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
  SequenceRun run(runtime, item, planned, result);
  if (const std::int64_t bytes = case_bytes(result.workspace_bytes); bytes > small_case_bytes) {
    // Each platform keeps the pages of its largest case, so only one at a time may grow large.
    platforms_.erase(std::next(platforms_.begin()), platforms_.end());
    // It is mapped by now, but may not have been touched yet.
    if (auto shortage = find_host_shortage(bytes, {footprint.resident_bytes})) return shortage;
  }
  run.simulate(extras.sink);
  if (options.device.timing_only) return std::nullopt;

  const std::optional<std::string>& mismatch = run.mismatch();
  result.verified = !mismatch;
  if (mismatch) set_failure(result, item, Status::mismatch, *mismatch);
  if (!options.dump_folder.empty()) run.dump(options.dump_folder, extras.index);
  return std::nullopt;
}

Result Runner::run(const Case& item, const RunOptions& options, const RunExtras& extras) {
  Result outcome = with_chip(item, options, [&](const Chip& chip, Result& result) {
    Sequence sequence = lowered(item, chip);
    const TensorLayout& output = sequence.entries.back().output.layout;
    result.output_bytes = byte_size(output.view.shape, output.dtype);
    if (const auto wrong = find_wrong_shape(sequence)) {
      return set_failure(result, item, Status::mismatch, *wrong);
    }
    require_device_memory(sequence, chip);
    PlannedCase planned = plan_entries(item, std::move(sequence), chip, result, extras.plan);
    alias_source_if_uncopied(item, planned);

    const bool earlier_cases_hold_memory = !platforms_.empty();
    auto shortage = try_run(item, planned, options, extras, chip, result);
    if (shortage && earlier_cases_hold_memory) {
      platforms_.clear();
      shortage = try_run(item, planned, options, extras, chip, result);
    }
    if (shortage) fail(ErrorCode::bad_alloc, "{}", *shortage);
  });
  // However the case ended, its sink may not outlive this call.
  if (!platforms_.empty()) platforms_.front().attach(nullptr);
  if (outcome.status == Status::fault || outcome.status == Status::error) outcome.kernels.clear();
  if (outcome.host_failed) platforms_.clear();
  return outcome;
}

}  // namespace npusim
