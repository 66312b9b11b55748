#include "npu_model/core/ub_banks.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "npu_model/isa/lane_segments.hpp"

namespace npusim {
namespace {

using namespace isa;

// Operands that drift against each other conflict in a short cycle of repeats.
constexpr std::int64_t sampled_repeats = 4;

// The blocks that one repeat reads, or writes.
class BlockSet {
 public:
  void add(std::int64_t block) { blocks_[size_++] = static_cast<std::uint32_t>(block); }
  void add(const Operand& operand, std::int64_t repeat, std::int64_t blocks) {
    const std::int64_t first = operand.address / block_bytes + repeat * operand.repeat_stride;
    if (size_ > 0 && blocks_[0] == first) return;  // both sources are one operand
    if (operand.block_stride == 0) blocks = 1;
    for (std::int64_t i = 0; i < blocks; ++i) add(first + i * operand.block_stride);
  }
  std::span<const std::uint32_t> blocks() const { return {blocks_.data(), size_}; }

  bool rises() const {
    return std::ranges::adjacent_find(blocks(), std::greater_equal()) == blocks().end();
  }
  // One read serves all who want the block.
  BlockSet without_repeats() const {
    BlockSet distinct;
    for (const auto block : blocks()) {
      if (std::ranges::count(distinct.blocks(), block) == 0) distinct.add(block);
    }
    return distinct;
  }

 private:
  std::array<std::uint32_t, 16> blocks_;
  std::size_t size_ = 0;
};

class Banks {
 public:
  Banks() = default;
  explicit Banks(const Chip& chip)
      : group_reads_(chip.ub_group_reads),
        group_mask_(static_cast<std::uint32_t>(chip.ub_bank_groups - 1)),
        row_mask_(static_cast<std::uint32_t>(chip.ub_bank_groups * chip.ub_bank_rows - 1) &
                  ~group_mask_) {
    if (!chip.ub_banks_interleaved) return;
    const std::int64_t layer_bytes = chip.ub_bank_groups * chip.ub_bank_rows * block_bytes;
    interleaved_banks_ =
        static_cast<std::uint32_t>(chip.ub_bank_groups * ceil_div(chip.ub_kib * kib, layer_bytes));
  }

  bool operator==(const Banks&) const = default;

  // A group writes one row in a cycle.
  Cycles busiest_group(const BlockSet& set) const {
    std::array<std::uint8_t, 64> load{};
    std::uint8_t most = 0;
#pragma GCC unroll 4
    for (const auto block : set.blocks()) most = std::max(most, ++load[block & group_mask_]);
    return most;
  }

  // Beside it, a group reads one. It may read a second in its place, from another bank.
  Cycles reading(const BlockSet& reads, const BlockSet& writes = {}) const {
    if (group_reads_ == 1) return busiest_group(reads);
    Cycles most = 0;
    for (const auto block : reads.blocks()) {
      const auto in_group = [&](std::uint32_t other) {
        return ((block ^ other) & group_mask_) == 0;
      };
      const auto in_bank = [&](std::uint32_t other) { return bank_of(block) == bank_of(other); };
      const Cycles accesses = std::ranges::count_if(reads.blocks(), in_group) +
                              std::ranges::count_if(writes.blocks(), in_group);
      most = std::max<Cycles>(
          {most, ceil_div(accesses, group_reads_), std::ranges::count_if(reads.blocks(), in_bank)});
    }
    return most;
  }

  // A bank serves one access in a cycle. Writes that mirror the reads slip one repeat, for free.
  Cycles busiest_bank(const BlockSet& reads, const BlockSet& writes) const {
    const auto same_bank = [&](std::uint32_t a, std::uint32_t b) {
      return bank_of(a) == bank_of(b);
    };
    const auto written = writes.blocks();
    if (reads.blocks().size() >= written.size() &&
        (std::ranges::equal(written, reads.blocks().first(written.size()), same_bank) ||
         std::ranges::equal(written, reads.blocks().last(written.size()), same_bank))) {
      return 0;
    }
    Cycles most = 0;
    for (const auto block : written) {
      const auto in_bank = [&](std::uint32_t other) { return same_bank(block, other); };
      if (const auto read = std::ranges::count_if(reads.blocks(), in_bank); read > 0) {
        most = std::max<Cycles>(most, read + std::ranges::count_if(written, in_bank));
      }
    }
    return most;
  }

