#include "npu_model/tracing/stream_tracer.hpp"

#include <fmt/format.h>

#include <array>

#include "npu_model/tracing/layout.hpp"

namespace npusim {
namespace {

std::string task_name(const TaskRecord& task) {
  switch (task.kind) {
    case abi::TaskKind::kernel:
    case abi::TaskKind::cpu_copy: return task.name;
    case abi::TaskKind::copy: return "copy";
    case abi::TaskKind::batched_copy: return "batched copy";
    case abi::TaskKind::record_event: return "record event";
    case abi::TaskKind::wait_event: return "wait for event";
  }
  return "";
}

}  // namespace

StreamTracer::StreamTracer(TraceSink& sink, std::uint32_t stream)
    : sink_(sink),
      name_(fmt::format("stream {}", stream)),
      tasks_(lane("Streams", lane_order::streams)) {
  const std::string scope = fmt::format("chip.control.stream_{}", stream);
  tasks_written_ = sink.declare_signal(wire_signal(scope, wire::tasks_written, 32, "Firmware"));
  running_ = sink.declare_signal(wire_signal(scope, wire::running, 1, "Firmware"));
  tasks_done_ = sink.declare_signal(wire_signal(scope, wire::tasks_done, 32, "Firmware"));
  ring_depth_ = sink.declare_signal(wire_signal(scope, wire::ring_depth, 32, "Firmware"));
}

void StreamTracer::doorbell_rang(std::uint64_t tasks_written, Cycles now) {
  sink_.change(tasks_written_, now, tasks_written);
}

void StreamTracer::ring_changed(std::uint64_t tasks, Cycles now) {
  sink_.change(ring_depth_, now, tasks);
  const Lane graph{"Firmware", fmt::format("ring of {} (tasks)", name_), lane_order::firmware};
  sink_.sample(sink_.declare_lane(graph), now, static_cast<double>(tasks));
}

void StreamTracer::task_started(const TaskRecord& task) {
  task_ = {task_name(task), static_cast<std::int64_t>(task.task), task.start,
           sink_.take_launch(task.stream, task.task)};
  sink_.change(running_, task.start, 1);
  if (abi::is_event(task.kind)) return;
  sink_.slice({tasks_, task.taken, task.start, "waiting"});
}

void StreamTracer::task_finished(const TaskRecord& task, Cycles now) {
  if (!task_) return;
  draw_task(task.end, {{"queued_cycle", task.queued},
                       {"taken_cycle", task.taken},
                       {"cores", std::ssize(task.cores)},
                       {"bytes_read", task.reads.bytes},
                       {"bytes_written", task.writes.bytes},
                       {"hbm_bytes", task.reads.hbm_bytes + task.writes.hbm_bytes}});
  sink_.change(tasks_done_, now, task.task + 1);
}

void StreamTracer::copy_started(const abi::CopyItem& item, std::string_view direction, Cycles now) {
  copy_ = {std::string(direction), item, now};
}

void StreamTracer::copy_finished(Cycles now) {
  if (!copy_) return;
  const std::array<TraceArg, 3> args{{{"bytes", static_cast<std::int64_t>(copy_->item.bytes)},
                                      {"from", copy_->item.src},
                                      {"to", copy_->item.dst}}};
  sink_.slice(
      {lane("DMA", lane_order::dma), copy_->start, now, copy_->name, SliceKind::span, args});
  copy_.reset();
}

SignalId StreamTracer::cpu_signal() {
  return sink_.declare_signal(wire_signal("chip.control.ai_cpu", wire::running, 1, "AI CPU"));
}

void StreamTracer::cpu_started(Cycles now) {
  on_cpu_since_ = now;
  sink_.change(cpu_signal(), now, 1);
}

void StreamTracer::cpu_finished(Cycles now) {
  if (!on_cpu_since_ || !task_) return;
  sink_.slice({lane("AI CPU", lane_order::ai_cpu), *on_cpu_since_, now, task_->name});
  sink_.change(cpu_signal(), now, 0);
  on_cpu_since_.reset();
}

void StreamTracer::halt(Cycles at) {
  if (copy_) copy_->name += unfinished_suffix;
  copy_finished(at);
  if (!task_) return;
  task_->name += unfinished_suffix;
  cpu_finished(at);
  draw_task(at, {});
}

LaneId StreamTracer::lane(const char* group, int order) {
  return sink_.declare_lane({group, name_, order});
}

void StreamTracer::draw_task(Cycles end, std::vector<TraceArg> args) {
  args.push_back({"task", task_->number});
  sink_.slice({tasks_, task_->start, end, task_->name, SliceKind::span, args});
  if (task_->launch) sink_.arrow("launch", *task_->launch, {tasks_, task_->start});
  sink_.change(running_, end, 0);
  task_.reset();
}

}  // namespace npusim
