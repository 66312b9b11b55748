#include "testbench/run/evidence.hpp"

#include <algorithm>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "npu_model/replacements.hpp"

namespace npusim {
namespace {

constexpr std::int64_t least_rows = 3;
constexpr std::int64_t size_margin = 2;
constexpr double clock_margin = 0.125;  // The measured 910B4 boards ran 10% above the preset.

bool is_preset(const Chip& chip) {
  if (!replaced_parts().empty()) return false;
  // The clock has a rule of its own, and the host's costs are no part of a kernel's time.
  const auto is_free = [](std::string_view key) {
    return key == "clock_mhz" || key.starts_with("host.") || key.starts_with("link.");
  };
  return std::ranges::any_of(distinct_presets(), [&](const Chip& preset) {
    if (chip.family != preset.family || !was_measured(preset)) return false;
    if (std::abs(chip.clock_mhz / preset.clock_mhz - 1) > clock_margin) return false;
    return std::ranges::all_of(chip_parameters(), [&](const Parameter& parameter) {
      return parameter.get(chip) == parameter.get(preset) || is_free(parameter.key);
    });
  });
}

}  // namespace

Evidence operator_evidence(const Chip& chip, const Operator& declared, std::uint64_t key,
                           std::int64_t output_bytes) {
  Evidence evidence = Evidence::unmeasured;
  for (const Coverage& measured : declared.evidence) {
    if (!measured.keys.empty() && std::ranges::count(measured.keys, key) == 0) continue;
    if (measured.family == chip.family && measured.rows >= least_rows &&
        output_bytes >= measured.least_output_bytes / size_margin &&
        output_bytes <= measured.most_output_bytes * size_margin && is_preset(chip)) {
      return Evidence::calibrated;
    }
    evidence = Evidence::extrapolated;
  }
  return evidence;
}

Evidence launch_evidence(const Chip& chip, const Launch& launch, LaunchMode mode) {
  if (!launch.info.stock_kernel) return Evidence::unmeasured;
  const auto& [op, dtype] = *launch.info.step;
  const Operator& declared = operator_of(op);
  if (launch.record.kind != abi::TaskKind::kernel) {
    // The AI CPU's formula rests on a few rough rows, and the DMA engine's rate on none.
    const bool measured =
        launch.record.kind == abi::TaskKind::cpu_copy && declared.measured_on_ai_cpu;
    return measured ? Evidence::extrapolated : Evidence::unmeasured;
  }
  const Evidence eager = operator_evidence(chip, declared, launch.info.tiling_key,
                                           byte_size(output_shape(op), output_dtype(op, dtype)));
  return mode == LaunchMode::graph ? std::max(eager, Evidence::extrapolated) : eager;
}

}  // namespace npusim
