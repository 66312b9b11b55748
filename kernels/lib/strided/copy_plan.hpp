// The plain struct that passes from the tiling of a strided copy to its device program.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/lib/split.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

// How a tile gets from the order of the source to that of the destination. The values are the
// tiling keys.
enum class Strategy : std::uint8_t {
  rows = 1,    // stored as it was loaded
  blocks,      // rows of whole blocks are reordered in the buffer
  transpose,   // 16x16 transposes
  fill,        // each element fills a block, and the block fills a row
  gather,      // through a table of offsets
  interleave,  // 16 tiles are transposed, so that elements become blocks, reordered and put back
  nd_load,     // an N-dimensional load writes the destination's order
  scalar,      // element by element on the scalar unit
  patch,       // as interleave, into a copy of the destination's span that goes back whole
  threads,     // no tiles: each thread takes an element from device memory to device memory
};
inline constexpr std::array all_strategies{
    Strategy::rows,   Strategy::blocks,     Strategy::transpose, Strategy::fill,
    Strategy::gather, Strategy::interleave, Strategy::nd_load,   Strategy::scalar,
    Strategy::patch,  Strategy::threads};

constexpr bool reorders_in_buffer(Strategy strategy) {
  return strategy != Strategy::rows && strategy != Strategy::nd_load &&
         strategy != Strategy::threads;
}

constexpr bool interleaves(Strategy strategy) {
  return strategy == Strategy::interleave || strategy == Strategy::patch;
}

// A tile has two buffers in UB: the input, as loaded, and the output, as stored. Each is
// made of bursts that mirror a stretch of device memory, and each burst starts on a block.
struct CopyAxis {
  Split split;
  // Byte strides in the source, the destination and the two buffers. `dst` is positive.
  std::int64_t src = 0;
  std::int64_t dst = 0;
  std::int32_t in = 0;
  std::int32_t out = 0;
  // Whether the axis lies within the bursts of the input buffer, and of the output buffer.
  std::uint32_t in_burst = 0;
  std::uint32_t out_burst = 0;

  bool reversed() const { return in_burst != 0 && src < 0; }
};

// The code and set-up of one strided copy. Nothing measures them, so they are assumed to be the
// largest among the vendor's generated kernels. Without the reordering, the code is a Slice's.
inline constexpr UncertainCount strided_rows_code_bytes{"strided copy code", 4 * kib, 2 * kib,
                                                        12 * kib, Origin::assumed};
inline constexpr UncertainCount strided_code_bytes{"strided copy code", 6 * kib, 4 * kib, 16 * kib,
                                                   Origin::assumed};
inline constexpr UncertainCount strided_setup_operations{"strided copy set-up", 120, 50, 500,
                                                         Origin::assumed};

constexpr const UncertainCount& code_bytes_of(Strategy strategy) {
  return reorders_in_buffer(strategy) ? strided_code_bytes : strided_rows_code_bytes;
}

inline constexpr std::size_t max_copy_axes = max_rank + 1;
// Keeps every stride, gap and burst within the limits of the instructions.
inline constexpr std::int64_t max_step_bytes = 512 * kib;
inline constexpr std::int64_t interleaved_tiles = 16;

struct CopyPlan {
  // Bytes from each operand's address to the element at index 0.
  std::int64_t src_offset = 0;
  std::int64_t dst_offset = 0;
  std::int64_t tiles = 0;
  MoveRules rules;
  std::int32_t blocks = 1;  // that share the tiles

  // The size of one tile's buffers, and the distance between their bursts.
  std::int32_t in_bytes = 0;
  std::int32_t out_bytes = 0;
  std::int32_t in_pitch = 0;
  std::int32_t out_pitch = 0;
  std::int32_t in_origin = 0;  // where index 0 lies in the input buffer
  std::uint16_t rank = 1;
  Strategy strategy = Strategy::rows;
  std::uint8_t buffers = 1;
  std::uint8_t unit_bytes = 1;  // what the reordering moves as one
  bool patches = false;         // stores rewrite bytes around their bursts
  std::uint16_t threads = 0;
  std::array<std::uint8_t, 4> spare{};

  // Axis 0 counts the bytes of an inner row: the longest stretch that is dense on both sides. The
  // tile walk turns the first axes fastest.
  std::array<CopyAxis, max_copy_axes> all_axes;

  std::span<CopyAxis> axes() { return {all_axes.data(), rank}; }
  std::span<const CopyAxis> axes() const { return {all_axes.data(), rank}; }
  std::int64_t inner_bytes() const { return all_axes[0].split.size; }
  std::int64_t count_tiles() const {
    std::int64_t count = 1;
    for (const CopyAxis& axis : axes()) count *= axis.split.pieces();
    return count;
  }
  std::int64_t tiles_per_step() const { return interleaves(strategy) ? interleaved_tiles : 1; }
  Batching batching() const {
    return strategy == Strategy::nd_load ? Batching::by_nddma : Batching::any;
  }
  // Unused axes stay out of the tiling data.
  std::size_t used_bytes() const { return offsetof(CopyPlan, all_axes) + axes().size_bytes(); }
};

}  // namespace npusim::kernels
