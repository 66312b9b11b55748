// The exact bytes that each instruction reads and writes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "npu_model/isa/instruction.hpp"
#include "npu_model/isa/lane_fields.hpp"

namespace npusim::isa {

struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  bool holds(const ByteRange& other) const { return begin <= other.begin && other.end <= end; }
  bool meets(const ByteRange& other) const { return begin < other.end && other.begin < end; }
};

// A segment of bytes that recurs along up to five axes, innermost first.
struct Access {
  struct Axis {
    std::int64_t count = 1;
    std::int64_t pitch_bytes = 0;  // not negative
  };
  Space space = Space::ub;
  bool write = false;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  std::array<Axis, max_nd_dims> axes{};

  // Inlined and unrolled, these lose the axes that an instruction does not have.
  [[gnu::always_inline]] bool empty() const {
    bool none = bytes == 0;
#pragma GCC unroll 5
    for (const Axis& axis : axes) none |= axis.count == 0;
    return none;
  }
  std::int64_t total_bytes() const {
    std::int64_t total = bytes;
    for (const Axis& axis : axes) total *= axis.count;
    return total;
  }
  // From the first byte to past the last.
  [[gnu::always_inline]] std::int64_t span_bytes() const {
    std::int64_t span = bytes;
#pragma GCC unroll 5
    for (const Axis& axis : axes) span += (axis.count - 1) * axis.pitch_bytes;
    return span;
  }
  // Calls visit(address) for each segment.
  template <class Visit, std::size_t Rank = max_nd_dims>
  void for_each_segment(const Visit& visit, std::int64_t offset = 0) const {
    if constexpr (Rank == 0) {
      visit(address + offset);
    } else {
      const Axis& axis = axes[Rank - 1];
      for (std::int64_t i = 0; i < axis.count; ++i) {
        for_each_segment<Visit, Rank - 1>(visit, offset + i * axis.pitch_bytes);
      }
    }
  }
};

// Calls visit(begin, end). Axes whose segments touch or overlap become one range.
template <class Visit>
void for_each_range(Access access, const Visit& visit) {
  for (Access::Axis& axis : access.axes) {
    if (axis.pitch_bytes > access.bytes) continue;
    access.bytes += (axis.count - 1) * axis.pitch_bytes;
    axis.count = 1;
  }
  access.for_each_segment([&](std::uint64_t begin) { visit(begin, begin + access.bytes); });
}

template <class Kind>
concept TouchesNothing =
    OneOf<Kind, ScalarWork, CleanCache, ReadStatus, SetAtomicAdd, CrossCoreWait, SyncInstruction>;

// Calls visit(Access) for all that one instruction touches, reads first. The instruction must be
// within its limits. `staging` is the buffer that Load and Store use on this core.
template <class Visit>
class AccessLister {
 public:
  AccessLister(Space staging, const Visit& visit) : staging_(staging), visit_(visit) {}

  void operator()(const TouchesNothing auto& /*none*/) const {}

  void operator()(const ScalarRead& i) const { add({i.space, reads, i.address, i.bytes}); }
  void operator()(const ScalarWrite& i) const { add({i.space, writes, i.address, i.bytes}); }
  void operator()(const PollSlots& i) const {
    add({Space::gm, reads, raw(i.first), sizeof(std::uint32_t), {{{i.count, i.pitch_bytes}}}});
  }
  void operator()(const ScalarMove& i) const {
    const auto side = [&](bool write, std::int64_t address, std::int64_t pitch) {
      if (pitch < 0) address += (std::int64_t{i.count} - 1) * pitch;
      add({Space::ub,
           write,
           static_cast<std::uint64_t>(address),
           i.element_bytes,
           {{{i.count, std::abs(pitch)}}}});
    };
    side(reads, i.src, i.src_pitch_bytes);
    side(writes, i.dst, i.dst_pitch_bytes);
  }

