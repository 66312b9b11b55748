#include "npu_model/core/chosen_elements.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "npu_model/core/copy_bytes.hpp"
#include "npu_model/isa/lane_fields.hpp"

namespace npusim {
namespace {

using namespace isa;

std::uint32_t offset_at(const Gather& gather, const std::byte* ub, std::size_t index) {
  std::uint32_t offset = 0;
  std::memcpy(&offset, ub + gather.offsets + index * sizeof(offset), sizeof(offset));
  return offset;
}

template <std::size_t Size>
void gather_elements(const Gather gather, const std::byte* offsets_ub, std::byte* ub) {
  for (std::size_t i = 0; i < gather.count; ++i) {
    const std::uint32_t offset = offset_at(gather, offsets_ub, i);
    if (offset % Size != 0 || offset + Size > gather.src_bytes) {
      fail("offset {} is {}: not an element among the {} bytes of the source", i,
           std::uint64_t{offset}, gather.src_bytes);
    }
    if (std::uint64_t{gather.src} + offset - gather.dst < i * Size) {
      fail("this instruction cannot work in place: offset {} points at one of its results", i);
    }
    std::memmove(ub + gather.dst + i * Size, ub + gather.src + offset, Size);
  }
}

bool is_set(const std::byte* bits, std::int64_t bit) {
  return (std::to_integer<unsigned>(bits[bit / 8]) >> bit % 8 & 1) != 0;
}

bool keeps(const GatherMask& i, const std::byte* ub, std::int64_t repeat, std::int64_t group) {
  return !i.pattern ||
         is_set(ub + i.pattern->address + repeat * i.pattern->repeat_stride * block_bytes, group);
}

}  // namespace

bool settle_lengths(Instruction& instruction, const std::byte* ub) {
  if (auto* gather = std::get_if<Gather>(&instruction); gather && gather->open_ended) {
    for (std::size_t n = 0; ub != nullptr && n < gather->count; ++n) {
      const std::uint32_t offset = offset_at(*gather, ub, n);
      const std::uint32_t end = std::max(offset, offset + gather->element_bytes);
      gather->src_bytes = std::max(gather->src_bytes, end);
      gather->least_offset = n == 0 ? offset : std::min(gather->least_offset, offset);
    }
    return true;
  }
  auto* gather = std::get_if<GatherMask>(&instruction);
  if (gather == nullptr || !gather->pattern) return false;
  if (ub == nullptr) fail("its pattern is tensor contents, and this run simulates timing only");
  gather->pattern->ones = 0;
  for (std::int64_t repeat = 0; repeat < gather->repeats; ++repeat) {
    for (std::int64_t n = 0; n < gather->count; ++n) {
      gather->pattern->ones += keeps(*gather, ub, repeat, n) ? 1 : 0;
    }
  }
  return true;
}

void gather_bytes(const Gather& gather, const std::byte* offsets_ub, std::byte* ub) {
  if (gather.element_bytes == 1) return gather_elements<1>(gather, offsets_ub, ub);
  if (gather.element_bytes == 2) return gather_elements<2>(gather, offsets_ub, ub);
  gather_elements<4>(gather, offsets_ub, ub);
}

void gather_masked_bytes(const GatherMask& gather, const std::byte* pattern_ub, std::byte* ub) {
  const GatherMask i = gather;
  const Field src{i.src, 8 * i.element_bytes, i.src_block_stride * block_bytes,
                  i.src_repeat_stride * block_bytes};
  std::byte* to = ub + i.dst;
  // A result that overwrites its own pattern must not grow by it.
  const std::byte* end = to + i.kept() * i.element_bytes;
  for (std::int64_t repeat = 0; repeat < i.repeats; ++repeat) {
    for (std::int64_t n = 0; n < i.count && to < end; ++n) {
      if (!keeps(i, pattern_ub, repeat, n)) continue;
      copy_bytes(to, ub + src.first_bit(repeat, n * i.period + i.phase) / 8, i.element_bytes);
      to += i.element_bytes;
    }
  }
}

void select_bytes(const Select& select, std::byte* ub) {
  const LaneFields fields = fields_of(select);
  const std::int64_t size = select.element_bytes;
  const std::optional<std::uint32_t> number = select.other_bits;
  fields.for_each_run([&](const LaneRun& run) {
    const std::int64_t bit = run.first_bit(fields.sources()[0]);
    const std::byte* chosen = ub + run.first_byte(fields.sources()[1]);
    const std::byte* other = number ? reinterpret_cast<const std::byte*>(&*number)
                                    : ub + run.first_byte(fields.sources()[2]);
    std::byte* to = ub + run.first_byte(fields.dst());
    for (std::int64_t n = 0; n < run.count; ++n) {
      copy_bytes(to + n * size,
                 is_set(ub, bit + n) ? chosen + n * size : other + (number ? 0 : n * size), size);
    }
  });
}

}  // namespace npusim
