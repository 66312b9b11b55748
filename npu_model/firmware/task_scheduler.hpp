// The built-in scheduler: by priority, then by fair shares of the cores, and nobody starves.
// It is written as firmware: fixed tables, no heap, no exceptions.
#pragma once

#include <array>
#include <cstdint>

#include "npu_model/firmware/driver.hpp"

namespace npusim::firmware {

class TaskScheduler {
 public:
  // How often higher priorities may pass over the task that has waited longest.
  static constexpr std::uint32_t most_passes = 8;

  explicit TaskScheduler(Registers& registers) : registers_(registers), driver_(registers) {}

  // Does all that can be done now.
  void service();

 private:
  struct Stream {
    Task task;
    bool begun = false;
    std::uint32_t priority = 0;
    std::uint32_t passes = 0;
    std::uint64_t ticket = 0;  // rises with each task that is taken
    // Cycles of cores and engines, on the scale of `last_served_`.
    std::uint64_t served = 0;
    std::uint64_t last_work = 0;
    std::uint64_t expected_work = 0;
  };

  void retire(std::uint32_t stream);
  void take(std::uint32_t stream);
  void note_idle(std::uint32_t stream);
  bool dispatch_next();
  bool yields(std::uint32_t stream);
  CoreCounts cores_for_next_kernel(std::uint32_t stream);
  bool passes_at_once(const abi::TaskDescriptor& task);
  void note_dispatch(std::uint32_t stream);
  Streams rivals_of(std::uint32_t stream, Streams among) const;
  std::uint32_t first_of(Streams among, auto rank);

  Registers& registers_;
  Driver driver_;
  std::array<Stream, abi::max_streams> streams_{};
  Streams taken_ = 0;
  Streams waiting_ = 0;  // whose tasks have something left to dispatch
  std::uint64_t tickets_ = 0;
  // For each priority, the most that a stream had been served when it began a task or fell idle.
  std::array<std::uint64_t, abi::priorities> last_served_{};
};

}  // namespace npusim::firmware
