#include "npu_model/check/kernel_checker.hpp"

#include "base/error.hpp"
#include "npu_model/core/block_launch.hpp"

namespace npusim::check {
namespace {

using isa::Space;
using Piece = MemoryHistory::Piece;

// Witnesses are numbered from here, after the writers that are no instruction.
constexpr std::uint32_t first_witness = MemoryHistory::host + 1;

Witness witness_of(const Operation& operation, const Position& position) {
  Witness witness{position, isa::name_of(operation.instruction), operation.where};
  if (const auto* write = std::get_if<isa::ScalarWrite>(&operation.instruction)) {
    witness.value = write->bits;
  } else {
    witness.adds = operation.atomic_add.has_value();
  }
  return witness;
}

}  // namespace

KernelChecker::KernelChecker(const Chip& chip, const DeviceOptions& options, MemoryMap& memory)
    : chip_(chip),
      timing_only_(options.timing_only),
      memory_(memory),
      history_(memory),
      witnesses_(first_witness) {
  memory.on_host_write = [this](DeviceAddress address, std::int64_t bytes) {
    history_.written_by_host(address, bytes);
  };
}

std::optional<std::string> KernelChecker::last_writer(DeviceAddress address) {
  std::uint32_t writer = MemoryHistory::nobody;
  history_.for_each_piece(raw(address), 1, false, [&](const Piece& piece) {
    if (piece.writers != nullptr) writer = piece.writers[0] & ~MemoryHistory::put_back;
  });
  if (writer < first_witness) return std::nullopt;
  return describe_witness(writer);
}

std::string KernelChecker::describe_witness(std::uint32_t number) const {
  const Witness& witness = witnesses_[number];
  const Block& block = blocks_[witness.position.block];
  return fmt::format("{} at {} in kernel {}, {}", witness.name, describe(witness.where),
                     tasks_[block.task].name, describe(block.core, block.info));
}

void KernelChecker::task_started(const TaskRecord& task) {
  running_[&task] = tasks_.size();
  tasks_.push_back({task.name});
}

void KernelChecker::task_finished(const TaskRecord& task) {
  tasks_[running_.extract(&task).mapped()].successors_from = tasks_.size();
  if (running_.empty()) slots_.clear();
}

void KernelChecker::restarting() {
  history_.forget_witnesses();
  witnesses_.resize(first_witness);
  tasks_.clear();
  running_.clear();
  blocks_.clear();
  signals_sent_.clear();
  signals_received_.clear();
  slots_.clear();
}

void KernelChecker::copy_finished(const TaskRecord& /*task*/, const abi::CopyItem& item) {
  history_.written_by_host(item.dst, static_cast<std::int64_t>(item.bytes));
}

void KernelChecker::block_started(const CoreId& core, const TaskRecord& task,
                                  const isa::BlockInfo& block, const LocalBuffers& buffers,
                                  Cycles /*dispatched*/) {
  CoreState& state = cores_.try_emplace(core.number, chip_, core.kind, history_).first->second;
  state.order = HappensBefore(static_cast<BlockNumber>(blocks_.size()));
  state.hazards.begin_block();
  state.unwritten.begin_block(timing_only_ ? nullptr : &buffers);
  blocks_.push_back({running_.at(&task), core, block});
}

void KernelChecker::issued(const CoreId& core, const Operation& operation) {
  cores_.at(core.number).order.issued(operation);
}

void KernelChecker::started(const CoreId& core, const Operation& operation) {
  CoreState& state = cores_.at(core.number);
  const Witness witness = witness_of(operation, state.order.started(operation));
  if (const auto* signal = std::get_if<isa::CrossCoreSet>(&operation.instruction)) {
    signals_sent_[{core.number, signal->mode, signal->id}].push_back(
        state.order.publish(operation.pipe, true));
  }
  // Polling is meant to race with the writes that it waits for.
  if (std::holds_alternative<isa::PollSlots>(operation.instruction)) return;

  bool touches_memory = false;
  const Space staging = core.kind == isa::CoreKind::vector ? Space::ub : Space::l1;
  isa::for_each_access(operation.instruction, staging, [&](const isa::Access& access) {
    if (!std::exchange(touches_memory, true)) state.hazards.begin_operation(witness);
    if (access.space != Space::gm) return state.hazards.access(access, state.order);
    witnesses_.push_back(witness);
    check_device_access(state, access);
    if (access.write) publish_write(state, operation, access);
  });
  if (touches_memory) {
    state.unwritten.follow(operation, static_cast<std::uint32_t>(witnesses_.size() - 1));
  }
}

void KernelChecker::check_device_access(const CoreState& core, const isa::Access& access) {
  const auto self = static_cast<std::uint32_t>(witnesses_.size() - 1);
  std::uint32_t cleared_writer = MemoryHistory::nobody;
  const auto check_piece = [&](const Piece& piece) {
    for (std::int64_t i = 0; i < piece.bytes && piece.writers != nullptr; ++i) {
      if (piece.writers[i] == cleared_writer) continue;
      cleared_writer = piece.writers[i];
      require_order(core, cleared_writer & ~MemoryHistory::put_back, true, access,
                    piece.address + i);
    }
    Touch* reader = piece.readers;
    for_each_block(piece.address, piece.bytes, [&](std::uint64_t block, std::uint32_t mask) {
      if (!access.write) {
        reader->renew(self, mask);
      } else if ((reader->bytes & mask) != 0) {
        require_order(core, reader->witness, false, access, block * isa::block_bytes);
      }
      ++reader;
    });
  };
  access.for_each_run([&](std::uint64_t address) {
    history_.for_each_piece(address, access.bytes, false, check_piece);
  });
}

void KernelChecker::require_order(const CoreState& core, std::uint32_t earlier, bool earlier_wrote,
                                  const isa::Access& access, std::uint64_t address) const {
  if (earlier < first_witness) return;
  const Witness& self = witnesses_.back();
  const Witness& other = witnesses_[earlier];
  if (blocks_[self.position.block].task >=
          tasks_[blocks_[other.position.block].task].successors_from ||
      (access.write && earlier_wrote && self.commutes_with(other)) ||
      core.order.precedes(other.position, self.position.pipe)) {
    return;
  }
  std::string_view kind = "missing barrier between cores";
  if (other.position.block == self.position.block) {
    kind = other.position.pipe == self.position.pipe ? "missing barrier" : "missing flag";
  } else if (access.write && earlier_wrote) {
    kind = "two cores write the same bytes";
  }
  fail("{}: this {} GM {:#x}, which is {} by {}, and nothing orders the two", kind,
       access.write ? "writes" : "reads", address, earlier_wrote ? "written" : "read",
       describe_witness(earlier));
}

// A write to a control buffer may be what another core polls for.
void KernelChecker::publish_write(const CoreState& core, const Operation& operation,
                                  const isa::Access& access) {
  if (operation.pipe != isa::Pipe::scalar &&
      memory_.at(DeviceAddress{access.address}, 1).contents() != Contents::control) {
    return;
  }
  const ProgressOfBlocks progress = core.order.publish(operation.pipe, false);
  access.for_each_run([&](std::uint64_t address) { merge(slots_[address], progress); });
}

void KernelChecker::released(const CoreId& core, const Operation& operation) {
  CoreState& state = cores_.at(core.number);
  if (const auto* wait = std::get_if<isa::CrossCoreWait>(&operation.instruction)) {
    auto& signals = signals_received_[{core.number, wait->id}];
    state.order.learn(signals.front());
    signals.pop_front();
  } else if (const auto* poll = std::get_if<isa::PollSlots>(&operation.instruction)) {
    ProgressOfBlocks progress;
    for (std::int64_t slot = 0; slot < poll->count; ++slot) {
      merge(progress, slots_[raw(poll->first + slot * poll->pitch_bytes)]);
    }
    state.order.learn(progress);
  } else {
    state.order.released(operation);
  }
}

void KernelChecker::cores_met(const isa::CrossCoreSet& signal, std::span<const CoreId> senders,
                              std::span<const CoreId> receivers, Cycles /*at*/) {
  ProgressOfBlocks progress;
  for (const CoreId& sender : senders) {
    auto& sent = signals_sent_[{sender.number, signal.mode, signal.id}];
    merge(progress, sent.front());
    sent.pop_front();
  }
  for (const CoreId& receiver : receivers) {
    signals_received_[{receiver.number, signal.id}].push_back(progress);
  }
}

}  // namespace npusim::check
