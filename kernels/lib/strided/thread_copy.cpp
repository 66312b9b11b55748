#include "kernels/lib/strided/thread_copy.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "kernels/lib/lines.hpp"
#include "kernels/lib/strided/tile_walk.hpp"

namespace npusim::kernels {
namespace {

constexpr std::int64_t stretch_bytes = 128;

// The axes that a thread finds its element along, the row first.
Box elements_of(const CopyPlan& plan) {
  return whole_box(plan).in_elements(plan.rules.element_bytes);
}

// About the first `count` of them.
Box leading(const Box& elements, std::int64_t count) {
  Box box(elements.bytes);
  for (Loop loop : elements.loops()) {
    loop.count = std::min(loop.count, ceil_div(count, box.bursts()));
    box.add(loop);
  }
  return box;
}

// The sectors of the source that so many successive elements lie in, for each warp of them.
double sectors_per_warp(const Box& elements, std::int64_t count, const Chip& chip) {
  const Box box = leading(elements, count);
  return lines_read(box, chip.l2_sector_bytes) * warp_threads /
         static_cast<double>(std::max(box.bursts(), warp_threads));
}

}  // namespace

bool share_among_threads(CopyPlan& plan, std::int64_t threads) {
  const Box elements = elements_of(plan);
  const auto fits = [size = elements.bytes](const Loop& loop) {
    return std::in_range<std::int32_t>(
        std::max({loop.count, std::abs(loop.src) / size, loop.dst / size}));
  };
  if (threads == 0 || !plan.rules.unaligned || elements.loops().size() > isa::max_thread_axes ||
      !std::ranges::all_of(elements.loops(), fits)) {
    return false;
  }
  plan.threads = static_cast<std::uint16_t>(threads);
  plan.tiles = ceil_div(elements.bursts() * elements.bytes, stretch_bytes);
  plan.blocks = static_cast<std::int32_t>(std::min<std::int64_t>(plan.blocks, plan.tiles));
  return true;
}

void run_threads(isa::Core& core, const CopyPlan& plan, DeviceAddress src, DeviceAddress dst,
                 std::int64_t block) {
  const Box elements = elements_of(plan);
  const std::int64_t size = elements.bytes;
  isa::ThreadCopy copy{.dst = dst + plan.dst_offset,
                       .src = src + plan.src_offset,
                       .threads = plan.threads,
                       .element_bytes = plan.rules.element_bytes};
  for (std::uint8_t k = 0; const Loop& loop : elements.loops()) {
    copy.axes[k] = {static_cast<std::int32_t>(loop.src / size),
                    static_cast<std::int32_t>(loop.dst / size),
                    static_cast<std::uint32_t>(loop.count)};
    copy.rank = ++k;
  }
  const Range stretches = share_of(plan.tiles, block, plan.blocks);
  const std::int64_t end = std::min(stretches.end * stretch_bytes / size, elements.bursts());
  for (copy.first = stretches.begin * stretch_bytes / size; copy.first < end;
       copy.first += copy.count) {
    copy.count = static_cast<std::uint32_t>(std::min<std::int64_t>(end - copy.first, UINT32_MAX));
    TileCore{core, plan.rules}.issue(copy);
  }
}

WarpDemand warp_demand(const Chip& chip, const CopyPlan& plan) {
  const auto real = [](std::int64_t value) { return static_cast<double>(value); };
  const Box elements = elements_of(plan);
  const double look_ups = sectors_per_warp(elements, warp_threads, chip);
  // A sector is used again only among as many elements as the cache has the sectors of.
  const double capacity = real(chip.simt_cache_bytes()) / real(chip.l2_sector_bytes);
  double misses = look_ups;
  for (std::int64_t count = 2 * warp_threads; count <= 2 * elements.bursts() / plan.blocks;
       count *= 2) {
    const double sectors = sectors_per_warp(elements, count, chip);
    misses = std::min(misses, sectors);
    if (sectors * real(count) / warp_threads > capacity) break;
  }
  const Box written = elements.reversed();
  const double stores = sectors_per_warp(written, warp_threads, chip);
  const double store_bytes = real(warp_threads * elements.bytes) / stores;
  // Warps are cut at whole blocks unless the destination has gaps or starts inside one.
  std::int64_t dense_bytes = elements.bytes;
  std::int64_t ends = plan.dst_offset;
  for (const Loop& loop : elements.loops()) {
    if (loop.dst != dense_bytes) ends |= loop.dst | dense_bytes;
    if (loop.dst == dense_bytes) dense_bytes *= loop.count;
  }
  const auto port = [&](double requests, double bytes, std::int64_t width) {
    return requests * std::max(std::ceil(bytes / real(width)), real(chip.dma_request_cycles));
  };
  return {
      .warps = real(elements.bursts()) / warp_threads,
      .cycles = std::max(
          {real(std::ssize(elements.loops()) * chip.simt_axis_cycles) / real(chip.simt_schedulers),
           look_ups, port(misses, real(chip.l2_sector_bytes), chip.dma_load_bytes_per_cycle),
           port(stores, store_bytes, chip.dma_store_bytes_per_cycle)}),
      .requests = misses + stores,
      .part_writes = ends % isa::block_bytes == 0 ? 0 : stores};
}

}  // namespace npusim::kernels
