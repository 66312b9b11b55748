#include "npu_model/control/control_unit.hpp"

#include <algorithm>
#include <bit>

namespace npusim {

ControlUnit::ControlUnit(const sc_core::sc_module_name& name, Environment& environment,
                         const ProgramTable& programs, SyncUnit& sync)
    : TimedModule(name, environment),
      environment_(environment),
      sync_(sync),
      processor_("processor", environment, *this),
      dispatcher_(environment, programs, processor_, *this),
      engines_(environment, *this),
      doorbells_("doorbells", environment),
      doorbell_latency_(environment.chip.cycles_in_ns(environment.chip.firmware_doorbell_ns)) {}

void ControlUnit::stop_work() {
  if (failed_streams_ == 0 && busy_streams() != 0) environment_.tell(&ChipObserver::halted);
  cancel_wake();
  processor_.stop();
  doorbells_.clear();
  dispatcher_.reset();
  engines_.reset();
  sync_.reset();
  on_stop();
}

void ControlUnit::reset() {
  for (Stream& stream : streams_) {
    stream.ring = {};
    stream.queued_at.clear();
    stream.stage = Stage::in_ring;
  }
  fault_.reset();
  failed_streams_ = 0;
  owes_interrupt_ = false;
  if (std::exchange(interrupt_, false)) on_interrupt_change();
  records_.clear();
  processor_.reset();
}

std::uint64_t ControlUnit::host_read(abi::Register which, std::uint32_t stream) const {
  if (stream >= abi::max_streams) fail("there is no stream {}", stream);
  const Ring& ring = streams_[stream].ring;
  switch (which) {
    case abi::Register::ring_base: return ring.base;
    case abi::Register::doorbell: return ring.doorbell;
    case abi::Register::tasks_done: return ring.tasks_done;
    case abi::Register::completion_base: return ring.completion_base;
    case abi::Register::priority: return ring.priority;
    case abi::Register::failed_streams: return failed_streams_;
    case abi::Register::sync_address: return raw(SyncUnit::address);
    case abi::Register::interrupt: return interrupt_ ? 1 : 0;
  }
  fail("there is no register {}", static_cast<int>(which));
}

void ControlUnit::host_write(abi::Register which, std::uint32_t stream, std::uint64_t value) {
  if (stream >= abi::max_streams) fail("there is no stream {}", stream);
  Ring& ring = streams_[stream].ring;
  switch (which) {
    case abi::Register::ring_base: ring.base = value; return;
    case abi::Register::completion_base: ring.completion_base = value; return;
    case abi::Register::doorbell: return ring_doorbell(stream, value);
    case abi::Register::interrupt: return set_interrupt(false);
    case abi::Register::priority:
      if (value >= abi::priorities) fail("there is no priority {}", value);
      ring.priority = value;
      return;
    case abi::Register::tasks_done:
    case abi::Register::failed_streams:
    case abi::Register::sync_address: break;
  }
  fail("register {} cannot be written", static_cast<int>(which));
}

void ControlUnit::ring_doorbell(std::uint32_t index, std::uint64_t value) {
  const Chip& chip = environment_.chip;
  Stream& stream = streams_[index];
  if (value < stream.ring.doorbell) fail("the doorbell of stream {} cannot go back", index);
  if (value - stream.ring.tasks_done > static_cast<std::uint64_t>(chip.firmware_ring_depth)) {
    fail(ErrorCode::stream_full, "the ring of stream {} is full", index);
  }
  environment_.clock.start();  // a host may ring before the simulation starts
  const bool was_idle = stream.ring.doorbell == stream.ring.tasks_done;
  stream.queued_at.insert(stream.queued_at.end(), value - stream.ring.doorbell, now());
  stream.ring.doorbell = value;
  environment_.tell(&ChipObserver::doorbell_rang, index, value);
  environment_.tell(&ChipObserver::ring_changed, index, value - stream.ring.tasks_done);
  if (was_idle && !stream.queued_at.empty()) await_doorbell(stream);
}

// A stream that is busy needs no interrupt: the firmware finds its next task once it has retired
// one.
void ControlUnit::await_doorbell(const Stream& stream) {
  doorbells_.call_at(stream.queued_at.front() + doorbell_latency_,
                     [this] { processor_.interrupt(); });
}

bool ControlUnit::has_queued_task(const Stream& stream) const {
  return stream.stage == Stage::in_ring && !stream.queued_at.empty() &&
         stream.queued_at.front() + doorbell_latency_ <= now();
}

std::uint64_t ControlUnit::arrived_doorbell(const Stream& stream) const {
  const auto on_the_way = std::ranges::upper_bound(stream.queued_at, now() - doorbell_latency_);
  return stream.ring.doorbell - (stream.queued_at.end() - on_the_way);
}

void ControlUnit::set_interrupt(bool raised) {
  if (raised) {
    owes_interrupt_ = false;
    environment_.simulation.wake_host();
  }
  if (std::exchange(interrupt_, raised) == raised) return;
  environment_.tell(&ChipObserver::interrupt_changed, raised);
  on_interrupt_change();
}

void ControlUnit::task_ended(std::uint32_t stream, Cycles work) {
  Stream& state = streams_[stream];
  state.stage = Stage::ended;
  state.record.end = now();
  state.work = work;
  processor_.interrupt();
}

std::uint64_t ControlUnit::busy_streams() const {
  return streams_where([](const Stream& it) { return it.ring.doorbell != it.ring.tasks_done; });
}

// What the firmware could do for the stream, and has not done.
std::optional<std::string> ControlUnit::neglect_of(std::uint32_t index) const {
  const Stream& stream = streams_[index];
  if (has_queued_task(stream)) return "is queued, and it has not taken it";
  if (stream.stage == Stage::ended) return "has ended, and it has not retired it";
  if (dispatcher_.could_launch(index)) return "has blocks left, and it leaves cores idle";
  if (stream.stage == Stage::taken && stream.task.kind != abi::TaskKind::kernel) {
    return "was taken, and it has not started it";
  }
  return std::nullopt;
}

bool ControlUnit::time_out() {
  if (!has_work()) return false;
  // Any firmware may hold other tasks back for a kernel that is stuck, but not that one's blocks.
  const auto deadlock = dispatcher_.deadlock();
  if (deadlock && !dispatcher_.could_launch(deadlock->first)) {
    task_failed(deadlock->first, deadlock->second);
    return true;
  }
  for (std::uint32_t index = 0; index < abi::max_streams; ++index) {
    const std::optional<std::string> neglect = neglect_of(index);
    if (!neglect) continue;
    task_failed(index,
                processor_.fault(fmt::format("stalls: task {} of stream {} {}",
                                             streams_[index].ring.tasks_done, index, *neglect)));
    return true;
  }
  if (busy_streams() == 0) {
    chip_failed(processor_.fault("retired a task, and did not interrupt the host"));
    return true;
  }
  const auto index = static_cast<std::uint32_t>(std::countr_zero(busy_streams()));
  task_failed(index, Error(ErrorCode::stream_sync_timeout,
                           fmt::format("deadlock: stream {} waits for event {}, which no task "
                                       "that can run will record",
                                       index, streams_[index].task.event)));
  return true;
}

void ControlUnit::chip_failed(const Error& error) {
  std::uint64_t blamed = busy_streams();
  if (blamed == 0) blamed = streams_where([](const Stream& it) { return it.ring.doorbell > 0; });
  task_failed(std::countr_zero(blamed) % abi::max_streams, error);
}

void ControlUnit::task_failed(std::uint32_t stream, const Error& error) {
  if (fault_) return;
  fault_ = {{streams_[stream].ring.tasks_done, error.code(), stream}, error.what()};
  environment_.tell(&ChipObserver::faulted, error);
  processor_.stop();
  wake_at(now());
}

// The hardware does this, so that no firmware can hide a fault.
void ControlUnit::on_wake() {
  stop_work();
  const abi::Completion& completion = fault_->completion;
  failed_streams_ = std::uint64_t{1} << completion.stream;
  const DeviceAddress address{streams_[completion.stream].ring.completion_base};
  const Allocation* place = environment_.memory.find(address);
  if (place != nullptr && place->holds(address, sizeof(completion))) {
    environment_.memory.write(address, &completion, sizeof(completion));
  }
  set_interrupt(true);
}

}  // namespace npusim
