#include "npu_model/control/engines.hpp"

#include <algorithm>

#include "npu_model/firmware/driver.hpp"

namespace npusim {

using abi::TaskKind;
using firmware::Engine;

Engines::Engines(Environment& environment, TaskListener& listener)
    : environment_(environment),
      listener_(listener),
      channels_{DmaChannel("upload", environment, environment.chip.link_upload_gb_per_s,
                           environment.chip.link_latency_ns, listener),
                DmaChannel("download", environment, environment.chip.link_download_gb_per_s,
                           environment.chip.link_latency_ns, listener),
                DmaChannel("device_copy", environment, environment.chip.link_device_copy_gb_per_s,
                           environment.chip.firmware_task_start_ns, listener)},
      cpu_("ai_cpu", environment, listener),
      event_timer_("events", environment) {}

std::vector<MemoryPort*> Engines::ports() {
  std::vector<MemoryPort*> all;
  for (DmaChannel& channel : channels_) all.push_back(&channel.port);
  return all;
}

void Engines::reset() {
  for (DmaChannel& channel : channels_) channel.reset();
  cpu_.reset();
  event_timer_.clear();
  events_.fill(0);
  waits_.clear();
}

std::vector<abi::CopyItem> Engines::items_of(const abi::TaskDescriptor& task) const {
  if (task.kind == TaskKind::copy) return {task.copy};
  const auto count = static_cast<std::int64_t>(task.copy.bytes / sizeof(abi::CopyItem));
  if (count == 0) fail("the batched copy has no item");
  const std::int64_t bytes = count * static_cast<std::int64_t>(sizeof(abi::CopyItem));
  const Allocation& list = environment_.memory.at(task.copy.src, bytes);
  std::vector<abi::CopyItem> items(count);
  list.read(task.copy.src, reinterpret_cast<std::byte*>(items.data()), bytes);
  return items;
}

Engine Engines::engine_for(const abi::TaskDescriptor& task, TaskRecord& record) const {
  if (abi::is_event(task.kind)) return Engine::events;
  if (task.kind == TaskKind::cpu_copy) {
    const auto name = environment_.memory.read_as<abi::CpuCopy>(task.arguments).name;
    record.name.assign(name.begin(), std::ranges::find(name, 0));
    return Engine::ai_cpu;
  }
  if (task.kind != TaskKind::copy && task.kind != TaskKind::batched_copy) {
    fail("the task descriptor is of no known kind");
  }
  const abi::CopyItem first = task.kind == TaskKind::copy
                                  ? task.copy
                                  : environment_.memory.read_as<abi::CopyItem>(task.copy.src);
  const auto on_host = [&](DeviceAddress address) {
    return first.bytes > 0 && environment_.memory.at(address, 0).on_host();
  };
  if (on_host(first.src)) return Engine::upload;
  return on_host(first.dst) ? Engine::download : Engine::device_copy;
}

std::uint64_t Engines::free_engines() const {
  std::uint64_t bits = firmware::unit_of(Engine::events);
  if (cpu_.is_free()) bits |= firmware::unit_of(Engine::ai_cpu);
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    if (channels_[index].is_free()) bits |= firmware::unit_of(static_cast<Engine>(index));
  }
  return bits;
}

void Engines::start(Engine engine, const abi::TaskDescriptor& task, TaskRecord& record) {
  if (engine == Engine::ai_cpu) {
    cpu_.start(record, environment_.memory.read_as<abi::CpuCopy>(task.arguments));
  } else if (engine != Engine::events) {
    channels_[static_cast<std::size_t>(engine)].start(record, items_of(task));
  } else if (task.kind == TaskKind::record_event) {
    end_event(record);
  } else {
    waits_.push_back({&task, &record});
    release_waits();
  }
}

void Engines::record_event(const abi::TaskDescriptor& task, Cycles at) {
  std::uint32_t& value = events_[task.event % abi::max_events];
  value = std::max(value, task.event_value);
  if (raw(task.copy.dst) != 0) environment_.memory.write(task.copy.dst, &at, sizeof(at));
  release_waits();
}

void Engines::release_waits() {
  std::erase_if(waits_, [this](const Wait& wait) {
    const bool reached = event_value(wait.task->event) >= wait.task->event_value;
    if (reached) end_event(*wait.record);
    return reached;
  });
}

void Engines::end_event(const TaskRecord& record) {
  const Chip& chip = environment_.chip;
  const Cycles now = environment_.clock.now();
  event_timer_.call_at(now + chip.cycles_in_ns(chip.firmware_event_ns),
                       [this, stream = record.stream, blocked = now - record.start] {
                         listener_.task_ended(stream, blocked);
                       });
}

}  // namespace npusim
