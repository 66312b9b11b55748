#include "npu_model/check/kernel_checker.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "npu_model/check/soft_sync.hpp"
#include "npu_model/cpu_copy.hpp"

namespace npusim::check {
namespace {

using isa::Space;

Effect effect_of(const Operation& operation, const isa::Access& access) {
  if (!access.write) return {Effect::Kind::read};
  if (const auto* write = std::get_if<isa::ScalarWrite>(&operation.instruction)) {
    const std::uint64_t written = ~std::uint64_t{0} >> (64 - 8 * write->bytes);
    return {Effect::Kind::scalar_write, write->bytes, write->bits & written};
  }
  const auto& [dtype, arithmetic] = operation.atomic;
  if (!dtype) return {Effect::Kind::write};
  return {Effect::Kind::atomic_add, static_cast<std::uint8_t>(*dtype),
          static_cast<std::uint64_t>(arithmetic)};
}

}  // namespace

KernelChecker::KernelChecker(const Chip& chip, const DeviceOptions& options, MemoryMap& memory)
    : chip_(chip),
      timing_only_(options.timing_only),
      memory_(memory),
      history_(memory),
      downloads_(memory, history_, options.warn != nullptr ? options.warn : log_warning),
      blocks_(chip.vector_cores + chip.cube_cores) {
  memory.on_host_access = [this](DeviceAddress address, std::int64_t bytes, bool writes) {
    host_accesses(address, bytes, writes);
  };
}

// The tasks cannot run now, since what their kernels refer to may be gone.
KernelChecker::~KernelChecker() {
  if (!read_ahead_of_tasks_ || halted_) return;
  log_error(
      "missing synchronize: the host read device memory, and tasks queued before that never ran");
}

void KernelChecker::recycle(DeviceAddress address, std::int64_t bytes) {
  const Allocation* allocation = memory_.find(address);
  if (allocation == nullptr || bytes <= 0 || !allocation->holds(address, bytes)) return;
  history_.settle(raw(address), raw(address + bytes));
}

void KernelChecker::guard(std::uint32_t stream, std::uint64_t task, const SpareBytes& spare) {
  guards_[{stream, task}].push_back(spare);
}

std::optional<std::string> KernelChecker::last_writer(DeviceAddress address) {
  return history_.last_writer(raw(address));
}

void KernelChecker::doorbell_rang(std::uint32_t stream, std::uint64_t tasks_written) {
  tasks_.submitted(stream, tasks_written);
}

void KernelChecker::task_started(const TaskRecord& task) {
  history_.forget_freed_memory();
  tasks_.started(task.stream);
}

void KernelChecker::event_passed(const TaskRecord& task, const abi::TaskDescriptor& descriptor) {
  tasks_.pass_event(task.stream, descriptor);
}

void KernelChecker::task_finished(const TaskRecord& task) {
  caches_.task_finished(tasks_.id(task.stream));
  tasks_.finished(task.stream);
  read_ahead_of_tasks_ = read_ahead_of_tasks_ && !tasks_.all_finished();
  copies_[task.stream] = {};
  guards_.erase({task.stream, task.task});
}

void KernelChecker::restarting() {
  history_.settle_all();
  caches_.clear();
  tasks_ = {};
  halted_ = read_ahead_of_tasks_ = false;
  for (auto& block : blocks_) block.reset();
  copies_ = {};
  guards_.clear();
  signals_sent_.clear();
  signals_received_.clear();
}

std::shared_ptr<const Actor> KernelChecker::new_actor(const TaskRecord& task, std::string name) {
  return std::make_shared<Actor>(Actor{++actors_, tasks_.id(task.stream), std::move(name)});
}

void KernelChecker::host_accesses(DeviceAddress address, std::int64_t bytes, bool writes) {
  if (!writes && (halted_ || tasks_.all_acknowledged())) return;
  read_ahead_of_tasks_ = read_ahead_of_tasks_ || (!writes && !tasks_.all_finished());
  // After a fault nothing runs, and nothing is left to synchronize with.
  if (halted_) recycle(address, bytes);
  access_in_bulk(address, bytes, writes, tasks_.host_stamp());
}

void KernelChecker::copy_started(const TaskRecord& task, const abi::CopyItem& item) {
  Timestamp& stamp = copies_[task.stream];
  if (!stamp.actor) {
    stamp.actor = new_actor(
        task, fmt::format("the copy that is task {} of stream {}", task.task, task.stream));
    stamp.others = tasks_.before(task.stream);
  }
  // The items of a batch run in order, and each reads before it writes.
  ++stamp.own.front();
  access_in_bulk(item.src, static_cast<std::int64_t>(item.bytes), false, stamp);
  access_in_bulk(item.dst, static_cast<std::int64_t>(item.bytes), true, stamp);
  if (item.bytes > 0 && memory_.at(item.dst, 1).on_host()) {
    downloads_.check(item.src, static_cast<std::int64_t>(item.bytes));
  }
}

void KernelChecker::cpu_started(const TaskRecord& task, const abi::CpuCopy& copy) {
  Timestamp stamp;
  stamp.actor = new_actor(task, fmt::format("{} on the AI CPU, stream {}", task.name, task.stream));
  stamp.others = tasks_.before(task.stream);
  for (const bool writes : {false, true}) {
    ++stamp.own.front();
    CopySide(copy, writes).for_each_run([&](DeviceAddress address, std::int64_t bytes) {
      access_in_bulk(address, bytes, writes, stamp);
    });
  }
}

void KernelChecker::access_in_bulk(DeviceAddress address, std::int64_t bytes, bool writes,
                                   const Timestamp& stamp) {
  if (bytes == 0 || memory_.at(address, bytes).on_host()) return;
  access_memory(
      {Space::gm, writes, raw(address), bytes},
      {stamp.actor, {stamp.own.front()}, {writes ? Effect::Kind::write : Effect::Kind::read}},
      stamp);
  if (!writes) return;
  history_.set_worth(raw(address), raw(address + bytes), Worth::value);
  downloads_.forget_tails(raw(address), raw(address + bytes));
}

void KernelChecker::block_started(const CoreId& core, const TaskRecord& task,
                                  const isa::BlockInfo& block, const LocalBuffers& buffers,
                                  Cycles /*dispatched*/) {
  std::string name = fmt::format("kernel {}, {}", task.name, npusim::describe(core, block));
  if (task.stream != 0) name += fmt::format(", stream {}", task.stream);
  blocks_[core.number] = std::make_unique<Block>(
      &task, HappensBefore(new_actor(task, std::move(name)), tasks_.before(task.stream)),
      UnwrittenBytes(marks_.try_emplace(core.number, chip_, core.kind).first->second,
                     timing_only_ ? nullptr : &buffers, history_));
}

void KernelChecker::block_finished(const CoreId& core, Cycles /*at*/) {
  const std::unique_ptr<Block> block = std::move(blocks_[core.number]);
  tasks_.learn(block->task->stream, *block->order.stamp_of(isa::Pipe::scalar).others);
}

void KernelChecker::issued(const CoreId& core, const Operation& operation) {
  blocks_[core.number]->order.issued(operation);
}

void KernelChecker::started(const CoreId& core, const Operation& operation) {
  Block& block = *blocks_[core.number];
  block.order.started(operation);
  if (const auto* signal = std::get_if<isa::CrossCoreSet>(&operation.instruction)) {
    signals_sent_[{core.number, signal->mode, signal->id}].push_back(
        block.order.stamp_after(operation.pipe));
  }
  if (const auto* move = std::get_if<isa::Store>(&operation.instruction);
      move != nullptr && move->dropped_bytes > 0) {
    downloads_.note_dropped_tail(*move, operation.where,
                                 *block.order.stamp_of(operation.pipe).actor);
  }
  const Space staging = isa::staging_buffer(core.kind);
  if (const auto* move = std::get_if<isa::Load>(&operation.instruction);
      move != nullptr && move->dropped_bytes > 0) {
    // What an earlier tile left in the tail is not what the kernel wants.
    block.hazards.begin_operation(operation);
    const std::uint64_t tail = move->dst + move->bursts.bytes;
    for (std::uint64_t at = tail; at < tail + move->dropped_bytes; ++at) {
      if (block.hazards.is_left_over(staging, at)) block.unwritten.forget(staging, at);
    }
  }
  // Only its last look counts, which it takes when it is released.
  if (std::holds_alternative<isa::PollSlots>(operation.instruction)) return;

  std::optional<Timestamp> stamp;
  std::vector<isa::Access> stores;
  isa::for_each_access(operation.instruction, staging, [&](const isa::Access& access) {
    if (!stamp) {
      stamp = block.order.stamp_of(operation.pipe);
      block.hazards.begin_operation(operation);
    }
    if (access.space != Space::gm) {
      block.hazards.access(access, block.order.position(operation.pipe, access.write), *stamp);
      block.unwritten.prepare(access);
    } else if (access.write) {
      stores.push_back(access);
    } else {
      access_from_core(block, operation, access);
    }
  });
  // Before the store enters the history, since an atomic add needs an earlier write.
  if (stamp) block.unwritten.follow(operation);
  for (const isa::Access& store : stores) {
    refuse_spare_bytes(*block.task, store);
    access_from_core(block, operation, store);
  }
}

void KernelChecker::cached_line_written(const CoreId& core, const CachedLine& line) {
  caches_.written_back(line, blocks_[core.number]->order.position(isa::Pipe::scalar, false));
}

void KernelChecker::access_from_core(const Block& block, const Operation& operation,
                                     const isa::Access& access) {
  const Timestamp stamp = block.order.stamp_of(operation.pipe);
  AccessRecord record{stamp.actor,
                      block.order.position(operation.pipe, access.write),
                      effect_of(operation, access),
                      isa::name_of(operation.instruction),
                      operation.where,
                      nullptr,
                      operation.number};
  caches_.access(operation, access, record, stamp);
  access_memory(access, std::move(record), stamp);
}

void KernelChecker::access_memory(const isa::Access& access, AccessRecord record,
                                  const Timestamp& stamp) {
  const Allocation& allocation = memory_.at(DeviceAddress{access.address}, 1);
  const bool may_be_polled = !timing_only_ || allocation.contents() == Contents::control;
  // The host's writes wake no core that polls.
  if (access.write && may_be_polled && !record.actor->is_host()) {
    record.signal = signal_of(access, stamp, allocation, history_);
  }
  history_.access(access, record, stamp);
}

void KernelChecker::refuse_spare_bytes(const TaskRecord& task, const isa::Access& write) const {
  const auto guarded = guards_.find({task.stream, task.task});
  if (guarded == guards_.end()) return;
  for (const SpareBytes& spare : guarded->second) {
    for_each_range(write, [&](std::uint64_t begin, std::uint64_t end) {
      if (begin >= raw(spare.end) || end <= raw(spare.begin)) return;
      fail("this writes GM {:#x}, past the end of a buffer in the workspace",
           std::max(begin, raw(spare.begin)));
    });
  }
}

// Signals of two modes raise one counter, so the later meeting must wait for all of the earlier.
void KernelChecker::take_signal(Block& block, int id,
                                const std::shared_ptr<const Meeting>& meeting) {
  const std::shared_ptr<const Meeting> last = std::exchange(block.last_meetings[id], meeting);
  const auto precedes = [&](const Timestamp& sender) { return meeting->news.covers(sender); };
  if (last && last->mode != meeting->mode && !std::ranges::all_of(last->senders, precedes)) {
    fail("the signals may overtake each other: id {} serves two modes, and nothing orders them",
         id);
  }
  block.order.learn(meeting->news);
}

void KernelChecker::released(const CoreId& core, const Operation& operation) {
  Block& block = *blocks_[core.number];
  if (const auto* wait = std::get_if<isa::CrossCoreWait>(&operation.instruction)) {
    auto& signals = signals_received_[{core.number, wait->id}];
    take_signal(block, wait->id, signals.front());
    signals.pop_front();
  } else if (const auto* poll = std::get_if<isa::PollSlots>(&operation.instruction)) {
    block.order.learn(learnt_by(*poll, block.order.stamp_of(operation.pipe), history_));
    isa::for_each_access(operation.instruction, Space::ub, [&](const isa::Access& slots) {
      access_from_core(block, operation, slots);
    });
  } else {
    block.order.released(operation);
  }
}

void KernelChecker::cores_met(const isa::CrossCoreSet& signal, std::span<const CoreId> senders,
                              std::span<const CoreId> receivers, Cycles /*at*/) {
  const auto meeting = std::make_shared<Meeting>(Meeting{signal.mode});
  for (const CoreId& sender : senders) {
    auto& sent = signals_sent_[{sender.number, signal.mode, signal.id}];
    meeting->news.add(meeting->senders.emplace_back(std::move(sent.front())));
    sent.pop_front();
  }
  for (const CoreId& receiver : receivers) {
    signals_received_[{receiver.number, signal.id}].push_back(meeting);
  }
}

}  // namespace npusim::check
