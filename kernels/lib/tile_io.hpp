// The one tile load and the one tile store: any box of bytes, within each chip's DMA limits.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"
#include "kernels/lib/box.hpp"
#include "npu_model/chip/chip.hpp"
#include "npu_model/isa/core.hpp"

namespace npusim::kernels {

// Where stores without unaligned moves put blocks together.
inline constexpr std::int64_t staging_bytes = 2048;

// In a buffer of this size, every burst, gap and stride is within the limits of the instructions.
inline constexpr std::int64_t max_move_bytes = isa::max_aligned_blocks * isa::block_bytes;

// An N-dimensional load steps forwards by less than this.
inline constexpr std::int64_t max_nd_stride = std::int64_t{1} << 40;

// What a kernel's scalar unit spends, beyond issuing.
struct ScalarCosts {
  std::int32_t setup_cycles = 0;        // once a block
  std::int32_t tile_cycles = 0;         // finding a tile
  std::int32_t instruction_cycles = 0;  // the operands of one instruction in a loop
};

// The chip's loop costs, and a kernel's own set-up as a count of scalar operations. Those work on
// the tiling, so a graph's compiler has done them already.
inline ScalarCosts scalar_costs(const TilingRequest& request,
                                const UncertainCount& setup_operations = 0) {
  const Chip& chip = request.chip;
  const std::int64_t operations = request.mode == LaunchMode::graph ? 0 : setup_operations.on(chip);
  return {.setup_cycles = static_cast<std::int32_t>(operations * chip.scalar_issue_cycles),
          .tile_cycles = static_cast<std::int32_t>(chip.scalar_tile_cycles),
          .instruction_cycles = static_cast<std::int32_t>(chip.scalar_operand_cycles)};
}

// Travels in tiling data, since a device program cannot see the chip.
struct MoveRules {
  ScalarCosts scalar;
  // Kernels keep to the buffer below this. Staging lies above it.
  isa::LocalAddress ub_end = 0;
  std::uint8_t element_bytes = 1;  // every address and length is a multiple; at most 8
  std::uint8_t max_dims = 2;
  bool unaligned = true;
  // Bits, since a kernel pays for each word of its tiling.
  std::uint8_t has_gather : 1 = 1;
  std::uint8_t gathers_bytes : 1 = 0;
  std::uint8_t has_loops : 1 = 0;
  std::uint8_t spare : 5 = 0;
};

MoveRules move_rules(const Chip& chip, std::int64_t element_bytes, const ScalarCosts& scalar);

// Tile I/O signals with this flag id; those below it are the caller's.
inline constexpr int tile_io_flag = 3;

// Which bursts a kernel puts into one move.
enum class Batching : std::uint8_t {
  any,           // whichever the chip allows
  whole_blocks,  // only those that lie whole blocks apart
  none,
  by_nddma,  // as `any`, but loads go to the N-dimensional engine even where others would be
             // quicker
};

// A core, with the rules that its moves follow.
struct TileCore {
  isa::Core& core;
  const MoveRules& rules;
  isa::Core::Where where = isa::Core::Where::current();  // the line that reports and traces name
  Batching batching = Batching::any;

  // Issues from a loop, whose scalar work it pays for too.
  void issue(const isa::Instruction& instruction,
             isa::Core::Where line = isa::Core::Where::current()) const {
    core.issue_after_work(instruction, rules.scalar.instruction_cycles, line);
  }
  // Holds `to` until `from` has finished what it was given so far.
  void hand_over(isa::Pipe from, isa::Pipe to) const;
};

// What follows a burst in its last block of the buffer.
enum class BurstEnd : std::uint8_t {
  garbage,
  zeros,
  unread,  // garbage too, but a burst of a block or more reads nothing past its end
};

// In the buffer each burst starts on a block and owns its last block. Only chips with
// N-dimensional loads can pack bursts closer, along as many loops as one load walks; with looped
// loads, end to end along one.
// Without unaligned moves, up to 31 bytes past each burst are read too.
void load_tile(TileCore io, DeviceAddress src, isa::LocalAddress dst, Box box,
               BurstEnd end = BurstEnd::garbage,
               isa::Core::Where where = isa::Core::Where::current());

// In the buffer each burst starts on a block. No byte outside the bursts changes. Without unaligned
// moves, a burst under 32 bytes is patched into the bytes that follow it, which are read and
// written back, so no other core may write near it.
void store_tile(TileCore io, isa::LocalAddress src, DeviceAddress dst, Box box,
                isa::Core::Where where = isa::Core::Where::current());

// Moves a box within the buffer, at any byte address, a word at a time on the scalar unit.
void scalar_copy(isa::Core& core, std::int64_t src, std::int64_t dst, Box box);

// How many instructions carry a merged box, for estimates.
std::int64_t load_instructions(const MoveRules& rules, const Box& box,
                               Batching batching = Batching::any);
std::int64_t store_instructions(const MoveRules& rules, const Box& box);

}  // namespace npusim::kernels