  void operator()(const Load& i) const {
    const Bursts& b = i.bursts;
    if (b.bytes == 0) return;
    add({Space::gm, reads, raw(i.src), b.bytes, {{{b.count, b.gm_pitch_bytes()}}}});
    add({staging_, writes, i.dst, i.local_burst_bytes(), {{{b.count, i.local_pitch_bytes()}}}});
  }
  void operator()(const Store& i) const {
    const Bursts& b = i.bursts;
    add({staging_, reads, i.src, b.bytes, {{{b.count, i.local_pitch_bytes()}}}});
    add({Space::gm, writes, raw(i.dst), b.bytes, {{{b.count, b.gm_pitch_bytes()}}}});
  }
  void operator()(const LoadNd& i) const {
    Access source{Space::gm, reads, raw(i.src), i.element_bytes};
    Access destination{Space::ub, writes, i.dst, i.element_bytes};
    for (std::size_t axis = 0; axis < i.rank; ++axis) {
      const LoadNd::Axis& a = i.axes[axis];
      source.axes[axis] = {a.size, a.src_stride * i.element_bytes};
      destination.axes[axis] = {a.size, std::int64_t{a.dst_stride} * i.element_bytes};
    }
    add(source);
    add(destination);
  }

  void operator()(const ThreadCopy& i) const {
    for (const bool write : {reads, writes}) {
      for (std::int64_t at = i.first; at < i.first + i.count;) at += thread_box(i, at, write);
    }
  }

  void operator()(const LaneWise auto& i) const {
    const auto& [dst, sources, lanes, size] = i.operands();
    for (const Operand& source : sources) operand(reads, source, lanes, size);
    operand(writes, dst, lanes, size);
  }
  void operator()(const CopyBlocks& i) const {
    const std::int64_t bytes = i.blocks * block_bytes;
    add({Space::ub, reads, i.src, bytes, {{{i.count, bytes + i.src_gap_blocks * block_bytes}}}});
    add({Space::ub, writes, i.dst, bytes, {{{i.count, bytes + i.dst_gap_blocks * block_bytes}}}});
  }
  void operator()(const BlockBroadcast& i) const {
    add({Space::ub, reads, i.src, i.repeats * blocks_per_repeat * i.element_bytes});
    operand(writes, i.dst, Lanes::leading(i.repeats), i.element_bytes);
  }
  void operator()(const Gather& i) const {
    if (i.count == 0) return;
    add({Space::ub, reads, i.offsets, std::int64_t{i.count} * 4});
    add({Space::ub, reads, std::uint64_t{i.src} + i.least_offset, i.src_bytes - i.least_offset});
    add({Space::ub, writes, i.dst, std::int64_t{i.count} * i.element_bytes});
  }
  void operator()(const TransposeTile& i) const {
    add({Space::ub, reads, i.src, fractal_bytes});
    add({Space::ub, writes, i.dst, fractal_bytes});
  }
  void operator()(const TransposeBlocks& i) const {
    const std::int64_t bytes = i.element_bytes == 1 ? block_bytes / 2 : block_bytes;
    const auto side = [&](bool write, const auto& list, std::int64_t stride, bool high_half) {
      const std::int64_t pitch = stride * block_bytes;
      const std::uint64_t offset = (i.repeats == 1 ? pitch : 0) + (high_half ? 32 - bytes : 0);
      for (const LocalAddress address : list) {
        add({Space::ub, write, address + offset, bytes, {{{i.repeats, pitch}}}});
      }
    };
    side(reads, i.src, i.src_repeat_stride, i.src_high_half);
    side(writes, i.dst, i.dst_repeat_stride, i.dst_high_half);
  }
  void operator()(const HasFields auto& i) const {
    const LaneFields fields = fields_of(i);
    const auto side = [&](bool write, const Field& field) {
      fields.for_each_recurring_run([&](const LaneRun& run, std::int64_t repeats) {
        add({Space::ub,
             write,
             static_cast<std::uint64_t>(run.first_byte(field)),
             run.bytes(field),
             {{{repeats, field.repeat_pitch_bytes}}}});
      });
    };
    for (const Field& source : fields.sources()) side(reads, source);
    side(writes, fields.dst());
  }
  void operator()(const GatherMask& i) const {
    const Access::Axis repeats{i.repeats, i.src_repeat_stride * block_bytes};
    if (i.src_block_stride == 1) {
      add({Space::ub, reads, i.src, i.read_bytes(), {{repeats}}});
    } else {
      const Access::Axis blocks{ceil_div(i.read_bytes(), block_bytes),
                                i.src_block_stride * block_bytes};
      add({Space::ub, reads, i.src, block_bytes, {{blocks, repeats}}});
    }
    if (i.pattern) {
      add({Space::ub,
           reads,
           i.pattern->address,
           ceil_div(i.count, 8),
           {{{i.repeats, i.pattern->repeat_stride * block_bytes}}}});
    }
    add({Space::ub, writes, i.dst, i.kept() * i.element_bytes});
  }
  void operator()(const Reduce& i) const {
    const std::int64_t size = element_bytes(i.dtype);
    operand(reads, i.src, i.lanes, size);
    for_each_lane_segment(i.lanes, size, [&](const LaneSegment& segment) {
      const std::int64_t begin = segment.first_block * block_bytes + segment.offset_bytes;
      const std::int64_t first = begin / i.group_bytes();
      const std::int64_t end = ceil_div(begin + segment.blocks * segment.bytes, i.group_bytes());
      add({Space::ub,
           writes,
           static_cast<std::uint64_t>(i.dst + segment.first_repeat * i.dst_pitch_bytes() +
                                      first * i.result_bytes()),
           (end - first) * i.result_bytes(),
           {{{segment.repeats, i.dst_pitch_bytes()}}}});
    });
  }
  void operator()(const WholeReduce& i) const { (*this)(i.in_full()); }

