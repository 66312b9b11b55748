#include "testbench/run/evidence.hpp"

#include <algorithm>
#include <vector>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

constexpr std::int64_t least_rows = 3;
constexpr std::int64_t size_margin = 2;
constexpr double clock_margin = 0.125;  // The measured 910B4 boards ran 10% above the preset.

constexpr Coverage coverage[] = {
    {"310p3", "BroadcastTo", 3, 8, 393216},
    {"310p3", "Cast", 3, 4, 128},
    {"310p3", "Slice", 1, 196608, 196608},
    {"310p3", "TensorMove", 5, 196608, 25165824},
    {"310p3", "TransData", 1, 25165824, 25165824},
    {"310p3", "Transpose", 2, 65536, 25165824},
    {"910a", "BroadcastTo", 1, 1280, 1280},
    {"910a", "Cast", 14, 128, 33554432},
    {"910a", "Slice", 1, 92928, 92928},
    {"910a", "TransData", 30, 64512, 150994944},
    {"910a", "Transpose", 1, 1280, 1280},
    {"910b", "BroadcastTo", 10, 16, 6291456},
    {"910b", "Cast", 47, 4, 2489319424},
    {"910b", "Slice", 4, 16, 16777216},
    {"910b", "TensorMove", 9, 1228800, 311164928},
    {"910b", "TransData", 32, 1179648, 1244659712},
    {"910b", "Transpose", 35, 1280, 268435456},
};

bool is_preset(const Chip& chip) {
  static const std::vector<Chip> presets = [] {
    std::vector<Chip> chips;
    for (const std::string& name : chip_preset_names()) chips.push_back(load_chip(name));
    return chips;
  }();
  // The clock has a rule of its own, and the host's costs are no part of a kernel's time.
  const auto is_free = [](std::string_view key) {
    return key == "clock_mhz" || key.starts_with("host.") || key.starts_with("link.");
  };
  return std::ranges::any_of(presets, [&](const Chip& preset) {
    if (chip.family != preset.family) return false;
    if (std::abs(chip.clock_mhz / preset.clock_mhz - 1) > clock_margin) return false;
    return std::ranges::all_of(chip_parameters(), [&](const Parameter& parameter) {
      return parameter.get(chip) == parameter.get(preset) || is_free(parameter.key);
    });
  });
}

}  // namespace

std::span<const Coverage> measured_coverage() { return coverage; }

Evidence kernel_evidence(const Chip& chip, std::string_view kernel, std::int64_t output_bytes) {
  Evidence evidence = Evidence::unmeasured;
  for (const Coverage& measured : coverage) {
    if (measured.kernel != kernel) continue;
    evidence = Evidence::extrapolated;
    if (measured.family == chip.family && measured.rows >= least_rows &&
        output_bytes >= measured.least_output_bytes / size_margin &&
        output_bytes <= measured.most_output_bytes * size_margin && is_preset(chip)) {
      return Evidence::calibrated;
    }
  }
  return evidence;
}

Evidence launch_evidence(const Chip& chip, const LaunchInfo& launch) {
  if (!launch.stock_kernel) return Evidence::unmeasured;
  const auto& [op, dtype] = *launch.step;
  return kernel_evidence(chip, launch.name, byte_size(output_shape(op), output_dtype(op, dtype)));
}

}  // namespace npusim
