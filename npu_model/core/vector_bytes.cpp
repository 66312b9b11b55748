#include "npu_model/core/vector_bytes.hpp"

#include <array>
#include <cstring>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "npu_model/core/arithmetic.hpp"
#include "npu_model/core/transpose_bytes.hpp"
#include "npu_model/isa/lane_runs.hpp"

namespace npusim {
namespace {

using namespace isa;
using Block = std::array<std::byte, block_bytes>;

Block filled_block(const void* element, std::int64_t size) {
  std::uint32_t word = 0;
  std::memcpy(&word, element, size == 2 ? 2 : 4);
  if (size == 2) word *= 0x10001U;
  Block block;
  for (std::size_t at = 0; at < block.size(); at += sizeof(word)) {
    std::memcpy(&block[at], &word, sizeof(word));
  }
  return block;
}

// Sizes that the compiler knows become single moves.
void copy_run(std::byte* to, const std::byte* from, std::int64_t bytes) {
  switch (bytes) {
    case block_bytes: {
      Block block;
      std::memcpy(block.data(), from, block_bytes);
      std::memcpy(to, block.data(), block_bytes);
      break;
    }
    case 1: *to = *from; break;
    case 2: std::memmove(to, from, 2); break;
    case 4: std::memmove(to, from, 4); break;
    default: std::memmove(to, from, bytes);
  }
}

// Calls visit(at, bytes) for each enabled run, where at(operand) is its address in that operand.
template <class Visit>
void for_each_enabled(const Lanes& lanes, std::int64_t size, const Visit& visit) {
  for_each_lane_run(lanes, size, [&](const LaneRun run) {
    for (std::int64_t repeat = 0; repeat < run.repeats; ++repeat) {
      for (std::int64_t block = 0; block < run.blocks; ++block) {
        visit([&](const Operand& operand) { return run.address(operand, repeat, block); },
              run.bytes);
      }
    }
  });
}

template <std::size_t Size>
void gather_elements(const Gather gather, const std::byte* offsets_ub, std::byte* ub) {
  for (std::size_t i = 0; i < gather.count; ++i) {
    std::uint32_t offset = 0;
    std::memcpy(&offset, offsets_ub + gather.offsets + i * sizeof(offset), sizeof(offset));
    if (offset % Size != 0 || offset + Size > gather.src_bytes) {
      fail("offset {} is {}: not an element among the {} bytes of the source", i,
           std::uint64_t{offset}, gather.src_bytes);
    }
    std::memcpy(ub + gather.dst + i * Size, ub + gather.src + offset, Size);
  }
}

// Instructions come by value: the compiler cannot know that writes to the buffer spare them.
struct Computer {
  std::byte* const ub;
  bool& overflow;

  void operator()(const ScalarMove i) const {
    for (std::int64_t n = 0; n < i.count; ++n) {
      copy_run(ub + i.dst + n * i.dst_pitch_bytes, ub + i.src + n * i.src_pitch_bytes,
               i.element_bytes);
    }
  }
  void operator()(const Copy i) const {
    for_each_enabled(i.lanes, i.element_bytes, [i, ub = ub](const auto& at, std::int64_t bytes) {
      copy_run(ub + at(i.dst), ub + at(i.src), bytes);
    });
  }
  void operator()(const CopyBlocks i) const {
    for (std::int64_t n = 0; n < i.count; ++n) {
      copy_run(ub + i.dst + n * (i.blocks + i.dst_gap_blocks) * block_bytes,
               ub + i.src + n * (i.blocks + i.src_gap_blocks) * block_bytes,
               i.blocks * block_bytes);
    }
  }
  void operator()(const Duplicate i) const {
    const Block block = filled_block(&i.bits, i.element_bytes);
    for_each_enabled(i.lanes, i.element_bytes, [&](const auto& at, std::int64_t bytes) {
      copy_run(ub + at(i.dst), block.data(), bytes);
    });
  }
  void operator()(const BlockBroadcast i) const {
    for (std::int64_t n = 0; n < i.repeats * blocks_per_repeat; ++n) {
      const Block block = filled_block(ub + i.src + n * i.element_bytes, i.element_bytes);
      const auto to = LaneRun{}.address(i.dst, n / blocks_per_repeat, n % blocks_per_repeat);
      std::memcpy(ub + to, block.data(), block.size());
    }
  }
  void operator()(const Gather& i) const { gather_bytes(i, ub, ub); }
  void operator()(const TransposeTile& i) const { transpose_bytes(as_blocks(i), ub); }
  void operator()(const TransposeBlocks& i) const { transpose_bytes(i, ub); }
  void operator()(const Cast& i) const {
    overflow = convert_elements(i.from, i.to, ub + i.src, ub + i.dst, i.count, i.mode);
  }
  void operator()(const Binary i) const {
    const std::int64_t size = element_bytes(i.dtype);
    for_each_enabled(i.lanes, size, [&](const auto& at, std::int64_t bytes) {
      apply_arithmetic(i.operation, i.dtype, ub + at(i.left), ub + at(i.right), ub + at(i.dst),
                       bytes / size);
    });
  }
  void operator()(const BinaryScalar i) const {
    const std::int64_t size = element_bytes(i.dtype);
    std::array<std::byte, 4> number{};
    convert_elements(DType::float64, i.dtype, reinterpret_cast<const std::byte*>(&i.right),
                     number.data(), 1);
    const Block right = filled_block(number.data(), size);
    for_each_enabled(i.lanes, size, [&](const auto& at, std::int64_t bytes) {
      apply_arithmetic(i.operation, i.dtype, ub + at(i.left), right.data(), ub + at(i.dst),
                       bytes / size);
    });
  }
  void operator()(const Iota i) const {
    for (std::uint32_t n = 0; n < i.count; ++n) {
      const std::uint32_t value = static_cast<std::uint32_t>(i.first) + n;
      std::memcpy(ub + i.dst + n * sizeof(value), &value, sizeof(value));
    }
  }
  template <class Other>
  void operator()(const Other& /*leaves UB alone*/) const {}
};

}  // namespace

void gather_bytes(const Gather& gather, const std::byte* offsets_ub, std::byte* ub) {
  if (gather.element_bytes == 2) return gather_elements<2>(gather, offsets_ub, ub);
  gather_elements<4>(gather, offsets_ub, ub);
}

bool compute_in_ub(const Instruction& instruction, std::byte* ub) {
  bool overflow = false;
  std::visit(Computer{ub, overflow}, instruction);
  return overflow;
}

}  // namespace npusim
