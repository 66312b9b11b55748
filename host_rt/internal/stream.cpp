#include "host_rt/stream.hpp"

#include <algorithm>

#include "host_rt/internal/allocation.hpp"
#include "host_rt/internal/copies.hpp"

namespace npusim {

// Each stream raises the hardware event of its own index, to the number of its tasks so far.
struct host::Marker {
  std::shared_ptr<Context> context;
  std::uint32_t stream = 0;
  std::uint64_t tasks = 0;   // up to and including the record
  std::uint64_t resets = 0;  // of the context, when it was recorded
  Storage time;              // which the firmware writes
};

namespace {

constexpr Cycles not_reached = -1;

Cycles recorded_time(const host::Marker& marker) {
  Cycles time = 0;
  marker.time.read(0, std::as_writable_bytes(std::span(&time, 1)));
  return time;
}

// An event from before a reset was either reached then, or never will be.
bool was_reached_before_reset(const host::Marker& marker) {
  if (marker.resets == marker.context->resets) return false;
  if (recorded_time(marker) == not_reached) fail("a reset dropped the event before it was reached");
  return true;
}

bool is_borrowed(const Storage& storage) {
  return storage && storage.allocation()->kind == host::AllocationKind::borrowed_host;
}

bool uses_borrowed_memory(const Transfer& transfer) {
  return is_borrowed(transfer.dst) || is_borrowed(transfer.src);
}

void submit_copy(const Stream& stream, std::optional<host::Task> task, bool must_wait) {
  if (!task) return;
  stream.state().context->queues.submit(stream.index(), std::move(*task));
  if (must_wait) stream.synchronize();
}

}  // namespace

bool Event::reached() const {
  if (recorded_time(*marker_) == not_reached) return false;
  if (!was_reached_before_reset(*marker_)) {
    marker_->context->queues.acknowledge(marker_->stream, marker_->tasks);
  }
  return true;
}

void Event::synchronize() const {
  if (was_reached_before_reset(*marker_)) return;
  marker_->context->queues.synchronize(marker_->stream, marker_->tasks);
}

Cycles Event::time() const {
  if (!reached()) fail("the event has not been reached; synchronize with it first");
  return recorded_time(*marker_);
}

double Event::us_since(const Event& earlier) const {
  if (earlier.marker_->context != marker_->context || earlier.marker_->resets != marker_->resets) {
    fail("the events share no clock: they have different Runtimes, or a reset between them");
  }
  return marker_->context->chip().to_us(time() - earlier.time());
}

std::uint32_t Stream::index() const { return state_->index; }

void Stream::copy(const Storage& dst, const Storage& src) const {
  const Transfer transfer{dst, src};
  std::optional<host::Task> task = host::copy_task(*state_->context, transfer);
  if (task && dst.placement() == Placement::host && src.placement() == Placement::host) {
    fail(ErrorCode::not_supported, "a copy within the host cannot be queued; use Runtime::copy");
  }
  submit_copy(*this, std::move(task), uses_borrowed_memory(transfer));
}

void Stream::copy_batch(std::span<const Transfer> transfers) const {
  submit_copy(*this, host::batch_task(*state_->context, transfers),
              std::ranges::any_of(transfers, uses_borrowed_memory));
}

Event Stream::record() const {
  host::Context& context = *state_->context;
  const auto marker = std::make_shared<const host::Marker>(
      host::Marker{state_->context, index(), context.queues.queued(index()) + 1, context.resets,
                   context.allocate_control(std::as_bytes(std::span(&not_reached, 1)))});
  const abi::TaskDescriptor descriptor{.kind = abi::TaskKind::record_event,
                                       .event = static_cast<std::uint16_t>(index()),
                                       .event_value = static_cast<std::uint32_t>(marker->tasks),
                                       .copy = {.dst = marker->time.address()}};
  context.queues.submit(index(), {descriptor, {.name = "RecordEvent"}, {marker->time}});
  return Event(marker);
}

void Stream::wait(const Event& event) const {
  const host::Marker& marker = *event.marker_;
  if (marker.context != state_->context) fail("the event belongs to another Runtime");
  if (was_reached_before_reset(marker)) return;
  const abi::TaskDescriptor descriptor{.kind = abi::TaskKind::wait_event,
                                       .event = static_cast<std::uint16_t>(marker.stream),
                                       .event_value = static_cast<std::uint32_t>(marker.tasks)};
  state_->context->queues.submit(index(), {descriptor, {.name = "WaitEvent"}});
}

void Stream::then(std::function<void()> call) const {
  state_->context->queues.then(index(), std::move(call));
}

std::uint64_t Stream::queued_tasks() const { return state_->context->queues.queued(index()); }

bool Stream::idle() const {
  host::TaskQueues& queues = state_->context->queues;
  if (queues.done(index()) != queues.queued(index())) return false;
  queues.acknowledge(index());
  return true;
}

void Stream::synchronize() const { state_->context->queues.synchronize(index()); }

void Stream::limit_cores(std::int64_t cores) const {
  if (cores < 1) fail("a stream needs at least one core, and was given {}", cores);
  state_->context->streams.at(index()).core_limit = cores;
}

}  // namespace npusim
