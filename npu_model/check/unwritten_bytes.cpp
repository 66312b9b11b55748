#include "npu_model/check/unwritten_bytes.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/error.hpp"
#include "npu_model/core/block_launch.hpp"
#include "npu_model/core/vector_bytes.hpp"
#include "npu_model/isa/classes.hpp"

namespace npusim::check {
namespace {

using isa::Space;

constexpr std::byte has_value{0};
constexpr std::byte fresh_buffer{255};

// A byte loaded from unwritten memory is marked by a hash of its address, so that putting it back
// where it came from can be told from copying it elsewhere.
std::byte mark_of_address(std::uint64_t address) {
  const std::uint64_t scrambled = address / isa::block_bytes * 0x9E3779B97F4A7C15 >> 40;
  return static_cast<std::byte>(1 + (scrambled + address) % 254);
}

// They do when the first has, and each equals the next.
bool all_have_values(const std::byte* marks, std::int64_t bytes) {
  return *marks == has_value && std::memcmp(marks, marks + 1, bytes - 1) == 0;
}

void spread(const std::byte* from, std::int64_t from_size, std::byte* to, std::int64_t to_size,
            std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i, from += from_size, to += to_size) {
    std::fill_n(to, to_size, *std::max_element(from, from + from_size));
  }
}

}  // namespace

UnwrittenBytes::UnwrittenBytes(LocalBuffers& marks, const LocalBuffers* buffers,
                               MemoryHistory& history)
    : marks_(marks), history_(history), buffers_(buffers) {
  marks_.fill_lazily(fresh_buffer);
}

void UnwrittenBytes::prepare(const isa::Access& access) {
  const auto begin = static_cast<std::int64_t>(access.address);
  marks_.prepare(access.space, begin, begin + access.span_bytes());
}

void UnwrittenBytes::follow(const Operation& operation) {
  using namespace isa;
  const Instruction& instruction = operation.instruction;
  const auto* gather = std::get_if<Gather>(&instruction);
  if (const auto* move = std::get_if<Load>(&instruction)) {
    follow_load(operation, *move);
  } else if (std::holds_alternative<LoadNd>(instruction)) {
    follow_nd(operation);
  } else if (const auto* store = std::get_if<Store>(&instruction)) {
    follow_store(operation, *store);
  } else if (is_one_of<ScalarMove, Copy, CopyBlocks, BlockBroadcast, TransposeTile,
                       TransposeBlocks>(instruction)) {
    compute_in_ub(instruction, marks_.data(Space::ub));
  } else if (gather != nullptr && buffers_ != nullptr) {
    gather_bytes(*gather, buffers_->data(Space::ub), marks_.data(Space::ub));
  } else if (gather != nullptr) {
    std::fill_n(marks_.data(Space::ub) + gather->dst, gather->count * gather->element_bytes,
                has_value);
  } else if (is_one_of<Cast, Binary, BinaryScalar>(instruction)) {
    follow_elements(instruction);
  } else {
    follow_strictly(operation);
  }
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

void UnwrittenBytes::follow_load(const Operation& operation, const isa::Load& instruction) {
  const isa::Bursts& bursts = instruction.bursts;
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
  isa::for_each_access(operation.instruction, Space::ub, [&](const isa::Access& access) {
    access.for_each_run([&](std::uint64_t address) {
      if (!access.write) return sources.push_back(address);
      load(operation, DeviceAddress{sources[next++]}, access.bytes,
           marks_.data(Space::ub) + address);
    });
  });
}

void UnwrittenBytes::follow_store(const Operation& operation, const isa::Store& store) {
  const isa::Bursts& bursts = store.bursts;
  for (std::int64_t burst = 0; burst < bursts.count; ++burst) {
    const std::byte* marks =
        marks_.data(marks_.staging()) + store.src + burst * store.local_pitch_bytes();
    const std::uint64_t begin = raw(store.dst + burst * bursts.gm_pitch_bytes());
    const std::uint64_t end = begin + bursts.bytes;
    if (operation.atomic_add) require_value(begin, end);
    history_.set_put_back(begin, end, false);
    if (all_have_values(marks, bursts.bytes)) continue;
    for (std::uint64_t at = begin; at < end; ++at, ++marks) {
      if (*marks == has_value) continue;
      if (*marks != mark_of_address(at)) {
        refuse(*marks, fmt::format("the byte that this stores to {:#x}", at));
      }
      history_.set_put_back(at, at + 1, true);
    }
  }
}

// An element has a value when all bytes of its inputs have.
void UnwrittenBytes::follow_elements(const isa::Instruction& instruction) {
  std::byte* ub = marks_.data(Space::ub);
  if (const auto* cast = std::get_if<isa::Cast>(&instruction)) {
    return spread(ub + cast->src, element_bytes(cast->from), ub + cast->dst,
                  element_bytes(cast->to), cast->count);
  }
  isa::Binary binary;
  if (const auto* scalar = std::get_if<isa::BinaryScalar>(&instruction)) {
    binary = {scalar->operation, scalar->dtype, scalar->dst,
              scalar->left,      scalar->left,  scalar->lanes};
  } else {
    binary = std::get<isa::Binary>(instruction);
  }
  const std::int64_t size = element_bytes(binary.dtype);
  isa::for_each_lane_run(binary.lanes, size, [&](const isa::LaneRun& run) {
    for (std::int64_t n = 0; n < run.repeats * run.blocks; ++n) {
      const auto at = [&](const isa::Operand& operand) {
        return ub + run.address(operand, n / run.blocks, n % run.blocks);
      };
      std::transform(at(binary.left), at(binary.left) + run.bytes, at(binary.right), at(binary.dst),
                     [](std::byte a, std::byte b) { return std::max(a, b); });
      spread(at(binary.dst), size, at(binary.dst), size, run.bytes / size);
    }
  });
}

// For instructions that use all that they read, and give a value to all that they write.
void UnwrittenBytes::follow_strictly(const Operation& operation) {
  const auto* mmad = std::get_if<isa::Mmad>(&operation.instruction);
  const bool adds = mmad != nullptr ? mmad->accumulate
                                    : operation.atomic_add && isa::is_move(operation.instruction);
  isa::for_each_access(operation.instruction, marks_.staging(), [&](const isa::Access& access) {
    const bool reads = !access.write || (adds && (access.space == Space::gm || mmad != nullptr));
    access.for_each_run([&](std::uint64_t address) {
      if (access.space == Space::gm) {
        if (reads) require_value(address, address + access.bytes);
        if (access.write) history_.set_put_back(address, address + access.bytes, false);
        return;
      }
      std::byte* marks = marks_.data(access.space) + address;
      if (reads && !all_have_values(marks, access.bytes)) {
        const std::byte* worst = std::max_element(marks, marks + access.bytes);
        refuse(*worst,
               fmt::format("{} {:#x}", isa::space_name(access.space), address + (worst - marks)));
      }
      std::fill_n(marks, access.bytes, has_value);
    });
  });
}

void UnwrittenBytes::require_value(std::uint64_t begin, std::uint64_t end) const {
  history_.for_each_unwritten(begin, end, [](std::uint64_t address, std::uint64_t /*end*/) {
    fail("this reads GM {:#x}, which was never written", address);
  });
}

void UnwrittenBytes::refuse(std::byte mark, const std::string& use) const {
  if (mark == fresh_buffer) {
    fail("{} comes from a part of a buffer that was never written, or whose write no flag awaits",
         use);
  }
  fail("{} comes from device memory that was never written, which {} read", use,
       last_unwritten_load_);
}

}  // namespace npusim::check