 private:
  std::uint32_t bank_of(std::uint32_t block) const {
    return interleaved_banks_ > 0 ? block % interleaved_banks_ : block & ~row_mask_;
  }

  std::int64_t group_reads_ = 0;
  std::uint32_t group_mask_ = 0;
  std::uint32_t row_mask_ = 0;
  std::uint32_t interleaved_banks_ = 0;  // 0 where each bank is one stretch of addresses
};

// The first repeats of an instruction, with all that their time depends on.
struct Sample {
  Banks banks;
  Operand dst;
  std::array<Operand, 2> sources{};
  std::size_t source_count = 0;
  std::int64_t blocks = 0;
  std::int64_t repeats = 0;

  bool operator==(const Sample&) const = default;

  std::uint32_t hash() const {
    constexpr std::uint32_t odd = 0x9e3779b1;
    return ((dst.address * odd + sources[0].address) * odd + sources[1].address) * odd >> 24;
  }

  [[gnu::noinline]] Cycles cycles() const {
    Cycles sum = 0;
    for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
      BlockSet reads;
      BlockSet writes;
      for (const Operand& source : std::span(sources).first(source_count)) {
        reads.add(source, repeat, blocks);
      }
      writes.add(dst, repeat, blocks);
      sum += std::max({Cycles{1}, banks.reading(reads, writes), banks.busiest_group(writes),
                       banks.busiest_bank(reads, writes)});
    }
    return sum;
  }
};

}  // namespace

Occupancy lane_occupancy(const Operand& dst, std::span<const Operand> sources, const Lanes& lanes,
                         std::int64_t size, const Chip& chip) {
  const std::int64_t repeats = repeats_of(lanes, size);
  Sample sample{.banks = Banks(chip), .dst = dst, .source_count = sources.size()};
  for_each_lane_segment(lanes, size, [&](const LaneSegment& segment) {
    sample.blocks = std::max(sample.blocks, segment.first_block + segment.blocks);
  });
  bool drifts = false;
  for (std::size_t n = 0; n < sources.size(); ++n) {
    sample.sources.at(n) = sources[n];
    drifts |= ((sources[n].repeat_stride ^ dst.repeat_stride) & (chip.ub_bank_groups - 1)) != 0;
  }
  sample.repeats = std::clamp<std::int64_t>(repeats, 1, drifts ? sampled_repeats : 1);

  // A kernel's loop meets the same few operands over and over, on every core.
  thread_local std::array<std::pair<Sample, Cycles>, 256> recent;
  auto& [known, cycles] = recent[sample.hash() % recent.size()];
  if (known != sample) {
    known = sample;
    cycles = sample.cycles();
  }
  const Cycles total = cycles * repeats;
  return {sample.repeats == 1 ? total : ceil_div(total, sample.repeats), repeats};
}

Occupancy transpose_occupancy(const TransposeBlocks& instruction, const Chip& chip) {
  if (instruction.repeats == 0) return {};
  BlockSet reads;
  BlockSet writes;
  for (const LocalAddress address : instruction.src) reads.add(address / block_bytes);
  for (const LocalAddress address : instruction.dst) writes.add(address / block_bytes);
  const Banks banks(chip);
  Cycles read = banks.reading(reads);
  if (read > 1 && !reads.rises()) read = banks.reading(reads.without_repeats());
  const Cycles write = banks.busiest_group(writes);
  // A repeat's writes follow its reads, and overlap the reads of the next.
  const Cycles between = std::max({transpose_repeat_cycles, read, write});
  return {read + (instruction.repeats - 1) * between + write,
          instruction.repeats * transpose_repeat_cycles};
}

}  // namespace npusim
