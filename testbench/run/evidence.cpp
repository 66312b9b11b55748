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

Evidence operator_evidence(const Chip& chip, const Operator& declared, std::int64_t output_bytes) {
  for (const Coverage& measured : declared.evidence) {
    if (measured.family == chip.family && measured.rows >= least_rows &&
        output_bytes >= measured.least_output_bytes / size_margin &&
        output_bytes <= measured.most_output_bytes * size_margin && is_preset(chip)) {
      return Evidence::calibrated;
    }
  }
  return declared.evidence.empty() ? Evidence::unmeasured : Evidence::extrapolated;
}

Evidence launch_evidence(const Chip& chip, const LaunchInfo& launch) {
  if (!launch.stock_kernel) return Evidence::unmeasured;
  const auto& [op, dtype] = *launch.step;
  return operator_evidence(chip, operator_of(op),
                           byte_size(output_shape(op), output_dtype(op, dtype)));
}

}  // namespace npusim
