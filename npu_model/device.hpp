// The handle to one simulated chip: the narrow driver through which the host reaches it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "npu_model/abi.hpp"
#include "npu_model/chip/chip.hpp"
#include "npu_model/device_memory.hpp"
#include "npu_model/isa/core.hpp"
#include "npu_model/task_record.hpp"

namespace npusim {

class TraceSink;

struct DeviceOptions {
  bool timing_only = false;  // move no tensor bytes; the cycles are the same
  bool check = false;        // also look for races, missing flags and reads of unwritten memory
  std::vector<std::int64_t> rtl_cores;  // vector cores that use the Verilated blocks

  bool operator==(const DeviceOptions&) const = default;
};

// Building one takes milliseconds and `reset` microseconds, so keep it between runs. Several may
// exist, and each may be used by one thread at a time; their simulations take turns.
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

  // Cycles since the last reset. The device runs only inside the next two calls.
  Cycles now() const;
  void advance(Cycles cycles);

  // Runs until a task finishes or fails. When nothing can ever happen again, the tasks that are
  // stuck fail with a timeout code; false means that there were none.
  bool wait_for_interrupt();

  // After a failure: the kernel, core, block, instruction, source line and rule.
  const std::string& fault_message() const;

  // Stops all work, empties L2, and zeroes the clock, registers and events. Memory and programs
  // stay. What runs next takes the same cycles as on a new device.
  void reset();

  // The kernels and copies that finished since the last call, in that order.
  std::vector<TaskRecord> take_records();

  // Leaves L2 as if these bytes had just been written, first to last. Takes no simulated time.
  void warm_l2(DeviceAddress address, std::int64_t bytes);

  // With `check`: the kernel, core, instruction and source line that last wrote this byte.
  std::optional<std::string> last_writer(DeviceAddress address) const;

  // Events go to the sink until a null one replaces it.
  void attach(TraceSink* sink);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace npusim
