#include "kernels/fused/fused_copy/added_resources.hpp"

#include <algorithm>
#include <utility>

#include "npu_model/chip/chip_file.hpp"

namespace npusim::kernels {
namespace {

void for_each_resource(const auto& visit) {
  for (const auto count :
       {&Chip::ub_kib, &Chip::dma_load_bytes_per_cycle, &Chip::dma_store_bytes_per_cycle,
        &Chip::dma_outstanding_requests, &Chip::dma_max_dims}) {
    visit(count);
  }
  for (const auto rate : {&Chip::l2_gb_per_s, &Chip::hbm_gb_per_s}) visit(rate);
}

}  // namespace

std::optional<Chip> without_added_resources(const Chip& chip) {
  const auto distance = [&](const Chip& preset) {
    std::pair<int, int> differing_and_lacking;
    for_each_resource([&](auto resource) {
      differing_and_lacking.first += chip.*resource != preset.*resource ? 1 : 0;
      differing_and_lacking.second += chip.*resource < preset.*resource ? 1 : 0;
    });
    return differing_and_lacking;
  };
  const Chip& preset = *std::ranges::min_element(distinct_presets(), {}, distance);
  if (const auto [differing, lacking] = distance(preset); differing == lacking) return std::nullopt;
  Chip leaner = chip;
  for_each_resource(
      [&](auto resource) { leaner.*resource = std::min(chip.*resource, preset.*resource); });
  return leaner;
}

}  // namespace npusim::kernels
