// How far measurements on real chips stand behind a kernel's simulated time.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "host_rt/runtime.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim {

// From the strongest to the weakest.
enum class Evidence : std::uint8_t {
  // The chip is a preset, near its own clock; the kernel has at least three measurements on its
  // family; and the output is within twice the range of their sizes.
  calibrated,
  extrapolated,  // the kernel has measurements, but one of those conditions fails
  unmeasured,    // it has none on any chip
};

constexpr std::string_view name_of(Evidence value) {
  switch (value) {
    case Evidence::calibrated: return "calibrated";
    case Evidence::extrapolated: return "extrapolated";
    case Evidence::unmeasured: return "unmeasured";
  }
  return "";
}

// The measurements of one kernel on one family of chips that the presets were fitted to.
struct Coverage {
  std::string_view family;
  std::string_view kernel;
  std::int64_t rows;
  std::int64_t least_output_bytes;
  std::int64_t most_output_bytes;
};

std::span<const Coverage> measured_coverage();

// For the stock kernel of that name.
Evidence kernel_evidence(const Chip& chip, std::string_view kernel, std::int64_t output_bytes);

// For the code that ran, which is unmeasured unless it is a stock kernel. The launch has a step.
Evidence launch_evidence(const Chip& chip, const LaunchInfo& launch);

}  // namespace npusim
