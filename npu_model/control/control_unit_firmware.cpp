// The firmware's registers. They refuse whatever breaks the protocol.
#include <array>
#include <utility>

#include "npu_model/control/control_unit.hpp"
#include "npu_model/firmware/driver.hpp"

namespace npusim {
namespace {

using firmware::Register;

enum class IndexKind : std::uint8_t { none, word, event, stream };
struct RegisterFacts {
  std::string_view name;
  IndexKind index;
};

const RegisterFacts& facts_of(Register which) {
#define NPUSIM_FACTS(name, index) RegisterFacts{#name, IndexKind::index},
  static constexpr std::array facts{NPUSIM_FIRMWARE_REGISTERS(NPUSIM_FACTS)};
#undef NPUSIM_FACTS
  return facts.at(static_cast<std::size_t>(which));
}

}  // namespace

void ControlUnit::check_index(Register which, std::uint32_t index) const {
  const auto& [name, kind] = facts_of(which);
  if (kind == IndexKind::stream && index >= abi::max_streams) {
    throw processor_.fault(fmt::format("used {} of stream {}, which does not exist", name, index));
  }
  if (kind == IndexKind::event && index >= abi::max_events) {
    throw processor_.fault(fmt::format("used event {}, which does not exist", index));
  }
  const Chip& chip = environment_.chip;
  const std::int64_t cores =
      which == Register::free_cube_cores ? chip.cube_cores : chip.vector_cores;
  if (kind == IndexKind::word && index > 0 && index >= ceil_div(cores, 64)) {
    throw processor_.fault(fmt::format("used word {} of {}, which does not exist", index, name));
  }
}

void ControlUnit::require(bool allowed, std::string_view verb, std::uint32_t index) const {
  if (allowed) return;
  const Stream& stream = streams_[index];
  constexpr std::array stages{"has not been taken", "has been taken and not started", "is running",
                              "has ended and not been retired"};
  const std::string state =
      stream.stage == Stage::in_ring && !has_queued_task(stream)
          ? "which has no task"
          : fmt::format("whose {} {}",
                        stream.stage == Stage::in_ring              ? "task"
                        : stream.task.kind == abi::TaskKind::kernel ? "kernel"
                                                                    : "copy or event",
                        stages.at(static_cast<std::size_t>(stream.stage)));
  throw processor_.fault(fmt::format("{} for stream {}, {}", verb, index, state));
}

std::uint64_t ControlUnit::read(Register which, std::uint32_t index) {
  check_index(which, index);
  const Chip& chip = environment_.chip;
  switch (which) {
    case Register::vector_cores: return chip.vector_cores;
    case Register::cube_cores: return chip.cube_cores;
    case Register::ring_depth: return chip.firmware_ring_depth;
    case Register::cycle: return now();
    case Register::queued_streams:
      return streams_where([this](const Stream& it) { return has_queued_task(it); });
    case Register::ended_streams:
      return streams_where([](const Stream& it) { return it.stage == Stage::ended; });
    case Register::free_engines: return engines_.free_engines();
    case Register::free_vector_cores: return dispatcher_.free_cores(isa::CoreKind::vector, index);
    case Register::free_cube_cores: return dispatcher_.free_cores(isa::CoreKind::cube, index);
    case Register::event: return engines_.event_value(index);
    case Register::ring_base: return streams_[index].ring.base;
    case Register::doorbell: return arrived_doorbell(streams_[index]);
    case Register::tasks_done: return streams_[index].ring.tasks_done;
    case Register::priority: return streams_[index].ring.priority;
    case Register::engine:
      require(streams_[index].stage != Stage::in_ring &&
                  streams_[index].task.kind != abi::TaskKind::kernel,
              "read engine", index);
      return static_cast<std::uint64_t>(streams_[index].engine);
    case Register::work_cycles:
      require(streams_[index].stage == Stage::ended, "read work_cycles", index);
      return streams_[index].work;
    case Register::take:
    case Register::launch:
    case Register::start:
    case Register::retire:
    case Register::interrupt: break;
  }
  throw processor_.fault(fmt::format("read {}, which can only be written", facts_of(which).name));
}

void ControlUnit::fetch(DeviceAddress address, void* out, std::size_t bytes) try {
  if (std::cmp_greater(bytes, environment_.chip.memory_bytes())) fail("the chip has fewer");
  environment_.memory.read(address, out, static_cast<std::int64_t>(bytes));
} catch (const Error& error) {
  throw processor_.fault(fmt::format("fetched {} bytes: {}", bytes, error.what()));
}

bool ControlUnit::write(Register which, std::uint32_t index, std::uint32_t value) try {
  check_index(which, index);
  switch (which) {
    case Register::take: take(index); return false;
    case Register::launch: launch(index, value); return true;
    case Register::start: return start_engine(index);
    case Register::retire: retire(index); return false;
    case Register::interrupt: set_interrupt(true); return false;
    default:
      throw processor_.fault(fmt::format("wrote {}, which can only be read", facts_of(which).name));
  }
} catch (const Error& error) {
  if (error.code() == ErrorCode::firmware_error) throw;  // the stream may not even be in use
  task_failed(index, error);
  return false;
}

void ControlUnit::take(std::uint32_t index) {
  Stream& stream = streams_[index];
  require(has_queued_task(stream), "wrote take", index);
  const std::uint64_t entry = stream.ring.tasks_done % environment_.chip.firmware_ring_depth;
  stream.task = environment_.memory.read_as<abi::TaskDescriptor>(
      DeviceAddress{stream.ring.base + entry * sizeof(abi::TaskDescriptor)});
  stream.record = {.kind = stream.task.kind,
                   .stream = index,
                   .task = stream.ring.tasks_done,
                   .queued = stream.queued_at.front(),
                   .taken = now()};
  stream.queued_at.pop_front();
  stream.stage = Stage::taken;
  if (stream.task.kind == abi::TaskKind::kernel) {
    dispatcher_.latch(stream.task, stream.record);
  } else {
    stream.engine = engines_.engine_for(stream.task, stream.record);
  }
}

// An engine's own fixed cost was measured with the start in it, so the two overlap.
void ControlUnit::note_start(Stream& stream) {
  stream.stage = Stage::started;
  const Chip& chip = environment_.chip;
  stream.record.start =
      abi::is_event(stream.task.kind)
          ? now()
          : processor_.spend({"start task", chip.cycles_in_ns(chip.firmware_task_start_ns),
                              stream.record.stream});
  environment_.tell(&ChipObserver::task_started, stream.record);
}

void ControlUnit::launch(std::uint32_t index, std::uint32_t core) {
  Stream& stream = streams_[index];
  require(stream.stage != Stage::in_ring && stream.task.kind == abi::TaskKind::kernel,
          "wrote launch", index);
  if (stream.stage == Stage::taken) note_start(stream);
  dispatcher_.launch(index, core);
}

bool ControlUnit::start_engine(std::uint32_t index) {
  Stream& stream = streams_[index];
  require(stream.stage == Stage::taken && stream.task.kind != abi::TaskKind::kernel, "wrote start",
          index);
  if ((engines_.free_engines() & firmware::unit_of(stream.engine)) == 0) {
    throw processor_.fault(fmt::format("wrote start for stream {}, whose engine is busy", index));
  }
  note_start(stream);
  engines_.start(stream.engine, stream.task, stream.record);
  return !abi::is_event(stream.task.kind);
}

void ControlUnit::retire(std::uint32_t index) {
  Stream& stream = streams_[index];
  require(stream.stage == Stage::ended, "wrote retire", index);
  try {
    sync_.task_ends(stream.record);
  } catch (const Error& error) {
    throw Error(ErrorCode::vector_core_exception, error.what());
  }
  if (stream.task.kind == abi::TaskKind::record_event) {
    engines_.record_event(stream.task, stream.record.end);
  }
  const bool event = abi::is_event(stream.task.kind);
  if (event) environment_.tell(&ChipObserver::event_passed, stream.record, stream.task);
  environment_.tell(&ChipObserver::task_finished, stream.record);
  if (!event) records_.push_back(std::move(stream.record));
  if (on_task_end) on_task_end(index);
  stream.stage = Stage::in_ring;
  ++stream.ring.tasks_done;
  owes_interrupt_ = true;
  if (!stream.queued_at.empty() && !has_queued_task(stream)) await_doorbell(stream);
  environment_.tell(&ChipObserver::ring_changed, index,
                    stream.ring.doorbell - stream.ring.tasks_done);
}

}  // namespace npusim
