// A chip: the value of every parameter that parameters.def declares.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace npusim {

inline constexpr std::int64_t warp_threads = 32;

struct Chip {
  using Integer = std::int64_t;
  using PowerOfTwo = std::int64_t;

  std::string name;
  std::string preset;                    // That it is, is another name of, or extends.
  std::string family;                    // Chips of one family share a calibration.
  std::vector<std::string> fitted_keys;  // The parameters that calibration may change.
  std::int64_t draw = 0;                 // Of the uncertain constants; 0 is the nominal chip.
#define NPUSIM_PARAMETER(type, member, ...) type member{};
#include "npu_model/chip/parameters.def"
#undef NPUSIM_PARAMETER

  bool operator==(const Chip&) const = default;

  double to_us(Cycles cycles) const { return static_cast<double>(cycles) / clock_mhz; }
  Cycles cycles_in_ns(double ns) const { return std::llround(ns * clock_mhz / 1000); }
  std::int64_t usable_ub_bytes() const { return ub_kib * kib - ub_reserved_bytes; }
  // The least that goes to or from HBM.
  std::int64_t fill_bytes() const { return l2_sectored ? l2_sector_bytes : l2_line_bytes; }
  std::int64_t simt_cache_bytes() const { return std::min(simt_cache_kib, ub_kib / 2) * kib; }
  double nddma_bytes_per_cycle() const {
    return nddma_port_share * static_cast<double>(dma_load_bytes_per_cycle);
  }
  std::int64_t memory_bytes() const { return static_cast<std::int64_t>(hbm_gib * gib); }
};

// A preset by name, or a TOML file, which may extend a preset. Throws unless the chip is valid.
Chip load_chip(std::string_view name_or_path);

}  // namespace npusim
