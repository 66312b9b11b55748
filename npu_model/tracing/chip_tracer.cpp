#include "npu_model/tracing/chip_tracer.hpp"

#include <algorithm>
#include <map>

#include "npu_model/memory/memory_map.hpp"
#include "npu_model/tracing/core_tracer.hpp"
#include "npu_model/tracing/layout.hpp"
#include "npu_model/tracing/memory_tracer.hpp"
#include "npu_model/tracing/stream_tracer.hpp"

namespace npusim {
namespace {

// Unfinished work is drawn this far past a halt; else the last wait of a deadlock has no length.
constexpr double halt_margin_ns = 500;

// A one-bit signal that stays high for at least a cycle, so that a waveform shows it.
class PulseSignal {
 public:
  PulseSignal(TraceSink& sink, const Meaning& meaning)
      : sink_(sink),
        id_(sink.declare_signal(wire_signal("chip.control", meaning, 1, "Firmware"))) {}

  void raise(Cycles now) {
    sink_.change(id_, now, 1);
    if (falls_at_ > now) sink_.change(id_, falls_at_, 1);
    falls_at_ = now + 1;
  }
  void lower(Cycles now) { sink_.change(id_, std::max(now, falls_at_), 0); }
  void restart() { falls_at_ = 0; }

 private:
  TraceSink& sink_;
  SignalId id_;
  Cycles falls_at_ = 0;
};

class ChipTracer : public ChipObserver {
 public:
  ChipTracer(TraceSink& sink, const Environment& environment)
      : sink_(sink),
        environment_(environment),
        doorbell_(sink, wire::doorbell),
        interrupt_(sink, wire::interrupt),
        fault_(sink, wire::fault),
        processor_(
            sink.declare_signal(wire_signal("chip.control.processor", wire::busy, 1, "Firmware"))),
        copies_(sink.declare_signal(wire_signal("chip.control.dma", wire::copies, 8, "Firmware"))),
        memory_(std::in_place, sink, environment.chip) {}

  void firmware_worked(const FirmwareWork& work) override {
    std::vector<TraceArg> args;
    if (work.stream) args.push_back({"stream", std::int64_t{*work.stream}});
    if (work.core) {
      args.insert(args.end(), {{"block", work.block},
                               {"core", work.core->index},
                               {"core_kind", isa::core_kind_name(work.core->kind)}});
    }
    const Cycles end = work.start + work.cycles;
    const LaneId lane = sink_.declare_lane({"Firmware", "processor", lane_order::firmware});
    sink_.slice({lane, work.start, end, work.name, SliceKind::span, args});
    sink_.change(processor_, work.start, 1);
    sink_.change(processor_, end, 0);
  }

  void doorbell_rang(std::uint32_t index, std::uint64_t tasks_written) override {
    doorbell_.raise(now());
    doorbell_.lower(now());
    stream(index).doorbell_rang(tasks_written, now());
    mark("doorbell");
  }

  void ring_changed(std::uint32_t index, std::uint64_t tasks) override {
    stream(index).ring_changed(tasks, now());
  }

  void interrupt_changed(bool raised) override {
    if (!raised) return interrupt_.lower(now());
    interrupt_.raise(now());
    mark("interrupt");
  }

  void task_started(const TaskRecord& task) override { stream(task.stream).task_started(task); }

  void task_finished(const TaskRecord& task) override {
    stream(task.stream).task_finished(task, now());
    const auto running = [](const auto& entry) { return entry.second.running(); };
    if (std::ranges::none_of(streams_, running)) memory_->flush();
  }

  void faulted(const Error& error) override {
    fault_.raise(now());
    mark("fault", std::array<TraceArg, 2>{{{"message", error.what()},
                                           {"code", static_cast<std::int64_t>(error.code())}}});
  }

  void halted() override {
    Cycles end = now();
    for (const auto& [number, core] : cores_) end = std::max(end, core.latest());
    end += environment_.chip.cycles_in_ns(halt_margin_ns);
    for (auto& [number, core] : cores_) core.halt(end);
    for (auto& [index, tracer] : streams_) tracer.halt(end);
    memory_->flush();
  }

  void restarting() override {
    cores_.clear();
    streams_.clear();
    memory_.emplace(sink_, environment_.chip);
    doorbell_.restart();
    interrupt_.restart();
    copies_in_flight_ = 0;
  }

