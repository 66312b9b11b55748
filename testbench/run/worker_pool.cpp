#include "testbench/run/worker_pool.hpp"

#include <poll.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "testbench/run/host_memory.hpp"
#include "testbench/run/planning.hpp"
#include "testbench/run/schedule.hpp"

namespace npusim {
namespace {

constexpr int wait_ms = 100;
// What a worker needs beside its platform and its case.
constexpr std::int64_t process_overhead_bytes = 64 * mib;

// The plan is not known yet, so this allows for two intermediate tensors of the result's size.
std::int64_t expected_bytes(const Job& job) {
  constexpr std::int64_t beyond_any_chip = std::int64_t{1} << 50;
  try {
    if (job.item.bad() != nullptr) return process_overhead_bytes;
    const Chip chip = chip_for(job.item, job.options);
    const Sequence sequence = lowered(job.item, chip);
    if (std::ranges::max(sequence.tensors, {}, &SequenceTensor::elements).elements >
        beyond_any_chip) {
      return process_overhead_bytes;
    }
    const TensorLayout& output = sequence.entries.back().output.layout;
    const std::int64_t result_bytes = byte_size(output.view.shape, output.dtype);
    return process_overhead_bytes +
           host_footprint(chip, job.options.device.timing_only).resident_bytes +
           host_bytes_needed(job.item, sequence, job.options, chip,
                             job.item.step() ? 0 : 2 * result_bytes);
  } catch (const Error&) {
    return process_overhead_bytes;  // the worker refuses it, and says why
  }
}

Result crash_result(const Job& job, const std::string& death) {
  Result result = with_chip(job.item, job.options, [](const Chip&, Result&) {});
  set_failure(result, job.item, Status::error,
              fmt::format("the worker process crashed on this case, with {}", death));
  result.host_failed = true;
  return result;
}

}  // namespace

WorkerPool::WorkerPool(std::vector<std::string> command, std::int64_t most_workers,
                       std::int64_t memory_bytes)
    : command_(std::move(command)), most_workers_(most_workers), memory_bytes_(memory_bytes) {}

std::int64_t WorkerPool::held_bytes() const {
  std::int64_t bytes = 0;
  for (const Slot& slot : slots_) bytes += slot.held_bytes;
  return bytes;
}

WorkerPool::Slot* WorkerPool::slot_for(std::int64_t bytes) {
  const auto idle = [](const Slot& slot) { return !slot.job; };
  const std::int64_t spare_bytes = memory_bytes_ - held_bytes();
  for (Slot& slot : slots_) {
    if (idle(slot) && (bytes <= slot.held_bytes || bytes - slot.held_bytes <= spare_bytes)) {
      return &slot;
    }
  }
  if (bytes > spare_bytes) slots_.remove_if(idle);
  const bool room = std::ssize(slots_) < most_workers_ && held_bytes() + bytes <= memory_bytes_;
  return room || slots_.empty() ? &slots_.emplace_back(command_) : nullptr;
}

bool WorkerPool::try_start(Job& job) {
  const std::int64_t bytes = expected_bytes(job);
  Slot* slot = slot_for(bytes);
  if (slot == nullptr) return false;
  slot->held_bytes = std::max(slot->held_bytes, bytes);
  slot->worker.send(job);
  slot->job = std::move(job);
  return true;
}

double WorkerPool::jobs_under_way() const {
  double jobs = 0;
  for (const Slot& slot : slots_) jobs += slot.worker.share_done();
  return jobs;
}

void WorkerPool::collect(const ResultSink& take) {
  std::vector<pollfd> watched;
  for (const Slot& slot : slots_) watched.push_back({slot.worker.descriptor(), POLLIN, 0});
  if (poll(watched.data(), watched.size(), wait_ms) <= 0) return;

  auto event = watched.begin();
  for (Slot& slot : slots_) {
    if (event++->revents == 0) continue;
    std::optional<Result> result = slot.worker.receive();
    if (!slot.job) continue;
    if (!slot.worker.death().empty()) result = crash_result(*slot.job, slot.worker.death());
    if (result) take(std::exchange(slot.job, std::nullopt)->index, std::move(*result));
  }
  slots_.remove_if([](const Slot& slot) { return !slot.worker.death().empty(); });
}

}  // namespace npusim
