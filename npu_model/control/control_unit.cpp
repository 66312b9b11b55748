#include "npu_model/control/control_unit.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "npu_model/control/deadlock_report.hpp"

namespace npusim {
namespace {

using abi::TaskKind;
using firmware::Register;
using isa::CoreKind;

std::uint64_t take_first(std::deque<std::uint64_t>& queue) {
  if (queue.empty()) return firmware::nothing;
  const std::uint64_t first = queue.front();
  queue.pop_front();
  return first;
}

}  // namespace

ControlUnit::ControlUnit(const sc_core::sc_module_name& name, Environment& environment,
                         const ProgramTable& programs, SyncUnit& sync)
    : TimedModule(name, environment.clock),
      environment_(environment),
      programs_(programs),
      sync_(sync),
      upload_("upload", environment, environment.chip.link_upload_gb_per_s,
              std::bind_front(&ControlUnit::copy_ended, this)),
      download_("download", environment, environment.chip.link_download_gb_per_s,
                std::bind_front(&ControlUnit::copy_ended, this)),
      within_("device_copy", environment, environment.chip.link_device_copy_gb_per_s,
              std::bind_front(&ControlUnit::copy_ended, this)),
      cpu_("ai_cpu", environment, std::bind_front(&ControlUnit::copy_ended, this)) {
  reset();
}

void ControlUnit::stop_work() {
  if (failed_streams_ == 0 && busy_streams() != 0) environment_.tell(&ChipObserver::halted);
  cancel_wake();
  for (AiCore* core : cores_) core->reset();
  for (DmaChannel* channel : {&upload_, &download_, &within_}) channel->reset();
  cpu_.reset();
  sync_.reset();
}

void ControlUnit::reset() {
  streams_.fill({});
  finished_cores_.clear();
  finished_copies_.clear();
  fault_ = firmware::nothing;
  fault_message_.clear();
  failed_streams_ = 0;
  interrupt_ = false;
  records_.clear();
  scheduler_.emplace(static_cast<firmware::Registers&>(*this));
}

std::uint64_t ControlUnit::host_read(abi::Register which, std::uint32_t stream) const {
  if (stream >= abi::max_streams) fail("there is no stream {}", stream);
  switch (which) {
    case abi::Register::ring_base: return streams_[stream].ring_base;
    case abi::Register::doorbell: return streams_[stream].doorbell;
    case abi::Register::tasks_done: return streams_[stream].tasks_done;
    case abi::Register::completion_base: return streams_[stream].completion_base;
    case abi::Register::failed_streams: return failed_streams_;
    case abi::Register::sync_address: return raw(SyncUnit::address);
  }
  fail("there is no register {}", static_cast<int>(which));
}

void ControlUnit::host_write(abi::Register which, std::uint32_t stream, std::uint64_t value) {
  const std::uint64_t before = host_read(which, stream);
  Stream& state = streams_[stream];
  if (which == abi::Register::ring_base) {
    state.ring_base = value;
  } else if (which == abi::Register::completion_base) {
    state.completion_base = value;
  } else if (which == abi::Register::doorbell) {
    if (value < before) fail("the doorbell of stream {} cannot go back", stream);
    if (value - state.tasks_done > read(Register::ring_depth, 0)) {
      fail(ErrorCode::stream_full, "the ring of stream {} is full", stream);
    }
    state.doorbell = value;
    environment_.tell(&ChipObserver::doorbell_rang, stream, value);
    wake_at(now());
  } else {
    fail("register {} is read-only", static_cast<int>(which));
  }
}

bool ControlUnit::run_until_interrupt() {
  host_waits_ = true;
  while (!interrupt_ && (sc_core::sc_pending_activity() || time_out())) {
    Simulation::run_until_paused();
  }
  host_waits_ = false;
  if (interrupt_) environment_.tell(&ChipObserver::interrupt_changed, false);
  return std::exchange(interrupt_, false);
}

bool ControlUnit::time_out() {
  if (failed_streams_ != 0 || busy_streams() == 0) return false;
  const auto stuck = std::ranges::find_if(cores_, &AiCore::launch);
  if (stuck != cores_.end()) {
    raise_fault((*stuck)->launch()->task->stream, deadlock_report(**stuck, cores_));
  } else {
    const auto stream = static_cast<std::uint32_t>(std::countr_zero(busy_streams()));
    raise_fault(stream, Error(ErrorCode::stream_sync_timeout,
                              fmt::format("deadlock: stream {} waits for event {}, which no task "
                                          "that can run will record",
                                          stream, streams_[stream].task.event)));
  }
  return true;
}

std::uint64_t ControlUnit::busy_streams() const {
  std::uint64_t busy = 0;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (streams_[i].doorbell != streams_[i].tasks_done) busy |= std::uint64_t{1} << i;
  }
  return busy;
}

