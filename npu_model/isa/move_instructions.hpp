// Instructions that move bytes between device memory and a core's buffers.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>

#include "base/units.hpp"
#include "npu_model/isa/cube_instructions.hpp"
#include "npu_model/isa/thread_instructions.hpp"

namespace npusim::isa {

inline constexpr std::int64_t max_bursts = 4095;
inline constexpr std::int64_t max_single_bursts = 16;
inline constexpr std::int64_t max_aligned_blocks = 65535;  // a burst, or a gap
inline constexpr std::int64_t max_unaligned_burst_bytes = 2097151;
inline constexpr std::int64_t max_unaligned_gap = 0xffffffff;
inline constexpr std::size_t max_nd_dims = 5;
inline constexpr std::size_t max_looped_dims = 4;  // a burst, its count and two loops

// `count` runs of `bytes`. A gap runs from one burst's end to the next one's start, and is never
// negative. In the buffer each burst starts on a block and takes whole blocks.
struct Bursts {
  std::int64_t count = 1;
  std::int64_t bytes = 0;
  std::int64_t gm_gap_bytes = 0;
  std::int64_t local_gap_blocks = 0;
  // The device address and `bytes` are multiples of this: 1, 2, 4 or 8.
  std::uint8_t element_bytes = 1;
  // False is DataCopy, whose bursts and gaps are whole blocks. True is DataCopyPad, which takes
  // any length and needs the chip's dma.unaligned.
  bool unaligned = false;
  // Stands for a loop that issues each burst as a move of its own, and pays what that loop does.
  // For short bursts, the time is the loop's within a few percent, and simulates much faster.
  bool singly = false;
  bool bypasses_l2 = false;  // it uses lines that L2 holds, and brings none in

  std::int64_t gm_pitch_bytes() const { return bytes + gm_gap_bytes; }
};

// Bytes around each burst of an unaligned Load, at most a block on each side. With padding, they
// and the rest of the last block hold `value`; without, that rest repeats the first element.
struct Padding {
  std::uint8_t left_bytes = 0;
  std::uint8_t right_bytes = 0;
  std::uint32_t value = 0;  // must be 0 for 8-byte elements
};

// MTE2: device memory to UB, or to L1 on a cube core.
struct Load {
  static Opcode opcode() { return {"Load", Pipe::mte2}; }
  LocalAddress dst = 0;
  DeviceAddress src{};
  Bursts bursts;
  std::optional<Padding> padding;
  // What the kernel asked for beyond its one burst. The checker objects to an earlier tile's bytes
  // there.
  std::uint8_t dropped_bytes = 0;

  // What one burst takes in the buffer, without the gap.
  std::int64_t local_burst_bytes() const {
    return round_up(bursts.bytes + (padding ? padding->left_bytes + padding->right_bytes : 0),
                    block_bytes);
  }
  std::int64_t local_pitch_bytes() const {
    return local_burst_bytes() + bursts.local_gap_blocks * block_bytes;
  }
};

// MTE2, on chips whose dma.max_dims exceeds 2: walks up to that many axes, innermost first.
// Strides count elements and are not negative; only `dst` itself must start a block. Each run
// that is dense on both sides is one burst, and neighbouring bursts in one L2 line share a request.
struct LoadNd {
  Opcode opcode() const { return {looped ? "LoadLoops" : "LoadNd", Pipe::mte2}; }
  struct Axis {
    std::int64_t src_stride = 0;   // below 2^40
    std::uint32_t dst_stride = 0;  // below 2^20
    std::uint32_t size = 1;        // below 2^20
  };
  LocalAddress dst = 0;
  DeviceAddress src{};
  std::uint8_t element_bytes = 1;  // 1, 2, 4 or 8
  std::uint8_t rank = 1;
  std::array<Axis, max_nd_dims> axes{};
  // It is a plain load instead, on chips with dma.has_loops, and costs what one does. Its first
  // axis is the burst. The second may pack bursts end to end; otherwise they start on blocks.
  bool looped = false;
};

// MTE3: UB, or L1 on a cube core, to device memory. It writes exactly `bursts.bytes` a burst.
struct Store {
  static Opcode opcode() { return {"Store", Pipe::mte3}; }
  DeviceAddress dst{};
  LocalAddress src = 0;
  Bursts bursts;
  // It may store bytes that were never written, as a rounded-up tail does. The checker then
  // objects only when the scalar unit or the host reads them.
  bool spills = false;
  // What the kernel asked for beyond its one burst. The checker objects if the host finds it
  // unwritten.
  std::uint8_t dropped_bytes = 0;

  std::int64_t local_pitch_bytes() const {
    return round_up(bursts.bytes, block_bytes) + bursts.local_gap_blocks * block_bytes;
  }
};

using MoveInstruction = std::variant<Load, LoadNd, Store, LoadMatrix, StoreMatrix, ThreadCopy>;

}  // namespace npusim::isa
