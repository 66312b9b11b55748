// The task scheduler, written as firmware: fixed tables, no heap, no exceptions.
#pragma once

#include <array>
#include <cstdint>

#include "npu_model/abi.hpp"
#include "npu_model/firmware/registers.hpp"

namespace npusim::firmware {

class TaskScheduler {
 public:
  static constexpr std::uint32_t max_cores = 2048;

  explicit TaskScheduler(Registers& registers) noexcept;

  // Does all that can be done now. The hardware calls it whenever something has happened.
  void service() noexcept;

 private:
  struct Stream {
    bool active = false;
    abi::TaskDescriptor task;
    // Blocks dispatched, or items copied; and the cores or copies that are still at work.
    std::uint64_t begun = 0;
    std::uint32_t at_work = 0;
  };

  void collect_finished() noexcept;
  bool step(std::uint32_t stream) noexcept;
  void begin_task(std::uint32_t stream) noexcept;
  bool step_kernel(std::uint32_t stream) noexcept;
  void dispatch_mixed(std::uint32_t stream) noexcept;
  void launch(std::uint32_t core, std::uint32_t stream, std::uint64_t block) noexcept;
  bool step_copy(std::uint32_t stream) noexcept;
  bool step_cpu_copy(std::uint32_t stream) noexcept;
  void record_event(const abi::TaskDescriptor& task) noexcept;
  bool halt_on_fault() noexcept;
  template <class T>
  T load(std::uint64_t address) noexcept;

  Registers* registers_;
  std::uint32_t vector_cores_;
  std::uint32_t cube_cores_;
  bool halted_ = false;
  std::array<Stream, abi::max_streams> streams_{};
  std::array<std::uint8_t, max_cores> owners_{};  // the stream plus 1, or 0 for a free core
  std::array<std::uint32_t, abi::max_events> events_{};
};

}  // namespace npusim::firmware
