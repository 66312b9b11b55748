#include "npu_model/core/ai_core.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "npu_model/core/thread_engine.hpp"

namespace npusim {

using isa::CoreKind;
using isa::Pipe;

AiCore::AiCore(const sc_core::sc_module_name& name, const CoreId& id, Environment& environment,
               SyncUnit& sync, CoreListener& listener, CoreUnits units)
    : TimedModule(name, environment),
      id_(id),
      environment_(environment),
      chip_(environment.chip),
      sync_(sync),
      listener_(listener),
      buffers_(chip_, id.kind, units.buffers),
      instruction_cache_(chip_, id.kind),
      scalar_cache_(chip_, [this] { wake_at(now()); }),
      kernel_(
          "scalar", environment, !units.engines_take_loops,
          [this] {
            revisit(Pipe::scalar);
            advance();
          },
          std::bind_front(&AiCore::peek, this)),
      transposer_(std::move(units.transposer)) {
  const auto add_engine = [&](Pipe pipe, std::int64_t port_bytes_per_cycle) {
    engines_[isa::index_of(pipe)] = units.make_move_engine(
        to_lower(isa::pipe_name(pipe)), {environment, buffers_, *this, port_bytes_per_cycle, pipe});
  };
  add_engine(Pipe::mte2, chip_.dma_load_bytes_per_cycle);
  add_engine(Pipe::mte3, chip_.dma_store_bytes_per_cycle);
  if (id.kind == CoreKind::cube) add_engine(Pipe::fix, chip_.cube_fix_bytes_per_cycle);
  if (id.kind == CoreKind::vector && chip_.simt_threads > 0) {
    engines_[isa::index_of(Pipe::vector)] = std::make_unique<ThreadEngine>(
        "threads", MoveEngineSetup{environment, buffers_, *this, chip_.dma_load_bytes_per_cycle,
                                   Pipe::vector});
  }
}

std::vector<MemoryPort*> AiCore::ports() {
  std::vector<MemoryPort*> all{&instruction_cache_.port, &scalar_cache_.port};
  for (const auto& engine : engines_) {
    if (engine) all.push_back(&engine->port);
  }
  return all;
}

void AiCore::run(const BlockLaunch& launch) {
  // What an earlier run left in the buffers must not make a faulty kernel look right.
  if (!used_ && !environment_.options.timing_only) buffers_.fill_lazily(poison_byte);
  used_ = true;
  launch_ = launch;
  phase_ = Phase::dispatched;
  wake_at(launch.dispatched);
}

void AiCore::reset() {
  if (!used_) return;
  used_ = false;
  cancel_wake();
  if (std::exchange(phase_, Phase::idle) != Phase::idle) kernel_.stop();
  for (const auto& engine : engines_) {
    if (engine) engine->reset();
  }
  transposer_->reset();
  instruction_cache_.clear();
  for (MemoryPort* port : ports()) port->reset();
  fault_.reset();
  flags_.clear();
  for (auto& counter : sync_counters_) counter.clear();
}

void AiCore::on_wake() {
  if (phase_ == Phase::running) {
    revisit(Pipe::scalar);
    advance();
  } else if (phase_ == Phase::dispatched) {
    now() < launch_.dispatched ? wake_at(launch_.dispatched) : prefetch_launch_data();
  } else if (phase_ == Phase::starting) {
    now() < scalar_time_ ? wake_at(scalar_time_) : begin_block();
  } else if (phase_ == Phase::ending) {
    if (now() < ends_at_) return wake_at(ends_at_);
    if (fault_) return listener_.block_failed(launch_, *fault_);
    ++counters().blocks;
    counters().active += now() - launch_.dispatched;
    phase_ = Phase::idle;
    listener_.block_finished(launch_);
  }
}

// The first of the arguments, and then the code, are on their way while the core starts.
void AiCore::prefetch_launch_data() {
  TaskRecord& task = *launch_.task;
  scalar_cache_.clear();
  cached_lines_.clear();
  arguments_arrive_ = now();
  if (launch_.arguments.begin != launch_.arguments.end) {
    arguments_arrive_ =
        *scalar_cache_.read(RequestKind::argument_read, launch_.arguments.begin, 1, task);
  }
  const std::int64_t missing_bytes = instruction_cache_.admit(
      launch_.program_id, launch_.program->code_bytes, environment_.code_stays_warm);
  counters().fetched_code_bytes += missing_bytes;
  code_arrives_ = instruction_cache_.fetch(missing_bytes, task);
  phase_ = Phase::starting;
  scalar_time_ = now() + chip_.cycles_in_ns(chip_.firmware_block_start_ns);
  wake_at(scalar_time_);
}

void AiCore::begin_block() {
  phase_ = Phase::running;
  const Cycles fetched = std::max(now(), code_arrives_);
  scalar_time_ = fetched + chip_.scalar_entry_cycles;
  PipeCounters& scalar = counters().pipes[isa::index_of(Pipe::scalar)];
  scalar.stalled_by[index_of(Stall::code)] += fetched - now();
  scalar.busy += chip_.scalar_entry_cycles;
  for (PipeState& pipe : pipes_) {
    pipe.unfinished = {};
    pipe.waiting = pipe.sending = nullptr;
    pipe.free_at = pipe.drained_at = scalar_time_;
    pipe.issued = pipe.started = 0;
  }
  to_visit_ = 0;
  polled_until_ = written_back_at_ = scalar_streak_ = kept_ = 0;
  waits_for_queue_ = overflow_ = false;
  control_bytes_.clear();
  environment_.tell(&ChipObserver::block_started, id_, *launch_.task, launch_.block, buffers_,
                    launch_.dispatched);
  environment_.tell(&ChipObserver::entered, id_, now(), fetched, scalar_time_);
  kernel_.start(launch_.program->function, launch_.block);
}

void AiCore::advance() {
  if (phase_ != Phase::running) return;
  try {
    while (to_visit_ != 0) {
      const auto pipe = static_cast<Pipe>(std::countr_zero(to_visit_));
      to_visit_ &= to_visit_ - 1;
      pipe == Pipe::scalar ? run_scalar() : run_pipe(pipe);
    }
    current_ = nullptr;
    if (!kernel_.supplied().empty()) return;
    kernel_.returned() ? end_block() : kernel_.resume();
  } catch (const Error& error) {
    const Cycles at = current_ == nullptr || current_->issued == not_yet
                          ? scalar_time_
                          : std::max(current_->issued, current_->start);
    fail_block(current_, error, at);
  }
}

void AiCore::end_block() {
  if (kernel_.exception()) throw Error(*kernel_.exception());
  const std::optional<ScalarCost> drained = try_drain();
  if (!drained) return;
  if (const auto set = flags_.left_set()) {
    fail("{}: the flag is left set, and would leak into the next kernel", describe(*set));
  }
  if (const CachedLine* line = cached_lines_.any_dirty()) {
    fail("the cache line at {:#x} is left dirty; end with a CleanCache", raw(line->address));
  }
  ends_at_ = std::max(scalar_time_, drained->ready_at);
  phase_ = Phase::ending;
  for (std::size_t id = 0; id < sync_counters_.size(); ++id) {
    if (!sync_counters_[id].empty()) fail("cross-core flag {} is left set", id);
  }
  environment_.tell(&ChipObserver::block_finished, id_, ends_at_);
  wake_at(ends_at_);
}

void AiCore::fail_block(const Operation* operation, const Error& error, Cycles at) {
  if (error.code() == ErrorCode::bad_alloc) throw error;  // The kernel is not to blame.
  const bool timeout = error.code() == ErrorCode::vector_core_timeout;
  const bool cube = id_.kind == CoreKind::cube;
  const ErrorCode code =
      timeout ? (cube ? ErrorCode::ai_core_timeout : ErrorCode::vector_core_timeout)
              : (cube ? ErrorCode::ai_core_exception : ErrorCode::vector_core_exception);
  fault_.emplace(
      code, fmt::format("kernel {}, {}: {}{}{}", launch_.task->name, describe(id_, launch_.block),
                        operation != nullptr ? describe(*operation) + ": " : "", error.what(),
                        kernel_.last_remark().empty() ? "" : "; " + kernel_.last_remark()));
  ends_at_ = at;
  phase_ = Phase::ending;
  wake_at(at);
}

void AiCore::raise_counter(std::uint8_t id, Cycles at) {
  constexpr std::size_t most = 15;
  if (phase_ == Phase::ending && !fault_) {
    fail("the signal is left set on {}, which has ended", describe(id_, launch_.block));
  }
  if (sync_counters_[id].size() == most) {
    fail("counter {} of {} overflows: it holds {} signals", id, describe(id_, launch_.block), most);
  }
  sync_counters_[id].push_back(at);
  wake_at(at);
}

void AiCore::tell_accounted(Pipe pipe, const Operation& operation, std::optional<Stall> cause,
                            Cycles from, Cycles to) const {
  environment_.tell(&ChipObserver::accounted, id_, pipe, operation, cause, from, to);
}

std::string AiCore::describe_waits() const {
  std::string text;
  const auto add = [&](Pipe pipe, const Operation& operation) {
    const char* verb = std::holds_alternative<isa::SetFlag>(operation.instruction)
                           ? "would set its flag twice in"
                           : (operation.pipe == pipe ? "waits in" : "finds the queue full for");
    text += fmt::format("{}{} {} {}", text.empty() ? "" : ", ", isa::pipe_name(pipe), verb,
                        describe(operation));
  };
  for (const Pipe pipe : isa::all_pipes) {
    if (const Operation* stuck = pipes_[isa::index_of(pipe)].unfinished.front()) add(pipe, *stuck);
  }
  if (const Operation* stuck = kernel_.supplied().front()) add(Pipe::scalar, *stuck);
  return text;
}

}  // namespace npusim
