// What streams, events and the host's synchronisation put in order, whatever the timing.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>

#include "npu_model/abi.hpp"
#include "npu_model/check/vector_clock.hpp"

namespace npusim::check {

class TaskOrder {
 public:
  TaskOrder();

  Timestamp host_stamp() const;
  bool all_finished() const { return unfinished_ == 0; }
  bool all_acknowledged() const;
  void submitted(std::uint32_t stream, std::uint64_t tasks_written);
  // As the calls of these names on Device.
  void acknowledge(std::uint32_t stream, std::uint64_t tasks);
  void acknowledge_all();
  void renew_stream(std::uint32_t stream);

  // A stream runs one task at a time, and the calls below are about that one.
  void started(std::uint32_t stream);
  const TaskId& id(std::uint32_t stream) const { return streams_[stream].last; }
  const SharedClock& before(std::uint32_t stream) const { return streams_[stream].before; }
  // All that follows the task learns it too.
  void learn(std::uint32_t stream, const VectorClock& news) { streams_[stream].after.add(news); }
  void pass_event(std::uint32_t stream, const abi::TaskDescriptor& task);
  void finished(std::uint32_t stream);

 private:
  struct Submission {
    std::uint64_t tasks_written = 0;
    VectorClock of_host;
  };
  struct Finished {
    TaskId id;
    VectorClock after;
  };
  struct Stream {
    TaskId last;
    SharedClock before;
    VectorClock after;
    std::deque<Submission> submissions;
    std::map<std::uint64_t, Finished> unacknowledged;  // by number
  };

  std::uint32_t timelines_ = TaskId::host_timeline;
  std::uint64_t doorbells_ = 0;
  std::uint64_t unfinished_ = 0;
  VectorClock host_;
  std::array<Stream, abi::max_streams> streams_;
  std::map<std::uint32_t, std::map<std::uint32_t, VectorClock>> events_;  // by number, then value
};

}  // namespace npusim::check
