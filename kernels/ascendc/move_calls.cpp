// DataCopy and DataCopyPad as loads and stores.
#include <algorithm>

#include "kernels/ascendc/running_block.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::ascendc {
namespace {

constexpr std::int64_t library_scratch_bytes = 8 * kib;

isa::Bursts bursts_of(const Move& call, std::uint64_t in_memory, std::int64_t memory_gap,
                      std::int64_t local_gap) {
  const std::int64_t unit = call.unaligned ? 1 : isa::block_bytes;
  // DataCopyPad takes any address.
  const bool by_bytes = call.unaligned && in_memory % call.element_bytes != 0;
  return {
      .count = call.count,
      .bytes = call.length * unit,
      .gm_gap_bytes = memory_gap * unit,
      .local_gap_blocks = local_gap,
      .element_bytes = static_cast<std::uint8_t>(by_bytes ? 1 : std::min(call.element_bytes, 8U)),
      .unaligned = call.unaligned,
      .bypasses_l2 = call.bypasses_l2};
}

std::optional<isa::Padding> padding_of(const Block& block, const Move& call) {
  const std::uint32_t left = call.left_elements * call.element_bytes;
  const std::uint32_t right = call.right_elements * call.element_bytes;
  if (left + right == 0) return std::nullopt;
  if (std::max(left, right) > isa::block_bytes) {
    block.refuse("DataCopyPad", "a padding is {} bytes, and may be {}", std::max(left, right),
                 isa::block_bytes);
  }
  const std::uint64_t bits = call.fill == Move::Fill::given ? call.fill_bits : block.modes.pad_bits;
  // The rules refuse any but 0 for 8 bytes.
  const std::uint64_t value = call.element_bytes == 8 && bits != 0 ? 1 : bits;
  return isa::Padding{static_cast<std::uint8_t>(left), static_cast<std::uint8_t>(right),
                      static_cast<std::uint32_t>(value)};
}

void issue_move(Block& block, const Move& call) {
  const bool drops = call.way != Move::Way::within && call.dropped_bytes > 0;
  if (call.count == 0 || (call.length == 0 && !drops)) return;
  block.buffers.named_buffer = call.buffer;
  const auto local = [](std::uint64_t address) { return static_cast<isa::LocalAddress>(address); };
  switch (call.way) {
    case Move::Way::load:
      return block.issue(isa::Load{local(call.dst), DeviceAddress{call.src},
                                   bursts_of(call, call.src, call.src_gap, call.dst_gap),
                                   padding_of(block, call), call.dropped_bytes});
    case Move::Way::store:
      return block.issue(isa::Store{.dst = DeviceAddress{call.dst},
                                    .src = local(call.src),
                                    .bursts = bursts_of(call, call.dst, call.dst_gap, call.src_gap),
                                    .spills = true,
                                    .dropped_bytes = call.dropped_bytes});
    case Move::Way::within:
      return block.issue(isa::CopyBlocks{local(call.dst), local(call.src), call.count, call.length,
                                         call.dst_gap, call.src_gap});
  }
}

// Through the library's scratch, at the top of the buffer.
void fill_through_buffer(Block& block, DeviceAddress address, std::int64_t bytes,
                         std::uint32_t element_bytes, std::uint64_t bits) {
  for (std::uint32_t size = element_bytes; size < sizeof(bits); size *= 2) bits |= bits << 8 * size;
  if (bits >> 32 != (bits & 0xffffffff)) {
    block.refuse("InitGlobalMemory", "the halves of an 8-byte value must be equal, as in 0 or -1");
  }
  if (bytes == 0) return;
  const Chip& chip = block.core.chip();
  const auto scratch = static_cast<isa::LocalAddress>(chip.ub_kib * kib - library_scratch_bytes);
  const std::int64_t piece = std::min(round_up(bytes, isa::block_bytes), library_scratch_bytes);
  block.barrier({});
  block.issue_plain(isa::Duplicate{
      {scratch}, isa::Lanes::counted(piece / 4), static_cast<std::uint32_t>(bits), 4});
  block.pass(isa::Pipe::vector, isa::Pipe::mte3);
  for (std::int64_t done = 0; done < bytes; done += piece) {
    const std::int64_t size = std::min(piece, bytes - done);
    block.issue_plain(isa::Store{
        address + done, scratch, {.bytes = size, .unaligned = size % isa::block_bytes != 0}});
  }
  block.barrier({});
}

}  // namespace

void move(Move call) noexcept { NPUSIM_SERVE(operands, issue_move(block, call)); }

void fill_memory(std::uint64_t address, std::uint64_t count, std::uint32_t element_bytes,
                 std::uint64_t bits) noexcept {
  NPUSIM_SERVE(operands, fill_through_buffer(block, DeviceAddress{address},
                                             static_cast<std::int64_t>(count * element_bytes),
                                             element_bytes, bits));
}

}  // namespace npusim::ascendc