std::uint64_t ControlUnit::read(Register which, std::uint64_t index) noexcept {
  const Chip& chip = environment_.chip;
  switch (which) {
    case Register::vector_cores: return chip.vector_cores;
    case Register::cube_cores: return chip.cube_cores;
    case Register::ring_depth: return chip.firmware_ring_depth;
    case Register::cycle: return now();
    case Register::busy_streams: return busy_streams();
    case Register::ring_base:
      selected_stream_ = static_cast<std::uint32_t>(index);
      return streams_[index].ring_base;
    case Register::completion_base: return streams_[index].completion_base;
    case Register::tasks_done: return streams_[index].tasks_done;
    case Register::finished_core: return take_first(finished_cores_);
    case Register::finished_copy: return take_first(finished_copies_);
    case Register::fault: return fault_;
    case Register::memory:
      try {
        return environment_.memory.read_as<std::uint64_t>(DeviceAddress{index});
      } catch (const Error& error) {
        raise_fault(selected_stream_, error);
      }
      return 0;
    default: return 0;
  }
}

void ControlUnit::write(Register which, std::uint64_t index, std::uint64_t value) noexcept {
  if (which >= Register::ring_base && which <= Register::cpu_start) {
    selected_stream_ = static_cast<std::uint32_t>(index);
  }
  try {
    write_or_throw(which, index, value);
  } catch (const Error& error) {
    raise_fault(selected_stream_, error);
  } catch (...) {
    Simulation::pass_on_exception();
  }
}

void ControlUnit::write_or_throw(Register which, std::uint64_t index, std::uint64_t value) {
  Stream& stream = streams_[selected_stream_];
  switch (which) {
    case Register::memory:
      return environment_.memory.write(DeviceAddress{index}, &value, sizeof(value));
    case Register::tasks_done: stream.tasks_done = value; return;
    case Register::task_begin: return begin_task(selected_stream_, DeviceAddress{value});
    case Register::task_end: return end_task(stream);
    case Register::copy_dst: stream.copy.dst = DeviceAddress{value}; return;
    case Register::copy_src: stream.copy.src = DeviceAddress{value}; return;
    case Register::copy_bytes: stream.copy.bytes = value; return;
    case Register::copy_start: return start_copy(stream, value != 0);
    case Register::cpu_start:
      return cpu_.submit(stream.record,
                         environment_.memory.read_as<abi::CpuCopy>(DeviceAddress{value}));
    case Register::launch:
      return launch(*cores_[index], streams_[value % 256], static_cast<std::int64_t>(value / 256));
    case Register::halt:
      stop_work();
      failed_streams_ = value;
      return;
    case Register::interrupt:
      if (!std::exchange(interrupt_, true)) {
        environment_.tell(&ChipObserver::interrupt_changed, true);
      }
      if (host_waits_) sc_core::sc_pause();
      return;
    default: return;
  }
}

void ControlUnit::begin_task(std::uint32_t index, DeviceAddress descriptor) {
  Stream& stream = streams_[index];
  stream.task = environment_.memory.read_as<abi::TaskDescriptor>(descriptor);
  if (stream.task.kind > TaskKind::cpu_copy) fail("the task descriptor is of no known kind");
  stream.record = {
      .kind = stream.task.kind, .stream = index, .task = stream.tasks_done, .start = now()};
  if (stream.task.kind == TaskKind::kernel) latch_kernel(stream);
  if (stream.task.kind == TaskKind::cpu_copy) {
    const auto name = environment_.memory.read_as<abi::CpuCopy>(stream.task.arguments).name;
    stream.record.name.assign(name.begin(), std::ranges::find(name, 0));
  }
  stream.dispatcher_free =
      now() + environment_.chip.cycles_in_ns(environment_.chip.firmware_task_start_ns);
  environment_.tell(&ChipObserver::task_started, stream.record);
}

