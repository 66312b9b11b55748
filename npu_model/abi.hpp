// What the host and the firmware agree on: registers, task descriptors and completions.
#pragma once

#include <array>
#include <cstdint>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/units.hpp"

namespace npusim::abi {

inline constexpr std::uint32_t max_streams = 32;
inline constexpr std::uint32_t max_events = 1024;
inline constexpr std::uint32_t max_blocks = 65535;

// Device memory spans Chip::memory_bytes() from here; lower addresses are never valid.
inline constexpr DeviceAddress memory_base{std::uint64_t{1} << 40};

// Registers that the host reads and writes. Each but the last two exists once for each stream.
enum class Register : std::uint8_t {
  ring_base,        // where the stream's ring of Chip::firmware_ring_depth descriptors lies
  doorbell,         // how many tasks the host has written; task n lies at n modulo the depth
  tasks_done,       // how many have finished
  completion_base,  // where the firmware writes one Completion, should a task of the stream fail
  failed_streams,   // a bit for each stream with a Completion; any failure halts every stream
  sync_address,     // the hardware-sync address, for argument buffers
};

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

// The arguments of a cpu_copy: the AI CPU converts each element of one view into another.
struct CpuCopy {
  struct Axis {
    std::int64_t size = 1;
    std::int64_t src_stride_bytes = 0;
    std::int64_t dst_stride_bytes = 0;
  };
  std::array<char, 32> name{};  // of the operator, padded with zeros
  DeviceAddress dst{};          // these two are of the elements at index 0
  DeviceAddress src{};
  DeviceAddress overflow_flag{};  // gets a uint32 1 if a value does not fit, unless it is 0
  DType to = DType::uint8;
  DType from = DType::uint8;
  CastMode mode;
  std::uint16_t rank = 0;
  std::array<Axis, max_rank> axes{};  // innermost first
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
  DeviceAddress arguments{};
  // For batched_copy, `src` and `bytes` give the list of items.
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
