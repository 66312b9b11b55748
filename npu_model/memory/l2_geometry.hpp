// How device memory divides into L2's lines and sectors.
#pragma once

#include <bit>
#include <cstdint>

#include "npu_model/abi.hpp"
#include "npu_model/memory/request.hpp"

namespace npusim {

struct L2Geometry {
  explicit L2Geometry(const Chip& chip)
      : line_bits(std::countr_zero(static_cast<std::uint64_t>(chip.l2_line_bytes))),
        sector_bits(std::countr_zero(static_cast<std::uint64_t>(chip.l2_sector_bytes))) {}

  std::uint64_t sector_mask() const { return (std::uint64_t{1} << sector_bits) - 1; }
  std::uint32_t line_of(std::uint64_t address) const {
    return static_cast<std::uint32_t>((address - raw(abi::memory_base)) >> line_bits);
  }
  // For runs that are known to be single requests, the compiler drops all loops over the lines.
  template <bool Single = false>
  LineRun lines_of(const RequestRun& run) const {
    if (Single) return {line_of(run.address)};
    return {line_of(run.address), run.count, run.step_lines};
  }
  // A bit for each sector of its line that a request of the run meets.
  std::uint32_t sectors_of(const RequestRun& run) const {
    const std::uint64_t offset = run.address & ((std::uint64_t{1} << line_bits) - 1);
    return static_cast<std::uint32_t>(
        (std::uint64_t{2} << ((offset + run.bytes - 1) >> sector_bits)) -
        (std::uint64_t{1} << (offset >> sector_bits)));
  }

  int line_bits;
  int sector_bits;
};

}  // namespace npusim
