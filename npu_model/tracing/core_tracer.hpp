// Draws one core: a lane for its blocks, and a lane and signals for each pipe.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "npu_model/observer.hpp"
#include "npu_model/tracing/level_signal.hpp"

namespace npusim {

// The calls are those of ChipObserver.
class CoreTracer {
 public:
  CoreTracer(TraceSink& sink, const CoreId& core);

  void block_started(const TaskRecord& task, const isa::BlockInfo& block, Cycles dispatched);
  void entered(Cycles from, Cycles fetched, Cycles to);
  void block_finished(Cycles at);

  void issued(const Operation& operation);
  void started(const Operation& operation, Cycles now);
  void released(const Operation& operation, Cycles now);
  void finished(const Operation& operation);
  void blocked(Stall cause, Cycles at);
  void accounted(isa::Pipe pipe, const Operation& operation, std::optional<Stall> cause,
                 Cycles from, Cycles to);

  // The latest time of which it has heard.
  Cycles latest() const { return latest_; }
  // Draws what had begun and will never finish, up to `at`.
  void halt(Cycles at);

 private:
  struct Wait {
    Stall cause;
    Cycles since;
  };
  struct PipeTrace {
    LaneId lane;
    SignalId state;
    SignalId busy;
    LevelSignal queue;
    Cycles drawn_until = 0;
    std::deque<Operation> queued;
    std::deque<Operation> unfinished;
  };
  struct Block {
    std::string name;
    std::int64_t index = 0;
    Cycles start = 0;
  };
  // Instructions that the scalar unit issued back to back share one slice.
  struct IssueStreak {
    Cycles start = 0;
    Cycles end = 0;
    std::int64_t instructions = 0;
  };
  using FlagKey = std::tuple<isa::Pipe, isa::Pipe, std::uint8_t>;

  PipeTrace& pipe_trace(isa::Pipe pipe) { return *pipes_[isa::index_of(pipe)]; }
  LevelSignal& flag_signal(const isa::Flag& flag);
  void draw_state(PipeTrace& pipe, std::optional<Stall> cause, Cycles from, Cycles to);
  void draw_unfinished(isa::Pipe pipe, Cycles until);
  void draw_queued(const PipeTrace& pipe, Cycles until);
  void draw_slice(TraceSlice slice, const Operation* operation);
  void draw_issue_streak();
  void draw_flag_mark(std::string_view verb, const isa::Flag& flag, TracePoint at);

  TraceSink& sink_;
  std::string group_;
  std::string scope_;
  LaneId block_lane_;
  SignalId running_;
  SignalId block_index_;
  std::array<std::optional<PipeTrace>, isa::pipe_count> pipes_;
  std::map<std::pair<isa::Pipe, isa::Pipe>, LevelSignal> flag_signals_;
  std::multimap<FlagKey, Cycles> set_flags_;
  std::optional<Block> block_;
  std::optional<Wait> scalar_wait_;
  IssueStreak issue_streak_;
  Cycles latest_ = 0;
};

}  // namespace npusim
