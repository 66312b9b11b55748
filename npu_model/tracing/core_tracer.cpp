#include "npu_model/tracing/core_tracer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "npu_model/isa/accesses.hpp"
#include "npu_model/tracing/layout.hpp"

namespace npusim {
namespace {

constexpr std::uint64_t idle_state = 0;
constexpr std::uint64_t busy_state = 1;
constexpr std::uint64_t first_stall_state = 2;
constexpr int state_bits = 4;
constexpr int flag_bits = 8;

constexpr auto state_names = [] {
  std::array<std::string_view, first_stall_state + stall_count> names{"idle", "busy"};
  std::ranges::transform(stall_meanings, names.begin() + first_stall_state, &Meaning::name);
  return names;
}();
static_assert(state_names.size() <= 1 << state_bits);

std::string module_name(isa::Pipe pipe) { return to_lower(isa::pipe_name(pipe)); }

}  // namespace

CoreTracer::CoreTracer(TraceSink& sink, const CoreId& core)
    : sink_(sink),
      group_(fmt::format("{} core {}", core.kind == isa::CoreKind::vector ? "Vector" : "Cube",
                         core.index)),
      scope_(fmt::format("chip.{}_core_{}", isa::core_kind_name(core.kind), core.index)),
      running_(sink.declare_signal(wire_signal(scope_, wire::running, 1, group_))),
      block_index_(sink.declare_signal(wire_signal(scope_, wire::block, 16))) {
  const int order = lane_order::first_core + static_cast<int>(core.number);
  block_lane_ = sink.declare_lane({group_, "blocks", order});
  // In the order in which data flows.
  using enum isa::Pipe;
  for (const isa::Pipe pipe : {scalar, mte2, mte1, cube, vector, fix, mte3}) {
    if (!isa::has_pipe(core.kind, pipe)) continue;
    const std::string scope = scope_ + "." + module_name(pipe);
    Signal state = wire_signal(scope, wire::state, state_bits, group_);
    state.value_names = state_names;
    pipes_[isa::index_of(pipe)] = PipeTrace{
        sink.declare_lane({group_, std::string(isa::pipe_name(pipe)), order}),
        sink.declare_signal(state), sink.declare_signal(wire_signal(scope, wire::busy, 1)),
        LevelSignal(sink, wire_signal(scope, wire::queue, 8, pipe == scalar ? "" : group_))};
  }
}

void CoreTracer::block_started(const TaskRecord& task, const isa::BlockInfo& block,
                               Cycles dispatched) {
  block_ = {task.name, block.index, dispatched};
  latest_ = std::max(latest_, dispatched);
  sink_.change(running_, dispatched, 1);
  sink_.change(block_index_, dispatched, block.index);
}

void CoreTracer::entered(Cycles from, Cycles fetched, Cycles to) {
  latest_ = std::max(latest_, to);
  PipeTrace& scalar = pipe_trace(isa::Pipe::scalar);
  if (from < fetched) {
    draw_state(scalar, Stall::code, from, fetched);
    sink_.slice({scalar.lane, from, fetched, stall_name(Stall::code), SliceKind::stall});
  }
  if (fetched < to) {
    draw_state(scalar, std::nullopt, fetched, to);
    sink_.slice({scalar.lane, fetched, to, "entry", SliceKind::busy});
  }
}

void CoreTracer::block_finished(Cycles at) {
  if (!block_) return;
  draw_issue_streak();
  const std::array<TraceArg, 1> args{{{"block", block_->index}}};
  sink_.slice({block_lane_, block_->start, at, block_->name, SliceKind::span, args});
  sink_.change(running_, at, 0);
  block_.reset();
  for (const auto& [key, time] : set_flags_) {
    const auto [from, to, id] = key;
    draw_flag_mark("set", {from, to, id}, {pipe_trace(from).lane, time});
  }
  set_flags_.clear();
  for (auto& [pipes, signal] : flag_signals_) signal.settle_all();
  for (std::optional<PipeTrace>& pipe : pipes_) {
    if (!pipe) continue;
    pipe->queue.settle_all();
    pipe->queued.clear();
    pipe->unfinished.clear();
  }
  scalar_wait_.reset();
}

void CoreTracer::issued(const Operation& operation) {
  latest_ = std::max(latest_, operation.issued);
  scalar_wait_.reset();
  PipeTrace& pipe = pipe_trace(operation.pipe);
  pipe.queue.add(operation.issued, 1);
  pipe.queued.push_back(operation);
}

void CoreTracer::started(const Operation& operation, Cycles now) {
  latest_ = std::max(latest_, operation.start);
  PipeTrace& pipe = pipe_trace(operation.pipe);
  pipe.queue.add(operation.start, -1);
  pipe.queue.settle(now);
  if (!pipe.queued.empty()) pipe.queued.pop_front();
  pipe.unfinished.push_back(operation);
}

void CoreTracer::released(const Operation& operation, Cycles now) {
  PipeTrace& pipe = pipe_trace(operation.pipe);
  if (operation.pipe == isa::Pipe::scalar) scalar_wait_.reset();
  const auto* wait = std::get_if<isa::WaitFlag>(&operation.instruction);
  if (wait == nullptr) return;
  const isa::Flag& flag = wait->flag;
  const FlagKey key{flag.from, flag.to, flag.id};
  const auto set = set_flags_.lower_bound(key);
  if (set == set_flags_.end() || set->first != key) return;
  // Viewers tie an arrow to the slice drawn last before it, so each end gets a mark just now.
  const TracePoint from{pipe_trace(flag.from).lane, set->second};
  const TracePoint to{pipe.lane, operation.end};
  set_flags_.erase(set);
  draw_flag_mark("set", flag, from);
  draw_flag_mark("got", flag, to);
  sink_.arrow("flag", from, to);
  flag_signal(flag).add(operation.end, -(1 << flag.id));
  flag_signal(flag).settle(now);
}

void CoreTracer::finished(const Operation& operation) {
  latest_ = std::max(latest_, operation.end);
  std::deque<Operation>& unfinished = pipe_trace(operation.pipe).unfinished;
  if (!unfinished.empty()) unfinished.pop_front();
  const auto* set = std::get_if<isa::SetFlag>(&operation.instruction);
  if (set == nullptr) return;
  set_flags_.emplace(FlagKey{set->flag.from, set->flag.to, set->flag.id}, operation.end);
  flag_signal(set->flag).add(operation.end, 1 << set->flag.id);
}

void CoreTracer::blocked(Stall cause, Cycles at) {
  latest_ = std::max(latest_, at);
  scalar_wait_ = {cause, at};
}

void CoreTracer::accounted(isa::Pipe pipe, const Operation& operation, std::optional<Stall> cause,
                           Cycles from, Cycles to) {
  latest_ = std::max(latest_, to);
  PipeTrace& trace = pipe_trace(pipe);
  draw_state(trace, cause, from, to);
  if (!cause && pipe != operation.pipe) {
    if (issue_streak_.end != from) draw_issue_streak();
    if (issue_streak_.instructions++ == 0) issue_streak_.start = from;
    issue_streak_.end = to;
    return;
  }
  draw_slice(
      {trace.lane, from, to, cause ? stall_name(*cause) : isa::name_of(operation.instruction),
       cause ? SliceKind::stall : SliceKind::busy},
      &operation);
}

void CoreTracer::halt(Cycles at) {
  if (!block_) return;
  for (const isa::Pipe pipe : isa::all_pipes) {
    if (pipes_[isa::index_of(pipe)]) draw_unfinished(pipe, at);
  }
  block_->name += unfinished_suffix;
  block_finished(at);
}

void CoreTracer::draw_unfinished(isa::Pipe pipe, Cycles until) {
  PipeTrace& trace = pipe_trace(pipe);
  const Operation* oldest = trace.unfinished.empty() ? nullptr : &trace.unfinished.front();
  std::optional<Wait> wait = pipe == isa::Pipe::scalar ? scalar_wait_ : std::nullopt;
  if (oldest != nullptr) {
    if (const auto* flag_wait = std::get_if<isa::WaitFlag>(&oldest->instruction)) {
      wait = {static_cast<Stall>(flag_wait->flag.from), oldest->start};
    }
  } else if (!wait) {
    return draw_queued(trace, until);
  }
  const Cycles from = std::max(wait ? wait->since : oldest->start, trace.drawn_until);
  draw_state(trace, wait ? std::optional(wait->cause) : std::nullopt, from, until);
  const std::string_view name = wait ? stall_name(wait->cause) : isa::name_of(oldest->instruction);
  draw_slice({trace.lane, from, until, fmt::format("{}{}", name, unfinished_suffix),
              wait ? SliceKind::stall : SliceKind::busy},
             oldest);
}

// A core stops as soon as its scalar unit, which runs ahead, meets a fault.
void CoreTracer::draw_queued(const PipeTrace& pipe, Cycles until) {
  if (pipe.queued.empty()) return;
  const Operation& next = pipe.queued.front();
  draw_slice({pipe.lane, std::max(next.issued, pipe.drawn_until), until,
              fmt::format("{} (queued)", isa::name_of(next.instruction)), SliceKind::span},
             &next);
}

// With the details of its operation, if it has one.
void CoreTracer::draw_slice(TraceSlice slice, const Operation* operation) {
  if (operation == nullptr) return sink_.slice(slice);
  const std::string text = isa::describe(operation->instruction);
  const std::string source = describe(operation->where);
  std::vector<TraceArg> args{{"instruction", text}, {"source", source}};
  if (const auto* copy = std::get_if<isa::ThreadCopy>(&operation->instruction)) {
    args.push_back({"bytes", std::int64_t{copy->count} * copy->element_bytes});
  } else if (isa::is_one_of<isa::MoveInstruction>(operation->instruction)) {
    isa::Access memory;
    isa::Access local;
    isa::for_each_access(operation->instruction, isa::Space::ub, [&](const isa::Access& access) {
      (access.space == isa::Space::gm ? memory : local) = access;
    });
    if (!memory.empty())
      args.insert(args.end(), {{"bytes", memory.total_bytes()},
                               {"address", DeviceAddress{memory.address}},
                               {"local_address", static_cast<std::int64_t>(local.address)}});
  }
  slice.args = args;
  sink_.slice(slice);
}

LevelSignal& CoreTracer::flag_signal(const isa::Flag& flag) {
  const std::pair key{flag.from, flag.to};
  if (const auto known = flag_signals_.find(key); known != flag_signals_.end())
    return known->second;
  const Signal signal{scope_ + ".flags", module_name(flag.from) + "_to_" + module_name(flag.to),
                      flag_bits, group_};
  return flag_signals_.try_emplace(key, sink_, signal).first->second;
}

void CoreTracer::draw_state(PipeTrace& pipe, std::optional<Stall> cause, Cycles from, Cycles to) {
  pipe.drawn_until = to;
  sink_.change(pipe.state, from,
               cause ? first_stall_state + static_cast<std::uint64_t>(*cause) : busy_state);
  sink_.change(pipe.state, to, idle_state);
  if (cause) return;
  sink_.change(pipe.busy, from, 1);
  sink_.change(pipe.busy, to, 0);
}

void CoreTracer::draw_issue_streak() {
  if (issue_streak_.instructions == 0) return;
  const std::array<TraceArg, 1> args{{{"instructions", issue_streak_.instructions}}};
  sink_.slice({pipe_trace(isa::Pipe::scalar).lane, issue_streak_.start, issue_streak_.end, "issue",
               SliceKind::busy, args});
  issue_streak_ = {};
}

void CoreTracer::draw_flag_mark(std::string_view verb, const isa::Flag& flag, TracePoint at) {
  sink_.slice({at.lane, at.time, at.time,
               fmt::format("{} flag {} to {} #{}", verb, isa::pipe_name(flag.from),
                           isa::pipe_name(flag.to), flag.id)});
}

}  // namespace npusim