  void operator()(const LoadMatrix& i) const {
    const std::int64_t size = i.element_bytes;
    add({Space::gm,
         reads,
         raw(i.src),
         i.columns * size,
         {{{i.rows, i.src_pitch_elements * size}}}});
    add({Space::l1, writes, i.dst, padded_elements(i.rows, i.columns) * size});
  }
  void operator()(const LoadFractals& i) const {
    const std::int64_t each = i.bytes_each();
    add({Space::l1,
         reads,
         i.src,
         each,
         {{{i.count, i.src_stride_fractals * each}, {i.rows, i.src_row_stride_fractals * each}}}});
    add({i.to, writes, i.dst, i.bytes()});
  }
  void operator()(const FillFractals& i) const { add({i.to, writes, i.dst, i.bytes()}); }
  void operator()(const Mmad& i) const {
    add({Space::l0a, reads, i.left, padded_elements(i.m, i.k) * element_bytes(i.dtype)});
    add({Space::l0b, reads, i.right, padded_elements(i.k, i.n) * element_bytes(i.dtype)});
    add({Space::l0c, writes, i.dst, padded_elements(i.m, i.n) * 4});
  }
  void operator()(const StoreMatrix& i) const {
    const std::int64_t size = element_bytes(i.to);
    add({Space::l0c, reads, i.src, padded_elements(i.rows, i.columns) * 4});
    add({Space::gm,
         writes,
         raw(i.dst),
         i.columns * size,
         {{{i.rows, i.dst_pitch_elements * size}}}});
  }

 private:
  static constexpr bool reads = false;
  static constexpr bool writes = true;

  static std::int64_t padded_elements(std::int64_t rows, std::int64_t columns) {
    return round_up(rows, fractal_side) * round_up(columns, fractal_side);
  }

  [[gnu::always_inline]] void add(const Access& access) const {
    if (!access.empty()) visit_(access);
  }

  // Adds the largest box of the copy's elements that starts at this one, and returns how many.
  std::int64_t thread_box(const ThreadCopy& i, std::int64_t first, bool write) const {
    const ThreadWalk walk(i, first);
    const std::int64_t left = i.first + i.count - first;
    Access box{Space::gm, write, raw(write ? walk.dst() : walk.src()), i.element_bytes};
    std::int64_t elements = 1;
    for (std::size_t k = 0; k < std::min<std::size_t>(i.rank, max_nd_dims); ++k) {
      const ThreadCopy::Axis& axis = i.axes[k];
      const std::int64_t items = std::min(axis.size - walk.index(k), left / elements);
      const std::int64_t pitch =
          std::int64_t{write ? axis.dst_stride : axis.src_stride} * i.element_bytes;
      box.axes[k] = {items, std::abs(pitch)};
      box.address += std::min<std::int64_t>((items - 1) * pitch, 0);
      elements *= items;
      if (items < axis.size) break;
    }
    add(box);
    return elements;
  }

  void operand(bool write, const Operand& operand, const Lanes& lanes, std::int64_t size) const {
    for_each_lane_segment(lanes, size, [&](const LaneSegment& segment) {
      add({Space::ub,
           write,
           static_cast<std::uint64_t>(segment.address(operand)),
           segment.bytes,
           {{{segment.blocks, operand.block_stride * block_bytes},
             {segment.repeats, operand.repeat_stride * block_bytes}}}});
    });
  }

  Space staging_;
  const Visit& visit_;
};

template <class Visit>
void for_each_access(const Instruction& instruction, Space staging, const Visit& visit) {
  std::visit(AccessLister<Visit>(staging, visit), instruction);
}

}  // namespace npusim::isa
