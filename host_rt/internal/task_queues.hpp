// The host's end of the task rings: it writes descriptors, rings doorbells and waits.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "host_rt/internal/host_clock.hpp"
#include "host_rt/runtime.hpp"

namespace npusim::host {

struct Task {
  abi::TaskDescriptor descriptor;
  LaunchInfo info;
  std::vector<Storage> uses;  // kept alive until the host has seen the task finish
  std::vector<SpareBytes> spare_bytes;
};

class TaskQueues {
 public:
  // The rings and their completions lie in `memory_bytes(chip)` from `base` on.
  TaskQueues(Device& device, HostClock& clock, DeviceAddress base);
  ~TaskQueues();
  TaskQueues(const TaskQueues&) = delete;
  TaskQueues& operator=(const TaskQueues&) = delete;
  static std::int64_t memory_bytes(const Chip& chip);

  // The idle ring passes to a new stream.
  void renew(std::uint32_t stream, std::uint64_t priority);
  void submit(std::uint32_t stream, Task task);
  std::uint64_t queued(std::uint32_t stream) const { return rings_.at(stream).queued; }
  std::uint64_t done(std::uint32_t stream) const;

  // As Stream::then.
  void then(std::uint32_t stream, std::function<void()> call);

  // Returns once the host has seen the stream's first `tasks` finish; by default, all its tasks.
  void synchronize(std::uint32_t stream, std::optional<std::uint64_t> tasks = {});
  void synchronize_all();
  // The program has been told that they have finished.
  void acknowledge(std::uint32_t stream, std::optional<std::uint64_t> tasks = {});
  // Waits until some task lets go of what it uses. False when none is left.
  bool retire_one();

  std::vector<Launch> take_launches();

  // After the device's own reset.
  void reset();

 private:
  struct Ring {
    bool mapped = false;
    std::uint64_t priority = 0;
    std::uint64_t queued = 0;
    std::uint64_t inherited = 0;  // of those, the tasks of streams that had the ring before
    std::deque<std::vector<Storage>> uses;  // of the last tasks: those not yet seen to finish
    std::uint64_t ended = 0;
    std::deque<std::pair<std::uint64_t, std::function<void()>>> calls;  // due when so many ended
  };

  DeviceAddress ring_address(std::uint32_t stream) const;
  DeviceAddress completion_address(std::uint32_t stream) const;
  void open(std::uint32_t stream);
  void task_ended(std::uint32_t stream);
  void throw_if_failed();
  void wait_until(const std::function<bool()>& condition);
  void see_result(const std::function<bool()>& condition);
  std::size_t retire();
  bool has_unseen_tasks() const;

  Device& device_;
  HostClock& clock_;
  DeviceAddress base_;
  std::array<Ring, abi::max_streams> rings_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, LaunchInfo> infos_;
};

}  // namespace npusim::host