void ControlUnit::latch_kernel(Stream& stream) const {
  const abi::TaskDescriptor& task = stream.task;
  const Chip& chip = environment_.chip;
  stream.programs = {};
  for (const CoreKind kind : {CoreKind::vector, CoreKind::cube}) {
    const abi::ProgramId id = kind == CoreKind::cube ? task.cube_program : task.vector_program;
    if (id == abi::ProgramId{}) continue;
    const auto found = programs_.find(id);
    if (found == programs_.end() || found->second->kind != kind) {
      fail("no program {} is loaded for {} cores", static_cast<std::uint32_t>(id),
           isa::core_kind_name(kind));
    }
    stream.programs[static_cast<std::size_t>(kind)] = found->second;
    stream.record.name = found->second->name;
  }
  const auto& [vector, cube] = stream.programs;
  if (!vector && !cube) fail("the kernel task names no program");
  if (task.blocks < 1 || task.blocks > abi::max_blocks) {
    fail("kernel {} has {} blocks; 1 to {} are allowed", stream.record.name, task.blocks,
         abi::max_blocks);
  }
  if (vector && cube && task.vector_ratio != 1 && task.vector_ratio != 2) {
    fail("a mixed launch has 1 or 2 vector cores for each cube core, not {}", task.vector_ratio);
  }
  if (cube && (chip.cube_cores == 0 || (vector && chip.vector_cores < task.vector_ratio))) {
    fail(ErrorCode::not_supported, "{} lacks the cores that kernel {} needs", chip.name,
         stream.record.name);
  }
  stream.record.blocks = task.blocks | (vector && cube ? task.vector_ratio << 16 : 0);
  stream.arguments = {};
  if (const Allocation* buffer = environment_.memory.find(task.arguments)) {
    stream.arguments = {raw(buffer->base()), raw(buffer->base() + buffer->bytes())};
  }
  stream.places.assign(cores_.size(), -1);
}

void ControlUnit::end_task(Stream& stream) {
  try {
    sync_.task_ends(stream.record);
  } catch (const Error& error) {
    throw Error(ErrorCode::vector_core_exception, error.what());
  }
  stream.record.end = now();
  const bool event = abi::is_event(stream.task.kind);
  if (event) environment_.tell(&ChipObserver::event_passed, stream.record, stream.task);
  environment_.tell(&ChipObserver::task_finished, stream.record);
  const std::uint32_t index = stream.record.stream;
  if (!event) records_.push_back(std::move(stream.record));
  if (on_task_end) on_task_end(index);
}

void ControlUnit::launch(AiCore& core, Stream& stream, std::int64_t block) {
  const CoreId& id = core.id();
  if (stream.places[id.number] < 0) {
    stream.places[id.number] = static_cast<int>(stream.record.cores.size());
    stream.record.cores.push_back({.kind = id.kind, .index = id.index});
  }
  const std::int64_t ratio = stream.record.blocks >> 16;
  const std::int64_t count =
      stream.task.blocks * (id.kind == CoreKind::vector && ratio > 0 ? ratio : 1);
  const Cycles at = std::max(stream.dispatcher_free, now());
  stream.dispatcher_free =
      at + environment_.chip.cycles_in_ns(environment_.chip.firmware_dispatch_ns);
  const abi::TaskDescriptor& task = stream.task;
  core.run({.task = &stream.record,
            .program = stream.programs[static_cast<std::size_t>(id.kind)].get(),
            .program_id = id.kind == CoreKind::cube ? task.cube_program : task.vector_program,
            .block = {id.kind, block, count, task.arguments, task.constant_bytes > 0},
            .arguments = stream.arguments,
            .constants = {raw(task.constants), raw(task.constants) + task.constant_bytes},
            .vector_ratio = ratio,
            .dispatched = at,
            .place = static_cast<std::size_t>(stream.places[id.number])});
}

void ControlUnit::block_finished(const CoreId& core) {
  finished_cores_.push_back(core.number);
  wake_at(now());
}

void ControlUnit::block_failed(const BlockLaunch& launch, const Error& fault) {
  raise_fault(launch.task->stream, fault);
}

void ControlUnit::start_copy(Stream& stream, bool first) {
  const abi::CopyItem& item = stream.copy;
  const auto bytes = static_cast<std::int64_t>(item.bytes);
  if (bytes < 0) fail("a copy of {} bytes is too long", item.bytes);
  const bool up = bytes > 0 && environment_.memory.at(item.src, bytes).on_host();
  const bool down = bytes > 0 && environment_.memory.at(item.dst, bytes).on_host();
  const Chip& chip = environment_.chip;
  const double set_up_ns = up || down ? chip.link_latency_ns : chip.firmware_task_start_ns;
  DmaChannel& channel = up ? upload_ : (down ? download_ : within_);
  environment_.tell(&ChipObserver::copy_requested, stream.record, item);
  channel.submit(stream.record, item, first ? chip.cycles_in_ns(set_up_ns) : 0);
}

void ControlUnit::copy_ended(const TaskRecord& task, const std::optional<Error>& error) {
  if (error) return raise_fault(task.stream, *error);
  finished_copies_.push_back(task.stream);
  wake_at(now());
}

void ControlUnit::raise_fault(std::uint32_t stream, const Error& error) {
  if (fault_ != firmware::nothing) return;
  fault_ = static_cast<std::uint64_t>(error.code()) << 32 | stream;
  fault_message_ = error.what();
  environment_.tell(&ChipObserver::faulted, error);
  wake_at(now());
}

}  // namespace npusim
