#include "npu_model/isa/instruction.hpp"

#include <fmt/format.h>

#include "base/overloaded.hpp"

namespace npusim::isa {
namespace {

LocalAddress address_of(LocalAddress address) { return address; }
LocalAddress address_of(const Operand& operand) { return operand.address; }

std::string describe_move(const Bursts& bursts, std::uint64_t from, std::uint64_t to) {
  return fmt::format("{} x {} B{} from {:#x} to {:#x}", bursts.count, bursts.bytes,
                     bursts.singly ? ", singly," : "", from, to);
}

std::string operands_of(const Instruction& instruction) {
  return std::visit(
      Overloaded{
          [](const ScalarWork& i) { return fmt::format("{} cycles", i.cycles); },
          [](const OneOf<ScalarRead, ScalarWrite> auto& i) {
            return fmt::format("{} B at {} {:#x}", i.bytes, space_name(i.space), i.address);
          },
          [](const CleanCache& i) {
            return i.address ? fmt::format("{:#x}", raw(*i.address)) : "all lines";
          },
          [](const ReadStatus&) { return std::string(); },
          [](const OneOf<SetFlag, WaitFlag> auto& i) {
            return fmt::format("{}->{} id {}", pipe_name(i.flag.from), pipe_name(i.flag.to),
                               i.flag.id);
          },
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
          [](const ThreadCopy& i) {
            return fmt::format("{} x {} B by {} threads from {:#x} to {:#x}", i.count,
                               i.element_bytes, i.threads, raw(i.src), raw(i.dst));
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
          [](const OneOf<ScalarMove, LoadFractals, FillFractals, VectorInstruction> auto& i) {
            return fmt::format("to {:#x}", address_of(i.dst));
          }},
      instruction);
}

}  // namespace

Pipe pipe_of(const Instruction& instruction) {
  return std::visit([](const auto& i) { return i.opcode().pipe; }, instruction);
}

std::string_view name_of(const Instruction& instruction) {
  return std::visit([](const auto& i) { return i.opcode().name; }, instruction);
}

std::string describe(const Instruction& instruction) {
  const std::string operands = operands_of(instruction);
  return operands.empty() ? std::string(name_of(instruction))
                          : fmt::format("{}({})", name_of(instruction), operands);
}

}  // namespace npusim::isa
