#include "host_rt/internal/task_queues.hpp"

#include <algorithm>
#include <bit>

namespace npusim::host {
namespace {

using abi::Register;

constexpr std::int64_t descriptor_bytes = sizeof(abi::TaskDescriptor);

// A stream's ring, then its completion.
std::int64_t stream_bytes(const Chip& chip) {
  return round_up((chip.firmware_ring_depth + 1) * descriptor_bytes, allocation_alignment_bytes);
}

}  // namespace

TaskQueues::TaskQueues(Device& device, HostClock& clock, DeviceAddress base)
    : device_(device), clock_(clock), base_(base) {
  device_.connect_host(std::bind_front(&TaskQueues::task_ended, this));
}

TaskQueues::~TaskQueues() {
  device_.disconnect_host();
  for (std::uint32_t stream = 0; stream < abi::max_streams; ++stream) {
    if (rings_.at(stream).mapped) device_.memory().unmap(ring_address(stream));
  }
}

std::int64_t TaskQueues::memory_bytes(const Chip& chip) {
  return abi::max_streams * stream_bytes(chip);
}

DeviceAddress TaskQueues::ring_address(std::uint32_t stream) const {
  return base_ + stream * stream_bytes(device_.chip());
}

DeviceAddress TaskQueues::completion_address(std::uint32_t stream) const {
  return ring_address(stream) + device_.chip().firmware_ring_depth * descriptor_bytes;
}

// A ring stays mapped across resets; its old descriptors do no harm, as the doorbell starts at 0.
void TaskQueues::open(std::uint32_t stream) {
  if (!rings_.at(stream).mapped) {
    device_.memory().map(ring_address(stream), stream_bytes(device_.chip()), Contents::control);
    rings_.at(stream).mapped = true;
  }
  device_.write_register(Register::ring_base, stream, raw(ring_address(stream)));
  device_.write_register(Register::completion_base, stream, raw(completion_address(stream)));
  device_.write_register(Register::priority, stream, rings_.at(stream).priority);
}

std::uint64_t TaskQueues::done(std::uint32_t stream) const {
  return device_.read_register(Register::tasks_done, stream);
}

void TaskQueues::renew(std::uint32_t stream, std::uint64_t priority) {
  rings_.at(stream).priority = priority;
  device_.write_register(Register::priority, stream, priority);
  rings_.at(stream).inherited = queued(stream);
  device_.renew_stream(stream);
}

void TaskQueues::submit(std::uint32_t stream, Task task) {
  throw_if_failed();
  Ring& ring = rings_.at(stream);
  if (ring.queued == 0) open(stream);
  // One entry stays free, as a head that equals the tail means an empty ring.
  const auto depth = static_cast<std::uint64_t>(device_.chip().firmware_ring_depth);
  const auto has_room = [&] { return ring.queued - done(stream) < depth - 1; };
  if (!has_room()) {
    const HostClock::Call waiting(clock_, "Wait for room in the ring");
    wait_until(has_room);
  }
  // Not at every launch, or the addresses that memory is given would depend on timing.
  if (ring.uses.size() >= depth) retire();

  const HostClock::Call call(clock_, "Launch", task.info.name);
  clock_.spend(device_.chip().host_launch_us);
  const auto entry = static_cast<std::int64_t>(ring.queued % depth);
  device_.memory().write(ring_address(stream) + entry * descriptor_bytes,
                         std::as_bytes(std::span(&task.descriptor, 1)));
  if (!abi::is_event(task.descriptor.kind)) {
    infos_.emplace(std::pair(stream, ring.queued), std::move(task.info));
    clock_.note_launch(stream, ring.queued, call.start());
  }
  ring.uses.push_back(std::move(task.uses));
  for (const SpareBytes& spare : task.spare_bytes) device_.guard(stream, spare);
  device_.write_register(Register::doorbell, stream, ++ring.queued);
}

void TaskQueues::then(std::uint32_t stream, std::function<void()> call) {
  Ring& ring = rings_.at(stream);
  if (ring.ended == ring.queued) return call();
  ring.calls.emplace_back(ring.queued, std::move(call));
}

void TaskQueues::task_ended(std::uint32_t stream) {
  Ring& ring = rings_.at(stream);
  for (++ring.ended; !ring.calls.empty() && ring.calls.front().first <= ring.ended;) {
    const std::function<void()> call = std::move(ring.calls.front().second);
    ring.calls.pop_front();
    call();
  }
}

void TaskQueues::throw_if_failed() {
  const std::uint64_t failed = device_.read_register(Register::failed_streams);
  if (failed == 0) return;
  abi::Completion completion;
  device_.memory().read(completion_address(std::countr_zero(failed)),
                        std::as_writable_bytes(std::span(&completion, 1)));
  throw Error(completion.code, device_.fault_message());
}

void TaskQueues::wait_until(const std::function<bool()>& condition) {
  for (throw_if_failed(); !condition(); throw_if_failed()) {
    if (!device_.wait_for_interrupt() && !condition()) {
      throw_if_failed();
      fail(ErrorCode::stream_sync_timeout, "the device went idle before its tasks had finished");
    }
  }
}

void TaskQueues::see_result(const std::function<bool()>& condition) {
  const HostClock::Call call(clock_, "Synchronize");
  wait_until(condition);
  // Tasks that finish during the host's wake-up have not been seen yet.
  retire();
  clock_.spend(device_.chip().host_sync_us);
}

void TaskQueues::synchronize(std::uint32_t stream, std::optional<std::uint64_t> tasks) {
  throw_if_failed();
  const Ring& ring = rings_.at(stream);
  const std::uint64_t wanted = tasks.value_or(ring.queued);
  if (ring.queued - ring.uses.size() < wanted) see_result([&] { return done(stream) >= wanted; });
  acknowledge(stream, tasks);
}

void TaskQueues::acknowledge(std::uint32_t stream, std::optional<std::uint64_t> tasks) {
  const Ring& ring = rings_.at(stream);
  if (tasks || ring.queued > ring.inherited)
    device_.acknowledge(stream, tasks.value_or(ring.queued));
}

bool TaskQueues::has_unseen_tasks() const {
  return std::ranges::any_of(rings_, [](const Ring& ring) { return !ring.uses.empty(); });
}

void TaskQueues::synchronize_all() {
  throw_if_failed();
  if (has_unseen_tasks()) {
    see_result([this] {
      retire();
      return !has_unseen_tasks();
    });
  }
  device_.flush_memory();  // it may refuse a write-back after the task has ended
  throw_if_failed();
  device_.acknowledge_all();
}

bool TaskQueues::retire_one() {
  if (!has_unseen_tasks()) return false;
  const HostClock::Call call(clock_, "Wait for memory");
  wait_until([this] { return retire() > 0; });
  return true;
}

std::size_t TaskQueues::retire() {
  std::size_t retired = 0;
  for (std::uint32_t stream = 0; stream < abi::max_streams; ++stream) {
    Ring& ring = rings_.at(stream);
    while (!ring.uses.empty() && ring.queued - ring.uses.size() < done(stream)) {
      ring.uses.pop_front();
      ++retired;
    }
  }
  return retired;
}

std::vector<Launch> TaskQueues::take_launches() {
  std::vector<Launch> launches;
  for (TaskRecord& record : device_.take_records()) {
    auto known = infos_.extract({record.stream, record.task});
    launches.push_back({known ? std::move(known.mapped()) : LaunchInfo{}, std::move(record)});
  }
  return launches;
}

void TaskQueues::reset() {
  for (Ring& ring : rings_) {
    ring.queued = ring.inherited = ring.ended = 0;
    ring.calls.clear();
    ring.uses.clear();
  }
  infos_.clear();
  device_.take_records();
}

}  // namespace npusim::host
