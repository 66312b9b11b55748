// Requests to L2, and what L2 asks of the memory behind it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "npu_model/chip/chip.hpp"

namespace npusim {

// Requests of one size, at the same place in lines that lie evenly apart. None crosses a line.
struct RequestRun {
  std::uint64_t address = 0;  // of the first
  std::uint32_t bytes = 0;    // of each
  std::uint32_t bursts = 0;   // how many start a burst: none, the first, or all
  std::uint32_t count = 1;
  std::uint32_t step_lines = 1;

  // A single request grows to take in more bytes of its line, and any between.
  void cover(std::uint64_t first, std::uint32_t more) {
    const std::uint64_t end = std::max(address + bytes, first + more);
    address = std::min(address, first);
    bytes = static_cast<std::uint32_t>(end - address);
  }
};

enum class RequestKind : std::uint8_t {
  load,
  // Its rows go one by one, so each takes its own turn at a line that other cores read too.
  matrix_load,
  store,
  scalar_read,
  scalar_write,
  // These use the lines that L2 holds, and bring none in: a core's load that bypasses it, the DMA
  // engine's read, and a write of either.
  passing_load,
  passing_read,
  passing_write,
  // What every core of a launch reads. These lines are always in L2.
  code_fetch,
  argument_read,
};

constexpr bool is_write(RequestKind kind) {
  return kind == RequestKind::store || kind == RequestKind::scalar_write ||
         kind == RequestKind::passing_write;
}

constexpr bool is_scalar(RequestKind kind) {
  return kind == RequestKind::scalar_read || kind == RequestKind::scalar_write;
}

constexpr bool is_core_load(RequestKind kind) {
  return kind == RequestKind::load || kind == RequestKind::matrix_load ||
         kind == RequestKind::passing_load;
}

// Lines are counted from the start of device memory.
struct LineRun {
  std::uint32_t first = 0;
  std::uint32_t count = 1;
  std::uint32_t step = 1;

  std::uint32_t operator[](std::uint32_t n) const { return first + n * step; }
};

struct LineTransfer {
  std::uint32_t line = 0;
  bool write = false;
  // The part of the line, in units of Chip::fill_bytes.
  std::uint16_t first_fill = 0;
  std::uint16_t fills = 1;

  std::int64_t offset(const Chip& chip) const {
    return line * chip.l2_line_bytes + first_fill * chip.fill_bytes();
  }
  std::int64_t bytes(const Chip& chip) const { return fills * chip.fill_bytes(); }
};

// The same part of each of these lines.
struct TransferRun {
  LineRun lines;
  bool unaligned = false;  // each is fetched for a burst that starts inside a sector
  std::uint16_t first_fill = 0;
  std::uint16_t fills = 1;
};

}  // namespace npusim
