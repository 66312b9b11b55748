// How far measurements on real chips stand behind a kernel's simulated time.
#pragma once

#include <cstdint>
#include <string_view>

#include "host_rt/runtime.hpp"
#include "kernels/operator.hpp"

namespace npusim {

// From the strongest to the weakest.
enum class Evidence : std::uint8_t {
  // The chip is a measured preset, near its own clock; the kernel has at least three measurements
  // on its family, some with this tiling key; the output is within twice the range of their sizes;
  // and the launch is eager.
  calibrated,
  extrapolated,  // the code that ran has measurements, but one of those conditions fails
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

// For the operator's own code with this key, on the cores.
Evidence operator_evidence(const Chip& chip, const Operator& declared, std::uint64_t key,
                           std::int64_t output_bytes);

// For the code that ran, which is unmeasured if it replaced that.
Evidence launch_evidence(const Chip& chip, const Launch& launch, LaunchMode mode);

}  // namespace npusim
