#include "npu_model/isa/instruction.hpp"

#include <fmt/format.h>

#include <array>

#include "base/overloaded.hpp"

namespace npusim::isa {
namespace {

struct Kind {
  std::string_view name;
  Pipe pipe;  // unless the instruction names its own
};

// In the order of Instruction's alternatives.
constexpr auto kinds = std::to_array<Kind>({
    {"ScalarWork", Pipe::scalar},
    {"ScalarMove", Pipe::scalar},
    {"ScalarWrite", Pipe::scalar},
    {"ScalarRead", Pipe::scalar},
    {"ReadStatus", Pipe::scalar},
    {"SetFlag", Pipe::scalar},
    {"WaitFlag", Pipe::scalar},
    {"Barrier", Pipe::scalar},
    {"SetAtomicAdd", Pipe::scalar},
    {"Load", Pipe::mte2},
    {"LoadNd", Pipe::mte2},
    {"Store", Pipe::mte3},
    {"Copy", Pipe::vector},
    {"CopyBlocks", Pipe::vector},
    {"Duplicate", Pipe::vector},
    {"BlockBroadcast", Pipe::vector},
    {"Gather", Pipe::vector},
    {"TransposeTile", Pipe::vector},
    {"TransposeBlocks", Pipe::vector},
    {"Cast", Pipe::vector},
    {"Binary", Pipe::vector},
    {"BinaryScalar", Pipe::vector},
    {"Iota", Pipe::vector},
    {"CrossCoreSet", Pipe::scalar},
    {"CrossCoreWait", Pipe::scalar},
    {"PollSlots", Pipe::scalar},
    {"LoadMatrix", Pipe::mte2},
    {"LoadFractals", Pipe::mte1},
    {"Mmad", Pipe::cube},
    {"StoreMatrix", Pipe::fix},
});
static_assert(kinds.size() == std::variant_size_v<Instruction>);

std::string describe_flag(const Flag& flag) {
  return fmt::format("{}->{} id {}", pipe_name(flag.from), pipe_name(flag.to), flag.id);
}

std::string describe_move(const Bursts& bursts, std::uint64_t from, std::uint64_t to) {
  return fmt::format("{} x {} B from {:#x} to {:#x}", bursts.count, bursts.bytes, from, to);
}

std::string operands_of(const Instruction& instruction) {
  return std::visit(
      Overloaded{
          [](const ScalarWork& i) { return fmt::format("{} cycles", i.cycles); },
          [](const ScalarRead& i) {
            return fmt::format("{} B at {} {:#x}", i.bytes, space_name(i.space), i.address);
          },
          [](const ScalarWrite& i) {
            return fmt::format("{} B at {} {:#x}", i.bytes, space_name(i.space), i.address);
          },
          [](const SetFlag& i) { return describe_flag(i.flag); },
          [](const WaitFlag& i) { return describe_flag(i.flag); },
          [](const Barrier& i) { return std::string(i.pipe ? pipe_name(*i.pipe) : "all pipes"); },
          [](const SetAtomicAdd& i) { return std::string(i.dtype ? dtype_name(*i.dtype) : "off"); },
          [](const CrossCoreSet& i) {
            return fmt::format("mode {} id {}", static_cast<int>(i.mode), i.id);
          },
          [](const CrossCoreWait& i) { return fmt::format("id {}", i.id); },
          [](const PollSlots& i) { return fmt::format("{} from {:#x}", i.count, raw(i.first)); },
          [](const Load& i) { return describe_move(i.bursts, raw(i.src), i.dst); },
          [](const Store& i) { return describe_move(i.bursts, i.src, raw(i.dst)); },
          [](const LoadNd& i) {
            return fmt::format("{} axes from {:#x} to {:#x}", i.rank, raw(i.src), i.dst);
          },
          [](const LoadMatrix& i) {
            return fmt::format("{} x {} from {:#x} to {:#x}", i.rows, i.columns, raw(i.src), i.dst);
          },
          [](const StoreMatrix& i) {
            return fmt::format("{} x {} from {:#x} to {:#x}", i.rows, i.columns, i.src, raw(i.dst));
          },
          [](const Mmad& i) { return fmt::format("{} x {} x {}", i.m, i.k, i.n); },
          [](const TransposeBlocks& i) {
            return fmt::format("{} repeats from {:#x} to {:#x}", i.repeats, i.src[0], i.dst[0]);
          },
          [](const auto& i) {
            if constexpr (requires { i.dst.address; }) {
              return fmt::format("to {:#x}", i.dst.address);
            } else if constexpr (requires { i.dst; }) {
              return fmt::format("to {:#x}", i.dst);
            } else {
              return std::string();
            }
          }},
      instruction);
}

}  // namespace

Pipe pipe_of(const Instruction& instruction) {
  if (const auto* set = std::get_if<SetFlag>(&instruction)) return set->flag.from;
  if (const auto* wait = std::get_if<WaitFlag>(&instruction)) return wait->flag.to;
  if (const auto* barrier = std::get_if<Barrier>(&instruction)) {
    return barrier->pipe.value_or(Pipe::scalar);
  }
  if (const auto* signal = std::get_if<CrossCoreSet>(&instruction)) return signal->pipe;
  return kinds[instruction.index()].pipe;
}

std::string_view name_of(const Instruction& instruction) { return kinds[instruction.index()].name; }

std::string describe(const Instruction& instruction) {
  const std::string operands = operands_of(instruction);
  return operands.empty() ? std::string(name_of(instruction))
                          : fmt::format("{}({})", name_of(instruction), operands);
}

}  // namespace npusim::isa
