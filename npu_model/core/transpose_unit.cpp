#include "npu_model/core/transpose_unit.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/vector_clones.hpp"

namespace npusim {
namespace {

// Half a block. Every host has registers this wide, so the compiler needs no special target.
template <class T>
struct Lanes16 {
  using Vector [[gnu::vector_size(16)]] = T;
  static constexpr std::size_t count = 16 / sizeof(T);
  Vector value;
};

template <std::size_t First, class T, std::size_t... Lane>
Lanes16<T> interleave(Lanes16<T> a, Lanes16<T> b, std::index_sequence<Lane...> /*lanes*/) {
  return {__builtin_shufflevector(a.value, b.value,
                                  (First + Lane / 2 + Lane % 2 * Lanes16<T>::count)...)};
}

// Transposes the square whose row i is at from(i), by log2(n) perfect shuffles.
template <class T, class From, class To>
[[gnu::always_inline]] inline void transpose_square(const From& from, const To& to) {
  constexpr std::size_t n = Lanes16<T>::count;
  constexpr auto lanes = std::make_index_sequence<n>();
  std::array<Lanes16<T>, n> rows;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < n; ++i) std::memcpy(&rows[i], from(i), sizeof(rows[i]));
#pragma GCC unroll 4
  for (std::size_t round = 1; round < n; round *= 2) {
    std::array<Lanes16<T>, n> next;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < n / 2; ++i) {
      next[2 * i] = interleave<0>(rows[i], rows[i + n / 2], lanes);
      next[2 * i + 1] = interleave<n / 2>(rows[i], rows[i + n / 2], lanes);
    }
    rows = next;
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < n; ++i) std::memcpy(to(i), &rows[i], sizeof(rows[i]));
}

template <class T>
NPUSIM_WIDE_CLONES void transpose_repeats(const isa::TransposeBlocks& instruction, std::byte* ub) {
  constexpr std::size_t n = Lanes16<T>::count;
  constexpr std::size_t halves = sizeof(T) == 1 ? 1 : 2;  // of a block, that take part
  constexpr std::size_t row_bytes = 16 * sizeof(T);       // of the result
  const isa::TransposeBlocks t = instruction;             // a copy that `ub` cannot alias
  const std::int64_t first = t.repeats == 1 ? 1 : 0;
  for (std::int64_t repeat = first; repeat < first + t.repeats; ++repeat) {
    const std::byte* src = ub + repeat * t.src_repeat_stride * isa::block_bytes;
    std::byte* dst = ub + repeat * t.dst_repeat_stride * isa::block_bytes;
    if (halves == 1 && t.src_high_half) src += 16;
    if (halves == 1 && t.dst_high_half) dst += 16;
    // All is read before anything is written, so a tile may be transposed in place.
    std::array<std::byte, 16 * 16 * halves> result;
    for (std::size_t row = 0; row < 16; row += n) {
      for (std::size_t half = 0; half < halves; ++half) {
        transpose_square<T>(
            [&](std::size_t i) { return src + t.src[row + i] + half * 16; },
            [&](std::size_t i) { return &result[(half * n + i) * row_bytes + row * sizeof(T)]; });
      }
    }
    // In the pieces that were just stored, since a wider load would wait for them.
#pragma GCC unroll 32
    for (std::size_t piece = 0; piece < 16 * halves; ++piece) {
      std::memcpy(dst + t.dst[piece / halves] + piece % halves * 16, &result[piece * 16], 16);
    }
  }
}

}  // namespace

isa::TransposeBlocks as_blocks(const isa::TransposeTile& tile) {
  isa::TransposeBlocks blocks;
  for (std::size_t row = 0; row < blocks.src.size(); ++row) {
    blocks.src[row] = static_cast<isa::LocalAddress>(tile.src + row * isa::block_bytes);
    blocks.dst[row] = static_cast<isa::LocalAddress>(tile.dst + row * isa::block_bytes);
  }
  return blocks;
}

void transpose_bytes(const isa::TransposeBlocks& instruction, std::byte* ub) {
  switch (instruction.element_bytes) {
    case 1: return transpose_repeats<std::uint8_t>(instruction, ub);
    case 2: return transpose_repeats<std::uint16_t>(instruction, ub);
    default: return transpose_repeats<std::uint32_t>(instruction, ub);
  }
}

}  // namespace npusim
