// Gathers, broadcasts and transposes, as instructions.
#include <bit>

#include "kernels/ascendc/lanes.hpp"
#include "kernels/ascendc/running_block.hpp"

namespace npusim::ascendc {
namespace {

constexpr std::uint32_t keep_all = 7;

std::uint64_t issue_gather_mask(Block& block, const Selection& call) {
  const std::uint32_t pattern = call.fixed_pattern;
  if (pattern > keep_all) block.refuse("GatherMask", "a fixed pattern is from 1 to 7");
  const std::uint32_t lanes = call.counts ? call.count : isa::repeat_bytes / call.element_bytes;
  isa::GatherMask gather{.dst = call.dst,
                         .src = call.src.address,
                         .period = 1,
                         .element_bytes = static_cast<std::uint8_t>(call.element_bytes),
                         .repeats = call.repeats,
                         .src_repeat_stride = call.src.repeat_stride,
                         .src_block_stride = call.src.block_stride};
  if (pattern == 0) {
    gather.pattern = {call.pattern.address, call.pattern.repeat_stride};
  } else if (pattern != keep_all) {
    gather.period = pattern <= 2 ? 2 : 4;
    gather.phase = pattern <= 2 ? pattern - 1 : pattern - 3;
  }
  gather.count = (std::uint64_t{lanes} + gather.period - 1 - gather.phase) / gather.period;
  const std::uint64_t most_bytes = std::uint64_t{gather.count} * call.repeats * call.element_bytes;
  block.issue(gather, Touch{{call.dst, call.dst + most_bytes}, true});
  lanes_of(block.modes, {});
  // The count comes back in a register.
  block.pass(isa::Pipe::vector, isa::Pipe::scalar);
  const std::uint64_t kept = block.read_status(isa::Status::kept);
  block.buffers.note_use(gather, {{call.dst, call.dst + kept * call.element_bytes}, true});
  return kept;
}

void issue_gather(Block& block, std::uint32_t element_bytes, Place dst, Piece src,
                  std::uint32_t offsets, const Mask& mask) {
  const isa::Lanes lanes = lanes_of(block.modes, mask);
  const auto gather = [&](std::uint32_t to, std::uint32_t from, std::uint32_t count) {
    block.issue(isa::Gather{to, src.address, 0, from, count,
                            static_cast<std::uint8_t>(element_bytes), true},
                Touch{{src.address, std::uint64_t{src.address} + src.bytes}});
  };
  if (lanes.repeats == 0) return gather(dst.address, offsets, lanes.count);
  const std::uint32_t most = isa::repeat_bytes / element_bytes;
  const auto each = static_cast<std::uint32_t>(isa::find_lane(lanes, 0, most, false));
  if (isa::find_lane(lanes, each, most, true) != most) {
    block.refuse("Gather", "npusim lacks masks with holes for this call");
  }
  if (each == most && dst.repeat_stride == isa::blocks_per_repeat) {
    return gather(dst.address, offsets, most * lanes.repeats);
  }
  for (std::uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
    gather(dst.address + repeat * dst.repeat_stride * isa::block_bytes, offsets + repeat * most * 4,
           each);
  }
}

std::array<isa::LocalAddress, 16> list_of(Block& block, BlockLists::Form form, std::uint64_t list) {
  std::array<std::uint64_t, 16> entries{};
  if (form == BlockLists::Form::in_buffer) {
    block.sync_scalar(list, sizeof(entries), false);
    block.read(list, std::as_writable_bytes(std::span(entries)), false);
  }
  std::array<isa::LocalAddress, 16> addresses{};
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    addresses[i] = form == BlockLists::Form::in_buffer ? entries[i]
                   : form == BlockLists::Form::pieces
                       ? std::bit_cast<const Piece*>(list)[i].address
                       : std::bit_cast<const std::uint64_t*>(list)[i];
  }
  return addresses;
}

void issue_transpose(Block& block, std::uint32_t element_bytes, const isa::TransposeTile& tile) {
  if (element_bytes != 2) block.refuse("Transpose", "it takes elements of 16 bits");
  block.issue(tile);
}

}  // namespace

std::uint64_t gather_masked(Selection call) noexcept {
  NPUSIM_SERVE(operands, return issue_gather_mask(block, call));
}
void gather(std::uint32_t element_bytes, Place dst, Piece src, std::uint32_t offsets,
            Mask mask) noexcept {
  NPUSIM_SERVE(operands, issue_gather(block, element_bytes, dst, src, offsets, mask));
}
void broadcast_blocks(std::uint32_t element_bytes, Place dst, std::uint32_t src,
                      std::uint32_t repeats) noexcept {
  NPUSIM_SERVE(operands,
               block.issue(isa::BlockBroadcast{operand_of(dst), src, repeats,
                                               static_cast<std::uint8_t>(element_bytes)}));
}
void transpose_tile(std::uint32_t element_bytes, std::uint32_t dst, std::uint32_t src) noexcept {
  NPUSIM_SERVE(operands, issue_transpose(block, element_bytes, {dst, src}));
}
void transpose_blocks(BlockLists call) noexcept {
  NPUSIM_SERVE(
      operands,
      block.issue(isa::TransposeBlocks{
          list_of(block, call.form, call.dst), list_of(block, call.form, call.src), call.repeats,
          call.dst_repeat_stride, call.src_repeat_stride,
          static_cast<std::uint8_t>(call.element_bytes), call.dst_high_half, call.src_high_half}));
}

}  // namespace npusim::ascendc
