#include "npu_model/check/unwritten_bytes.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "npu_model/core/chosen_elements.hpp"
#include "npu_model/core/reductions.hpp"
#include "npu_model/core/vector_unit.hpp"

namespace npusim::check {
namespace {

using namespace isa;

constexpr std::byte has_value{0};
constexpr std::byte fresh_buffer{255};

// A byte loaded from unwritten memory is marked by a hash of its address, so that putting it back
// where it came from can be told from copying it elsewhere. The hash is odd.
std::byte mark_of_address(std::uint64_t address) {
  const std::uint64_t scrambled = address / block_bytes * 0x9E3779B97F4A7C15 >> 40;
  return static_cast<std::byte>(1 + (scrambled + address) % 127 * 2);
}

// Also true of a byte of bits whose first has a value, as the last byte of a comparison's tail.
bool starts_with_value(std::byte mark) { return (mark & std::byte{1}) == has_value; }

// They do when the first has, and each equals the next.
bool all_have_values(const std::byte* marks, std::int64_t bytes) {
  return *marks == has_value && std::memcmp(marks, marks + 1, bytes - 1) == 0;
}

// An element has a value when all bytes of its inputs have.
std::byte worst_of(const std::byte* marks, std::int64_t bytes) {
  return *std::max_element(marks, marks + bytes);
}

// The mark of a byte of bits has a bit set for each of them that lacks a value.
std::byte mark_of_lane(const std::byte* ub, const Field& field, std::int64_t bit) {
  if (field.element_bits >= 8) return worst_of(ub + bit / 8, field.element_bits / 8);
  if (field.element_bits > 1) return ub[bit / 8];
  return (ub[bit / 8] >> bit % 8 & std::byte{1}) == has_value ? has_value : fresh_buffer;
}

// Gives each lane of the destination the mark that `combine` makes of its sources' marks.
void follow_fields(const LaneFields& fields, std::byte* ub, const auto& combine) {
  const Field& dst = fields.dst();
  const std::span<const Field> sources = fields.sources();
  fields.for_each_run([&](const LaneRun& run) {
    const auto is_whole = [&](const Field& source) {
      return run.count > 0 && all_have_values(ub + run.first_byte(source), run.bytes(source));
    };
    if (std::ranges::all_of(sources, is_whole)) {
      std::fill_n(ub + run.first_byte(dst), run.bytes(dst), has_value);
      return;
    }
    for (std::int64_t lane = 0; lane < run.count; ++lane) {
      const auto bit_of = [&](const Field& it) {
        return run.first_bit(it) + lane * it.element_bits;
      };
      std::array<std::byte, 3> marks{};
      for (std::size_t n = 0; n < sources.size(); ++n) {
        marks[n] = mark_of_lane(ub, sources[n], bit_of(sources[n]));
      }
      const std::byte mark = combine(marks, run, lane);
      std::byte* to = ub + bit_of(dst) / 8;
      if (dst.element_bits > 1) {
        std::fill_n(to, ceil_div(dst.element_bits, 8), mark);
      } else {
        const std::byte bit = std::byte{1} << bit_of(dst) % 8;
        *to = mark == has_value ? *to & ~bit : *to | bit;
      }
    }
  });
}

void follow_fields(const LaneFields& fields, std::byte* ub) {
  follow_fields(fields, ub, [](const auto& marks, auto...) { return std::ranges::max(marks); });
}

// Where no bytes move, which operand a bit chooses is unknown, and the better one counts.
void follow_select(const Select& select, const LocalBuffers* buffers, std::byte* ub) {
  const LaneFields fields = fields_of(select);
  follow_fields(fields, ub, [&](const auto& marks, const LaneRun& run, std::int64_t lane) {
    const auto [bit_mark, chosen, other] = marks;
    if (bit_mark != has_value) return bit_mark;
    if (buffers == nullptr) return std::min(chosen, other);
    const std::int64_t bit = run.first_bit(fields.sources()[0]) + lane;
    return (buffers->data(Space::ub)[bit / 8] >> bit % 8 & std::byte{1}) != std::byte{0} ? chosen
                                                                                         : other;
  });
}

void follow_reduce(const Reduce& reduce, std::byte* ub) {
  const std::int64_t size = element_bytes(reduce.dtype);
  for_each_group(reduce, ub, [&](const LaneGroup& group) {
    std::byte mark = has_value;
    for (std::int64_t lane = 0; lane < group.lanes; ++lane) {
      if (group.enabled[lane]) mark = std::max(mark, worst_of(group.elements + lane * size, size));
    }
    std::fill_n(group.result, reduce.result_bytes(), mark);
  });
}

void follow_lanes(const auto& operands, std::byte* ub) {
  const std::int64_t size = operands.element_bytes;
  for_each_enabled(operands, [&](const auto& at, std::int64_t bytes) {
    const auto is_whole = [&](const Operand& source) {
      return all_have_values(ub + at(source), bytes);
    };
    if (std::ranges::all_of(operands.sources, is_whole)) {
      std::fill_n(ub + at(operands.dst), bytes, has_value);
      return;
    }
    for (std::byte* lane = ub; lane < ub + bytes; lane += size) {
      std::byte mark = has_value;
      for (const Operand& source : operands.sources) {
        mark = std::max(mark, worst_of(lane + at(source), size));
      }
      std::fill_n(lane + at(operands.dst), size, mark);
    }
  });
}

// Bit operations mostly combine comparisons, of whose bits only some may have a value.
void follow_bits(const auto& operands, std::byte* ub) {
  for_each_enabled(operands, [&](const auto& at, std::int64_t bytes) {
    for (std::byte* byte = ub; byte < ub + bytes; ++byte) {
      std::byte mark = has_value;
      for (const Operand& source : operands.sources) mark |= byte[at(source)];
      byte[at(operands.dst)] = mark;
    }
  });
}

// Kernels clear a buffer by x - x or x & ~x, which is 0 whatever x holds, unless it is a float.
bool cancels(const Binary& i, const std::optional<Unary>& last_not, const std::byte* ub) {
  if (i.operation == Arithmetic::subtract) return i.left == i.right && !is_float(i.dtype);
  if (i.operation != Arithmetic::bit_and || !last_not || last_not->lanes != i.lanes) return false;
  const auto [to, from] = std::pair(last_not->dst, last_not->src);
  if (ub[to.address] != ub[from.address]) return false;  // a move has written one of them since
  return to != from && ((i.left == to && i.right == from) || (i.left == from && i.right == to));
}

}  // namespace

UnwrittenBytes::UnwrittenBytes(LocalBuffers& marks, const LocalBuffers* buffers,
                               MemoryHistory& history)
    : marks_(marks), history_(history), buffers_(buffers) {
  marks_.fill_lazily(fresh_buffer);
}

void UnwrittenBytes::prepare(const Access& access) {
  const auto begin = static_cast<std::int64_t>(access.address);
  marks_.prepare(access.space, begin, begin + access.span_bytes());
}

void UnwrittenBytes::follow(const Operation& operation) {
  std::byte* ub = marks_.data(Space::ub);
  std::visit(
      Overloaded{
          [&](const Load& i) { follow_load(operation, i); },
          [&](const LoadNd&) { follow_nd(operation); },
          [&](const Store& i) { follow_store(operation, i); },
          [&](const HasFields auto& i) { follow_fields(fields_of(i), ub); },
          [&](const Select& i) { follow_select(i, buffers_, ub); },
          [&](const Reduce& i) { follow_reduce(i, ub); },
          [&](const WholeReduce& i) { follow_reduce(i.in_full(), ub); },
          [&](const Binary& i) {
            if (cancels(i, last_not_, ub)) {
              return follow_lanes(LaneOperands<0>{i.dst, {}, i.lanes, element_bytes(i.dtype)}, ub);
            }
            const bool by_bits =
                i.operation == Arithmetic::bit_and || i.operation == Arithmetic::bit_or;
            by_bits ? follow_bits(i.operands(), ub) : follow_lanes(i.operands(), ub);
          },
          [&](const Unary& i) {
            i.function == UnaryFunction::bit_not ? follow_bits(i.operands(), ub)
                                                 : follow_lanes(i.operands(), ub);
          },
          [&](const LaneWise auto& i) { follow_lanes(i.operands(), ub); },
          // Those that only move bytes move their marks in the same way.
          [&](const Copy&) { execute_in_ub(operation.instruction, ub); },
          [&](const OneOf<ScalarMove, CopyBlocks, BlockBroadcast, TransposeTile,
                          TransposeBlocks> auto&) { execute_in_ub(operation.instruction, ub); },
          [&](const GatherMask& i) {
            gather_masked_bytes(i, buffers_ != nullptr ? buffers_->data(Space::ub) : nullptr, ub);
          },
          [&](const Gather& i) {
            if (buffers_ != nullptr) return gather_bytes(i, buffers_->data(Space::ub), ub);
            std::fill_n(ub + i.dst, i.count * i.element_bytes, has_value);
          },
          [&](const Mmad& i) { follow_strictly(operation, i.accumulate); },
          [&](const StoreMatrix&) {
            follow_strictly(operation, operation.atomic.dtype.has_value());
          },
          [&](const OneOf<ScalarRead, ScalarWrite, PollSlots, LoadMatrix, LoadFractals,
                          FillFractals, ThreadCopy> auto&) { follow_strictly(operation, false); },
          [](const TouchesNothing auto&) {}},
      operation.instruction);
  if (operation.pipe != Pipe::vector) return;
  const auto* unary = std::get_if<Unary>(&operation.instruction);
  last_not_ =
      unary && unary->function == UnaryFunction::bit_not ? std::optional(*unary) : std::nullopt;
}

void UnwrittenBytes::forget(Space space, std::uint64_t address) {
  marks_.data(space)[address] = fresh_buffer;
}

void UnwrittenBytes::load(const Operation& operation, DeviceAddress from, std::int64_t bytes,
                          std::byte* marks) {
  bool unwritten = false;
  std::fill_n(marks, bytes, has_value);
  history_.for_each_unwritten(raw(from), raw(from + bytes),
                              [&](std::uint64_t at, std::uint64_t end) {
                                for (; at < end; ++at) marks[at - raw(from)] = mark_of_address(at);
                                unwritten = true;
                              });
  if (unwritten) last_unwritten_load_ = npusim::describe(operation);
}

void UnwrittenBytes::follow_load(const Operation& operation, const Load& instruction) {
  const Bursts& bursts = instruction.bursts;
  const std::int64_t left = instruction.padding ? instruction.padding->left_bytes : 0;
  for (std::int64_t burst = 0; burst < bursts.count && bursts.bytes > 0; ++burst) {
    std::byte* row =
        marks_.data(marks_.staging()) + instruction.dst + burst * instruction.local_pitch_bytes();
    load(operation, instruction.src + burst * bursts.gm_pitch_bytes(), bursts.bytes, row + left);
    std::fill_n(row, left, has_value);
    std::fill(row + left + bursts.bytes, row + instruction.local_burst_bytes(),
              instruction.padding ? has_value : std::byte{row[0]});
  }
}

// Both sides list their elements in the same order.
void UnwrittenBytes::follow_nd(const Operation& operation) {
  std::vector<std::uint64_t> sources;
  std::size_t next = 0;
  for_each_access(operation.instruction, Space::ub, [&](const Access& access) {
    access.for_each_segment([&](std::uint64_t address) {
      if (!access.write) return sources.push_back(address);
      load(operation, DeviceAddress{sources[next++]}, access.bytes,
           marks_.data(Space::ub) + address);
    });
  });
}

void UnwrittenBytes::follow_store(const Operation& operation, const Store& store) {
  const Bursts& bursts = store.bursts;
  for (std::int64_t burst = 0; burst < bursts.count; ++burst) {
    const std::byte* marks =
        marks_.data(marks_.staging()) + store.src + burst * store.local_pitch_bytes();
    const std::uint64_t begin = raw(store.dst + burst * bursts.gm_pitch_bytes());
    const std::uint64_t end = begin + bursts.bytes;
    if (store.spills) {
      spill(marks, begin, end, bursts.element_bytes, operation.atomic.dtype.has_value());
      continue;
    }
    if (operation.atomic.dtype) require_value(begin, end);
    history_.set_worth(begin, end, Worth::value);
    if (all_have_values(marks, bursts.bytes)) continue;
    for (std::uint64_t at = begin; at < end; ++at, ++marks) {
      if (*marks == has_value) continue;
      if (*marks != mark_of_address(at)) {
        refuse(*marks, fmt::format("the byte that this stores to {:#x}", at));
      }
      history_.set_worth(at, at + 1, Worth::put_back);
    }
  }
}

void UnwrittenBytes::spill(const std::byte* marks, std::uint64_t begin, std::uint64_t end,
                           std::uint64_t element_bytes, bool adds) {
  std::vector<std::pair<ByteRange, Worth>> lacking;  // of what it adds to
  if (adds) {
    history_.for_each_unwritten(begin, end, [&](std::uint64_t from, std::uint64_t to) {
      const bool pads = history_.find(Worth::padding, from, to).has_value();
      lacking.push_back({{from, to}, pads ? Worth::padding : Worth::spilt});
    });
  }
  const auto worth_of = [&](std::uint64_t at) {
    const std::byte first = marks[(at - begin) / element_bytes * element_bytes];
    return starts_with_value(first) ? Worth::value : Worth::spilt;
  };
  const bool may_be_rounded = (end - begin) % block_bytes == 0;
  if (all_have_values(marks, static_cast<std::int64_t>(end - begin))) {
    history_.set_worth(begin, end, Worth::value);
  } else {
    for (std::uint64_t from = begin, to = begin; from < end; from = to) {
      while (to < end && worth_of(to) == worth_of(from)) ++to;
      history_.set_worth(from, to, worth_of(from));
      const std::uint64_t block_end = begin + round_up(from - begin, block_bytes);
      if (may_be_rounded && worth_of(from) == Worth::spilt && from < block_end && block_end <= to) {
        history_.set_worth(from, block_end, Worth::padding);
      }
    }
  }
  for (const auto& [range, worth] : lacking) history_.set_worth(range.begin, range.end, worth);
}

// For instructions that use all that they read, and give a value to all that they write. One that
// `adds` to its destination reads that too.
void UnwrittenBytes::follow_strictly(const Operation& operation, bool adds) {
  // Compiled code reads whole words and structs, and may go on to use only a part.
  const auto* read = std::get_if<ScalarRead>(&operation.instruction);
  const bool part_will_do = read != nullptr && read->cached;
  for_each_access(operation.instruction, marks_.staging(), [&](const Access& access) {
    const bool reads = !access.write || adds;
    access.for_each_segment([&](std::uint64_t address) {
      if (access.space == Space::gm) {
        if (reads) require_value(address, address + access.bytes, part_will_do);
        if (access.write) history_.set_worth(address, address + access.bytes, Worth::value);
        return;
      }
      std::byte* marks = marks_.data(access.space) + address;
      if (part_will_do && std::any_of(marks, marks + access.bytes, starts_with_value)) return;
      if (reads && !all_have_values(marks, access.bytes)) {
        const std::byte* worst = std::max_element(marks, marks + access.bytes);
        refuse(*worst,
               fmt::format("{} {:#x}", space_name(access.space), address + (worst - marks)));
      }
      std::fill_n(marks, access.bytes, has_value);
    });
  });
}

void UnwrittenBytes::require_value(std::uint64_t begin, std::uint64_t end,
                                   bool part_will_do) const {
  std::uint64_t first = end;
  std::uint64_t lacking = 0;
  history_.for_each_unwritten(begin, end, [&](std::uint64_t from, std::uint64_t to) {
    first = std::min(first, from);
    lacking += to - from;
  });
  if (lacking == 0 || (part_will_do && lacking < end - begin)) return;
  fail("this reads GM {:#x}, which was never written", first);
}

void UnwrittenBytes::refuse(std::byte mark, const std::string& use) const {
  if (mark == fresh_buffer || last_unwritten_load_.empty()) {
    fail("{} comes from a part of a buffer that was never written, or whose write no flag awaits",
         use);
  }
  fail("{} comes from device memory that was never written, which {} read", use,
       last_unwritten_load_);
}

}  // namespace npusim::check
