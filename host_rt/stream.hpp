// Streams run their tasks in order and overlap each other; events order them and measure time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "host_rt/storage.hpp"

namespace npusim {

namespace host {
class Context;
struct Marker;
struct StreamState;
}  // namespace host

// A point in a stream, from Stream::record.
class Event {
 public:
  bool reached() const;
  void synchronize() const;
  // The cycle at which the stream got there. Throws until it has.
  Cycles time() const;
  double us_since(const Event& earlier) const;

 private:
  friend class Stream;
  explicit Event(std::shared_ptr<const host::Marker> marker) : marker_(std::move(marker)) {}
  std::shared_ptr<const host::Marker> marker_;
};

// All of `src` goes to the start of `dst`; Storage::slice picks a part.
struct Transfer {
  Storage dst;
  Storage src;
};

// A handle, from a Runtime. Queuing a task costs host time, and waits while the ring is full.
// Once a task has failed on the device, queuing and waiting throw its error until Runtime::reset.
class Stream {
 public:
  explicit Stream(std::shared_ptr<host::StreamState> state) : state_(std::move(state)) {}

  std::uint32_t index() const;

  // Queues a DMA copy to, from or within the device.
  void copy(const Storage& dst, const Storage& src) const;
  // Queues up to 4096 uploads, or downloads, as one task. Throws not_supported on chips that
  // cannot.
  void copy_batch(std::span<const Transfer> transfers) const;

  Event record() const;
  // Holds the tasks queued after this call until the event is reached.
  void wait(const Event& event) const;

  // Calls the function as the firmware retires the last task queued so far, and before any later
  // one starts; at once if there are none. It takes no simulated time, and may not queue or wait.
  // A reset drops it.
  void then(std::function<void()> call) const;

  // Since the last reset, events included. A task's number is this count when it is queued.
  std::uint64_t queued_tasks() const;

  // Whether every task has finished. Takes no time.
  bool idle() const;
  void synchronize() const;

  // Kernels whose blocks must all be resident are tiled for this many cores, so that streams can
  // share the chip without deadlock.
  void limit_cores(std::int64_t cores) const;

  host::StreamState& state() const { return *state_; }

 private:
  std::shared_ptr<host::StreamState> state_;
};

}  // namespace npusim
