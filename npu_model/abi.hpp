// What the host and the firmware agree on: registers, task descriptors and completions. It needs no
// library, so that firmware can include it.
#pragma once

#include <cstdint>

#include "base/device_address.hpp"
#include "base/error_code.hpp"

namespace npusim::abi {

inline constexpr std::uint32_t max_streams = 32;
inline constexpr std::uint32_t max_events = 1024;
inline constexpr std::uint32_t max_blocks = 65535;

// Device memory spans Chip::memory_bytes() from here; lower addresses are never valid.
inline constexpr DeviceAddress memory_base{std::uint64_t{1} << 40};

// As in AscendCL: 0 is the highest, and the default.
inline constexpr std::uint32_t priorities = 8;

// The host's registers, of 64 bits each. Those up to `priority` exist once for each stream.
enum class Register : std::uint8_t {
  ring_base,        // where the stream's ring of Chip::firmware_ring_depth descriptors lies
  doorbell,         // how many tasks the host has written; task n lies at n modulo the depth
  tasks_done,       // how many have finished; read-only
  completion_base,  // where the chip writes one Completion, should a task of the stream fail
  priority,
  failed_streams,  // a bit for each stream with a Completion; read-only. Any failure halts them all
  sync_address,    // the hardware-sync address, for argument buffers; read-only
  interrupt,       // 1 while it is raised; any write lowers it
};

// Where a register lies on the chip's target socket.
inline constexpr std::uint64_t register_bytes = 8;
inline constexpr std::uint64_t stream_register_bytes = 0x100;
constexpr std::uint64_t register_address(Register which, std::uint32_t stream = 0) {
  return stream * stream_register_bytes + static_cast<std::uint64_t>(which) * register_bytes;
}

// A loaded program; 0 is none.
enum class ProgramId : std::uint32_t {};

enum class TaskKind : std::uint8_t {
  kernel,
  copy,
  batched_copy,
  record_event,
  wait_event,
  cpu_copy
};

constexpr bool is_event(TaskKind kind) {
  return kind == TaskKind::record_event || kind == TaskKind::wait_event;
}

// One item of a batched copy, in a list in memory. Mapped host memory has device addresses too.
struct CopyItem {
  DeviceAddress dst{};
  DeviceAddress src{};
  std::uint64_t bytes = 0;
};

struct TaskDescriptor {
  TaskKind kind = TaskKind::kernel;
  // Kernels with both programs are mixed: each block takes a cube core and this many (1 or 2)
  // vector cores of its group.
  std::uint8_t vector_ratio = 0;
  // record_event raises this event's value to `event_value`, and writes the cycle at which it did
  // so to `copy.dst`, unless that is 0. wait_event holds its stream until the value is reached.
  std::uint16_t event = 0;
  std::uint32_t event_value = 0;
  std::uint32_t blocks = 0;
  ProgramId vector_program{};
  ProgramId cube_program{};
  std::uint32_t constant_bytes = 0;
  DeviceAddress arguments{};  // for cpu_copy, a CpuCopy
  // For batched_copy, `src` and `bytes` give the list of items, which all go the same way.
  CopyItem copy;
  // A kernel has these `constant_bytes` compiled in, so its scalar unit reads them in no time.
  DeviceAddress constants{};
};
static_assert(sizeof(TaskDescriptor) == 64);

// Only failures post a completion; `tasks_done` tells of success.
struct Completion {
  std::uint64_t task = 0;  // its number in the stream
  ErrorCode code = ErrorCode::success;
  std::uint32_t stream = 0;
};

}  // namespace npusim::abi
