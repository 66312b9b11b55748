#include "npu_model/firmware/task_scheduler.hpp"

#include <bit>

namespace npusim::firmware {

using abi::TaskKind;

TaskScheduler::TaskScheduler(Registers& registers) noexcept
    : registers_(&registers),
      vector_cores_(static_cast<std::uint32_t>(registers.read(Register::vector_cores, 0))),
      cube_cores_(static_cast<std::uint32_t>(registers.read(Register::cube_cores, 0))) {}

template <class T>
T TaskScheduler::load(std::uint64_t address) noexcept {
  std::array<std::uint64_t, sizeof(T) / 8> words{};
  for (std::uint64_t& word : words) {
    word = registers_->read(Register::memory, address);
    address += sizeof(word);
  }
  return std::bit_cast<T>(words);
}

void TaskScheduler::service() noexcept {
  if (halt_on_fault()) return;
  collect_finished();
  // One stream's event can release another, so go round until none moves.
  for (bool moved = true; moved;) {
    moved = false;
    for (auto busy = registers_->read(Register::busy_streams, 0); busy != 0; busy &= busy - 1) {
      const auto stream = static_cast<std::uint32_t>(std::countr_zero(busy));
      if (!streams_[stream].active) begin_task(stream);
      if (halt_on_fault()) return;
      const bool done = step(stream);
      if (done) registers_->write(Register::task_end, stream, 1);
      if (halt_on_fault()) return;
      if (!done) continue;
      streams_[stream].active = false;
      registers_->write(Register::tasks_done, stream,
                        registers_->read(Register::tasks_done, stream) + 1);
      registers_->write(Register::interrupt, 0, 1);
      moved = true;
    }
  }
}

void TaskScheduler::collect_finished() noexcept {
  for (auto core = registers_->read(Register::finished_core, 0); core != nothing;
       core = registers_->read(Register::finished_core, 0)) {
    --streams_[owners_[core] - 1].at_work;
    owners_[core] = 0;
  }
  for (auto stream = registers_->read(Register::finished_copy, 0); stream != nothing;
       stream = registers_->read(Register::finished_copy, 0)) {
    --streams_[stream].at_work;
  }
}

void TaskScheduler::begin_task(std::uint32_t stream) noexcept {
  const std::uint64_t entry =
      registers_->read(Register::tasks_done, stream) % registers_->read(Register::ring_depth, 0);
  const std::uint64_t address =
      registers_->read(Register::ring_base, stream) + entry * sizeof(abi::TaskDescriptor);
  streams_[stream] = {.active = true, .task = load<abi::TaskDescriptor>(address)};
  registers_->write(Register::task_begin, stream, address);
}

// Returns whether the stream's task has ended.
bool TaskScheduler::step(std::uint32_t stream) noexcept {
  const abi::TaskDescriptor& task = streams_[stream].task;
  switch (task.kind) {
    case TaskKind::kernel: return step_kernel(stream);
    case TaskKind::copy:
    case TaskKind::batched_copy: return step_copy(stream);
    case TaskKind::cpu_copy: return step_cpu_copy(stream);
    case TaskKind::record_event: record_event(task); return true;
    case TaskKind::wait_event: return events_[task.event % abi::max_events] >= task.event_value;
  }
  return true;
}

bool TaskScheduler::step_kernel(std::uint32_t stream) noexcept {
  Stream& state = streams_[stream];
  const bool cube = state.task.cube_program != abi::ProgramId{};
  if (cube && state.task.vector_program != abi::ProgramId{}) {
    dispatch_mixed(stream);
  } else {
    const std::uint32_t end = cube ? vector_cores_ + cube_cores_ : vector_cores_;
    for (auto core = cube ? vector_cores_ : 0; core < end && state.begun < state.task.blocks;
         ++core) {
      if (owners_[core] == 0) launch(core, stream, state.begun++);
    }
  }
  return state.begun == state.task.blocks && state.at_work == 0;
}

// A block starts only when its cube core and that group's vector cores are all free.
void TaskScheduler::dispatch_mixed(std::uint32_t stream) noexcept {
  Stream& state = streams_[stream];
  const std::uint32_t ratio = state.task.vector_ratio;
  for (std::uint32_t group = 0;
       group < cube_cores_ && 2 * group + ratio <= vector_cores_ && state.begun < state.task.blocks;
       ++group) {
    const std::uint32_t cube = vector_cores_ + group;
    if (owners_[cube] != 0 || owners_[2 * group] != 0 || owners_[2 * group + ratio - 1] != 0) {
      continue;
    }
    launch(cube, stream, state.begun);
    for (std::uint32_t i = 0; i < ratio; ++i)
      launch(2 * group + i, stream, state.begun * ratio + i);
    ++state.begun;
  }
}

void TaskScheduler::launch(std::uint32_t core, std::uint32_t stream, std::uint64_t block) noexcept {
  owners_[core] = static_cast<std::uint8_t>(stream + 1);
  ++streams_[stream].at_work;
  registers_->write(Register::launch, core, block << 8 | stream);
}

bool TaskScheduler::step_copy(std::uint32_t stream) noexcept {
  Stream& state = streams_[stream];
  if (state.at_work > 0) return false;
  const bool batched = state.task.kind == TaskKind::batched_copy;
  abi::CopyItem item = state.task.copy;
  if (state.begun == (batched ? item.bytes / sizeof(item) : 1)) return true;
  if (batched) item = load<abi::CopyItem>(raw(item.src) + state.begun * sizeof(item));
  registers_->write(Register::copy_dst, stream, raw(item.dst));
  registers_->write(Register::copy_src, stream, raw(item.src));
  registers_->write(Register::copy_bytes, stream, item.bytes);
  registers_->write(Register::copy_start, stream, state.begun == 0 ? 1 : 0);
  ++state.begun;
  ++state.at_work;
  return false;
}

bool TaskScheduler::step_cpu_copy(std::uint32_t stream) noexcept {
  Stream& state = streams_[stream];
  if (state.begun == 0) {
    registers_->write(Register::cpu_start, stream, raw(state.task.arguments));
    state.begun = state.at_work = 1;
  }
  return state.at_work == 0;
}

void TaskScheduler::record_event(const abi::TaskDescriptor& task) noexcept {
  std::uint32_t& value = events_[task.event % abi::max_events];
  if (task.event_value > value) value = task.event_value;
  if (raw(task.copy.dst) != 0) {
    registers_->write(Register::memory, raw(task.copy.dst), registers_->read(Register::cycle, 0));
  }
}

bool TaskScheduler::halt_on_fault() noexcept {
  if (halted_) return true;
  const std::uint64_t fault = registers_->read(Register::fault, 0);
  if (fault == nothing) return false;
  const auto stream = static_cast<std::uint32_t>(fault);
  const abi::Completion completion{registers_->read(Register::tasks_done, stream),
                                   static_cast<ErrorCode>(fault >> 32), stream};
  std::uint64_t address = registers_->read(Register::completion_base, stream);
  for (const std::uint64_t word : std::bit_cast<std::array<std::uint64_t, 2>>(completion)) {
    registers_->write(Register::memory, address, word);
    address += sizeof(word);
  }
  registers_->write(Register::halt, 0, std::uint64_t{1} << stream);
  registers_->write(Register::interrupt, 0, 1);
  halted_ = true;
  return true;
}

}  // namespace npusim::firmware