  void block_started(const CoreId& id, const TaskRecord& task, const isa::BlockInfo& block,
                     const LocalBuffers& /*buffers*/, Cycles dispatched) override {
    if (!sink_.wants_core(id.index)) return;
    cores_.try_emplace(id.number, sink_, id).first->second.block_started(task, block, dispatched);
  }
  void entered(const CoreId& id, Cycles from, Cycles fetched, Cycles to) override {
    if (CoreTracer* core = traced(id)) core->entered(from, fetched, to);
  }
  void block_finished(const CoreId& id, Cycles at) override {
    if (CoreTracer* core = traced(id)) core->block_finished(at);
  }
  void issued(const CoreId& id, const Operation& operation) override {
    if (CoreTracer* core = traced(id)) core->issued(operation);
  }
  void started(const CoreId& id, const Operation& operation) override {
    if (CoreTracer* core = traced(id)) core->started(operation, now());
  }
  void released(const CoreId& id, const Operation& operation) override {
    if (CoreTracer* core = traced(id)) core->released(operation, now());
  }
  void finished(const CoreId& id, const Operation& operation) override {
    if (CoreTracer* core = traced(id)) core->finished(operation);
  }
  void blocked(const CoreId& id, Stall cause, Cycles at) override {
    if (CoreTracer* core = traced(id)) core->blocked(cause, at);
  }
  void accounted(const CoreId& id, isa::Pipe pipe, const Operation& operation,
                 std::optional<Stall> cause, Cycles from, Cycles to) override {
    if (CoreTracer* core = traced(id)) core->accounted(pipe, operation, cause, from, to);
  }

  void cores_met(const isa::CrossCoreSet& signal, std::span<const CoreId> senders,
                 std::span<const CoreId> receivers, Cycles at) override {
    const std::array<TraceArg, 3> args{{{"flag", std::int64_t{signal.id}},
                                        {"senders", std::ssize(senders)},
                                        {"receivers", std::ssize(receivers)}}};
    const LaneId lane = sink_.declare_lane({"Firmware", "sync unit", lane_order::firmware});
    sink_.slice({lane, at, at, "cores met", SliceKind::span, args});
  }

  void memory_served(const MemoryEvent& event) override { memory_->add(event); }

  void copy_started(const TaskRecord& task, const abi::CopyItem& item) override {
    const auto on_host = [&](DeviceAddress address) {
      const auto bytes = static_cast<std::int64_t>(item.bytes);
      return bytes > 0 && environment_.memory.at(address, bytes).on_host();
    };
    const char* direction = on_host(item.src) ? (on_host(item.dst) ? "host copy" : "upload")
                                              : (on_host(item.dst) ? "download" : "device copy");
    stream(task.stream).copy_started(item, direction, now());
    sink_.change(copies_, now(), ++copies_in_flight_);
  }

  void copy_finished(const TaskRecord& task) override {
    stream(task.stream).copy_finished(now());
    if (copies_in_flight_ > 0) sink_.change(copies_, now(), --copies_in_flight_);
  }

  void cpu_started(const TaskRecord& task, const abi::CpuCopy& /*copy*/) override {
    stream(task.stream).cpu_started(now());
  }
  void cpu_finished(const TaskRecord& task) override { stream(task.stream).cpu_finished(now()); }

 private:
  Cycles now() const { return environment_.clock.now(); }

  StreamTracer& stream(std::uint32_t index) {
    return streams_.try_emplace(index, sink_, index).first->second;
  }

  CoreTracer* traced(const CoreId& id) {
    const auto found = cores_.find(id.number);
    return found == cores_.end() ? nullptr : &found->second;
  }

  void mark(std::string_view name, std::span<const TraceArg> args = {}) {
    const LaneId lane = sink_.declare_lane({"Firmware", "events", lane_order::firmware});
    sink_.slice({lane, now(), now(), name, SliceKind::span, args});
  }

  TraceSink& sink_;
  const Environment& environment_;
  PulseSignal doorbell_;
  PulseSignal interrupt_;
  PulseSignal fault_;
  SignalId processor_;
  SignalId copies_;
  std::int64_t copies_in_flight_ = 0;
  std::optional<MemoryTracer> memory_;
  std::map<std::uint32_t, StreamTracer> streams_;
  std::map<std::int64_t, CoreTracer> cores_;
};

}  // namespace

std::unique_ptr<ChipObserver> make_chip_tracer(TraceSink& sink, const Environment& environment) {
  return std::make_unique<ChipTracer>(sink, environment);
}

}  // namespace npusim
