#include "kernels/fused/fused_copy/usual_resources.hpp"

#include <algorithm>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/draws.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim::kernels {
namespace {

void take_resources(Chip& chip, const Chip& preset) {
  chip.ub_kib = std::min(chip.ub_kib, preset.ub_kib);
  chip.dma_max_dims = std::min(chip.dma_max_dims, preset.dma_max_dims);
  chip.dma_load_bytes_per_cycle = preset.dma_load_bytes_per_cycle;
  chip.dma_store_bytes_per_cycle = preset.dma_store_bytes_per_cycle;
  chip.dma_outstanding_requests = preset.dma_outstanding_requests;
  chip.l2_gb_per_s = preset.l2_gb_per_s;
  chip.hbm_gb_per_s = preset.hbm_gb_per_s;
}

}  // namespace

std::optional<Chip> with_usual_resources(const Chip& chip) {
  const Chip& nearest = *std::ranges::min_element(
      distinct_presets(), {}, [&](const Chip& preset) { return count_differences(chip, preset); });
  Chip usual = chip;
  // In the same draw, since that is no change to the chip.
  take_resources(usual, drawn_chip(nearest, chip.draw, {}));
  return usual == chip ? std::nullopt : std::optional(usual);
}

}  // namespace npusim::kernels
