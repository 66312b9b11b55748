// The handle to one simulated chip: the narrow driver through which the host reaches it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "npu_model/abi.hpp"
#include "npu_model/chip/chip.hpp"
#include "npu_model/device_memory.hpp"
#include "npu_model/isa/core.hpp"
#include "npu_model/replacements.hpp"
#include "npu_model/task_record.hpp"

namespace npusim {

class ChipModule;
class TraceSink;

struct DeviceOptions {
  bool timing_only = false;  // move no tensor bytes; the cycles are the same
  bool check = false;        // also look for races, missing flags and reads of unwritten memory
  std::vector<std::int64_t> rtl_cores;  // vector cores that use the Verilated units
  // Null for the built-in scheduler and HBM.
  std::shared_ptr<const Firmware> firmware = replaced_firmware();
  std::shared_ptr<const MemoryModel> memory = replaced_memory();
  bool idle_chip = false;  // L2 starts empty, and not full of other kernels' dirty lines
  bool by_line = false;    // keep the counters that `take_lines` gives
  // Gets what `check` finds short of a fault. If null, that is logged.
  void (*warn)(std::string_view) = nullptr;

  bool operator==(const DeviceOptions&) const = default;
};

// Bytes after the end of a buffer, within the same allocation.
struct SpareBytes {
  DeviceAddress begin{};
  DeviceAddress end{};
};

// Building one takes milliseconds and `reset` microseconds, so keep it between runs. Several may
// exist, and each may be used by one thread at a time; their simulations take turns. Each has
// a SystemC simulation of its own, except that of a ChipModule.
class Device {
 public:
  explicit Device(const Chip& chip, const DeviceOptions& options = {});
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const Chip& chip() const;
  const DeviceOptions& options() const;
  DeviceMemory memory();

  abi::ProgramId load_program(isa::Program program);
  void unload_program(abi::ProgramId id);

  std::uint64_t read_register(abi::Register which, std::uint32_t stream = 0) const;
  void write_register(abi::Register which, std::uint32_t stream, std::uint64_t value);

  // Cycles since the last reset. The device runs only inside the next three calls.
  Cycles now() const;
  void advance(Cycles cycles);

  // Runs until a task finishes or fails. When nothing can ever happen again, the tasks that are
  // stuck fail with a timeout code; false means that there were none, and acknowledges all.
  bool wait_for_interrupt();

  // Runs until a memory model has answered all write-backs, or has failed.
  void flush_memory();

  // After a failure: the kernel, core, block, instruction, source line and rule.
  const std::string& fault_message() const;

  // Stops all work, makes the caches cold, and zeroes the clock, registers and events. Memory and
  // programs stay. What runs next takes the same cycles as on a new device, for which a
  // MemoryModel is built anew.
  void reset();

  // The kernels and copies that finished since the last call, in that order.
  std::vector<TaskRecord> take_records();

  // What the cores and the DMA engine have stored since the last reset; a measure of progress.
  std::int64_t stored_bytes() const;

  // With `by_line`: what each line of each kernel has cost since the last call.
  std::vector<LineCounters> take_lines();

  // There is one host at a time. Its function is called as each task is retired, before any that
  // follows it starts, and may use `memory` and `take_records`. An Error from it is the task's
  // fault.
  void connect_host(std::function<void(std::uint32_t stream)> on_task_end);
  // A ChipModule would run on, so its unfinished tasks are dropped.
  void disconnect_host() noexcept;

  // Leaves L2 as if these bytes had just been written, first to last. Takes no simulated time.
  void warm_l2(DeviceAddress address, std::int64_t bytes);
  // Until the next reset, each block finds its code in the instruction cache, as far as it fits.
  void keep_code_warm();

  // These five tell `check` what the host means, and do nothing without it. That a task happens to
  // have finished orders nothing: what the host does next follows it only once it is acknowledged.
  void acknowledge(std::uint32_t stream, std::uint64_t tasks_done);
  void acknowledge_all();  // when no task is left
  // The idle ring passes to a new stream, whose tasks do not follow those before.
  void renew_stream(std::uint32_t stream);
  // No task uses these bytes any more, and they pass to a new owner.
  void recycle(DeviceAddress address, std::int64_t bytes);
  // It is a fault if the next task of the stream writes these bytes.
  void guard(std::uint32_t stream, const SpareBytes& spare);

  // With `check`: the kernel, core, instruction and source line that last wrote this byte.
  std::optional<std::string> last_writer(DeviceAddress address) const;

  // Events go to the sink until a null one replaces it.
  void attach(TraceSink* sink);

 private:
  friend class ChipModule;
  struct State;
  explicit Device(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace npusim
