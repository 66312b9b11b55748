// Instructions of the scalar unit, and those that order the pipes.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "base/dtype.hpp"
#include "base/units.hpp"
#include "npu_model/isa/pipes.hpp"
#include "npu_model/isa/vector_instructions.hpp"

namespace npusim::isa {

// Address arithmetic, loop control and set-up that the kernel accounts for.
struct ScalarWork {
  static Opcode opcode() { return {"ScalarWork", Pipe::scalar}; }
  Cycles cycles = 0;
};

// A scalar loop that moves `count` elements within the unified buffer, at any byte address.
// Slow, but it can make any layout on any chip.
struct ScalarMove {
  static Opcode opcode() { return {"ScalarMove", Pipe::scalar}; }
  LocalAddress dst = 0;
  LocalAddress src = 0;
  std::uint32_t count = 1;
  std::int32_t dst_pitch_bytes = 0;
  std::int32_t src_pitch_bytes = 0;
  std::uint8_t element_bytes = 1;  // 1, 2, 4 or 8
};

// A `cached` access to device memory works on the core's own copy of a line of this size, which
// nothing keeps up to date. What it writes reaches memory with the whole line, when that has to
// make way or at a CleanCache. No line may be left dirty.
inline constexpr std::uint64_t cache_line_bytes = 64;

// The scalar unit writes the low `bytes` (1, 2, 4 or 8) of `bits` to device memory or to UB.
struct ScalarWrite {
  static Opcode opcode() { return {"ScalarWrite", Pipe::scalar}; }
  Space space = Space::ub;
  std::uint64_t address = 0;
  std::uint64_t bits = 0;
  std::uint8_t bytes = 4;
  bool cached = false;
};

// The scalar unit reads device memory or UB. Kernels issue it through Core::read.
struct ScalarRead {
  static Opcode opcode() { return {"ScalarRead", Pipe::scalar}; }
  Space space = Space::gm;
  std::uint64_t address = 0;
  std::uint32_t bytes = 0;
  bool cached = false;  // within one line
  // It is in flight together with the read before it, so only memory's delay is waited for again.
  bool overlaps = false;
};

// Writes back and drops the line that holds the address, or else all lines, and waits for that.
struct CleanCache {
  static Opcode opcode() { return {"CleanCache", Pipe::scalar}; }
  std::optional<DeviceAddress> address;
};

enum class Status : std::uint8_t {
  overflow,  // of a Cast; reading clears it
  kept,      // how many elements the last GatherMask kept
  clock,     // in cycles
};

// The scalar unit reads a register of the core, through Core::read_status.
struct ReadStatus {
  static Opcode opcode() { return {"ReadStatus", Pipe::scalar}; }
  Status which = Status::overflow;
};

// Until it is set to nothing, later stores add elements of this type to memory.
struct SetAtomicAdd {
  static Opcode opcode() { return {"SetAtomicAdd", Pipe::scalar}; }
  std::optional<DType> dtype;
  Arithmetic operation = Arithmetic::add;  // or they keep the maximum, or the minimum
};

struct Flag {
  Pipe from = Pipe::scalar;
  Pipe to = Pipe::scalar;
  std::uint8_t id = 0;
};

// Sets the flag once the earlier instructions of `flag.from` have finished.
struct SetFlag {
  Opcode opcode() const { return {"SetFlag", flag.from}; }
  Flag flag;
  // If the flag is still set, this waits until it is cleared. Otherwise that is a fault.
  bool patient = false;
};

// Holds `flag.to` until the flag is set, then clears it.
struct WaitFlag {
  Opcode opcode() const { return {"WaitFlag", flag.to}; }
  Flag flag;
};

// Earlier instructions of the pipe finish before later ones start. With no pipe, issue stops
// until all pipes have drained.
struct Barrier {
  Opcode opcode() const { return {"Barrier", pipe.value_or(Pipe::scalar)}; }
  std::optional<Pipe> pipe;
};

enum class SyncMode : std::uint8_t {
  all_of_a_kind = 0,     // all the task's cube cores, or all its vector cores
  vector_pair = 1,       // the two vector cores of a group
  cube_and_vectors = 2,  // a cube core releases its vector cores; they release it together
};
inline constexpr std::size_t cross_core_flag_ids = 16;

// Once the earlier instructions of `pipe` (not the scalar one) have finished, tells the sync unit
// at `unit`. When all who take part have done so, each receiver's counter `id` gains 1.
struct CrossCoreSet {
  Opcode opcode() const { return {"CrossCoreSet", pipe}; }
  DeviceAddress unit{};
  SyncMode mode = SyncMode::all_of_a_kind;
  Pipe pipe = Pipe::mte3;
  std::uint8_t id = 0;
};

// Stops all issue until the core's counter `id` is above 0, then takes 1 from it.
struct CrossCoreWait {
  static Opcode opcode() { return {"CrossCoreWait", Pipe::scalar}; }
  std::uint8_t id = 0;
};

// The scalar unit reads `count` uint32 slots of device memory, past its cache, until none is 0.
struct PollSlots {
  static Opcode opcode() { return {"PollSlots", Pipe::scalar}; }
  DeviceAddress first{};
  std::int64_t count = 1;
  std::int64_t pitch_bytes = block_bytes;
};

using ScalarInstruction = std::variant<ScalarWork, ScalarMove, ScalarWrite, ScalarRead, CleanCache,
                                       ReadStatus, SetAtomicAdd, CrossCoreWait, PollSlots>;
// These name the pipe that they run on.
using SyncInstruction = std::variant<SetFlag, WaitFlag, Barrier, CrossCoreSet>;

}  // namespace npusim::isa
