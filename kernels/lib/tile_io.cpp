#include "kernels/lib/tile_io.hpp"

#include <numeric>

namespace npusim::kernels {

MoveRules move_rules(const Chip& chip, std::int64_t element_bytes, const ScalarCosts& scalar) {
  const std::int64_t ub_end = round_down(chip.usable_ub_bytes(), isa::block_bytes) -
                              (chip.dma_unaligned ? 0 : staging_bytes);
  return {.scalar = scalar,
          .ub_end = static_cast<isa::LocalAddress>(std::max<std::int64_t>(ub_end, 0)),
          .element_bytes = static_cast<std::uint8_t>(std::min<std::int64_t>(element_bytes, 8)),
          .max_dims = static_cast<std::uint8_t>(chip.dma_max_dims),
          .unaligned = chip.dma_unaligned,
          .has_gather = chip.vector_has_gather,
          .gathers_bytes = chip.vector_has_register_gather,
          .has_loops = chip.dma_has_loops};
}

void TileCore::hand_over(isa::Pipe from, isa::Pipe to) const {
  core.set_flag(from, to, tile_io_flag);
  core.wait_flag(from, to, tile_io_flag);
}

void scalar_copy(isa::Core& core, std::int64_t src, std::int64_t dst, Box box) {
  const std::int64_t word = std::gcd(box.bytes, 8);
  box.add({box.bytes / word, word, word});
  const Loop along = box.take_longest();
  box.for_each([&](std::int64_t from, std::int64_t to) {
    core.issue(isa::ScalarMove{.dst = static_cast<isa::LocalAddress>(dst + to),
                               .src = static_cast<isa::LocalAddress>(src + from),
                               .count = static_cast<std::uint32_t>(along.count),
                               .dst_pitch_bytes = static_cast<std::int32_t>(along.dst),
                               .src_pitch_bytes = static_cast<std::int32_t>(along.src),
                               .element_bytes = static_cast<std::uint8_t>(word)});
  });
}

}  // namespace npusim::kernels
