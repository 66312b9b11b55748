// A vector or cube core: a scalar unit that issues in order, to pipes that run side by side.
//
// Only memory is shared between cores, so only memory accesses wait for the clock. All else is
// evaluated as soon as its inputs' times are known, which needs no event.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "npu_model/core/control_bytes.hpp"
#include "npu_model/core/flag_file.hpp"
#include "npu_model/core/instruction_cache.hpp"
#include "npu_model/core/kernel_thread.hpp"
#include "npu_model/core/move_engine.hpp"
#include "npu_model/core/scalar_cache.hpp"
#include "npu_model/core/sync_unit.hpp"
#include "npu_model/core/transpose_unit.hpp"

namespace npusim {

// One block, as a core receives it.
struct BlockLaunch {
  TaskRecord* task = nullptr;
  const isa::Program* program = nullptr;
  abi::ProgramId program_id{};
  isa::BlockInfo block;
  isa::ByteRange arguments;       // the buffer that holds them
  isa::ByteRange constants;       // the bytes that are compiled in
  std::int64_t vector_ratio = 0;  // 0 unless the task is mixed
  Cycles dispatched = 0;
  CoreCounters* counters = nullptr;  // the core's, in the task's record
};

// Both are called at the time that they tell of.
class CoreListener {
 public:
  virtual ~CoreListener() = default;
  virtual void block_finished(const BlockLaunch& launch) = 0;
  virtual void block_failed(const BlockLaunch& launch, const Error& fault) = 0;
};

// The units that RTL may replace. Engines are modules within the core, so it calls for each.
struct CoreUnits {
  std::function<std::unique_ptr<MoveEngine>(const std::string& name, const MoveEngineSetup&)>
      make_move_engine;
  std::unique_ptr<TransposeUnit> transposer;
  bool engines_take_loops = false;  // of bursts that go singly
  std::byte* buffers = nullptr;     // as LocalBuffers takes it
};

class AiCore final : public TimedModule, private MoveClient {
 public:
  AiCore(const sc_core::sc_module_name& name, const CoreId& id, Environment& environment,
         SyncUnit& sync, CoreListener& listener, CoreUnits units);

  std::vector<MemoryPort*> ports();

  void run(const BlockLaunch& launch);
  // Drops its work and returns to the first state. The kernel unwinds in the next delta cycle.
  void reset();

  // What each stuck pipe waits for.
  std::string describe_waits() const;

  const CoreId& id() const { return id_; }
  // The block that it runs, or null.
  const BlockLaunch* launch() const { return phase_ == Phase::idle ? nullptr : &launch_; }
  void raise_counter(std::uint8_t id, Cycles at);

 private:
  enum class Phase : std::uint8_t { idle, dispatched, starting, running, ending };
  static constexpr std::size_t max_queue_depth = 64;

  struct PipeState {
    OperationQueue unfinished;
    Operation* waiting = nullptr;  // the first of them that has not left the queue
    Operation* sending = nullptr;  // in the move engine
    Cycles least_pause = 0;        // from that one's start to the next
    Cycles free_at = 0;            // for the next to start
    Cycles drained_at = 0;         // the end of the last that has finished
    std::int64_t issued = 0;
    std::int64_t started = 0;
    std::array<Cycles, max_queue_depth> start_times;
  };

  // How long a scalar instruction first waits, and then works.
  struct ScalarCost {
    Cycles work = 0;
    Cycles ready_at = 0;
  };

  // The life of a block: ai_core.cpp.
  void on_wake() override;
  void prefetch_launch_data();
  void begin_block();
  void advance();
  void end_block();
  void fail_block(const Operation* operation, const Error& error, Cycles at);
  [[gnu::always_inline]] void account(isa::Pipe pipe, const Operation& operation,
                                      std::optional<Stall> cause, Cycles from, Cycles to) {
    if (to <= from) return;
    PipeCounters& sums = counters().pipes[isa::index_of(pipe)];
    (cause ? sums.stalled_by[index_of(*cause)] : sums.busy) += to - from;
    if (!environment_.observers.empty()) tell_accounted(pipe, operation, cause, from, to);
  }
  void tell_accounted(isa::Pipe pipe, const Operation& operation, std::optional<Stall> cause,
                      Cycles from, Cycles to) const;
  bool moves_bytes(const Operation& operation) {
    return !environment_.options.timing_only ||
           control_bytes_.admit(operation, environment_.memory, buffers_.staging());
  }
  void revisit(isa::Pipe pipe) { to_visit_ |= 1U << isa::index_of(pipe); }
  std::int64_t queue_places(const Operation& operation) const {
    return std::min<std::int64_t>(operation.turns, queue_depth_);
  }
  CoreCounters& counters() const { return *launch_.counters; }
  PipeState& state_of(isa::Pipe pipe) { return pipes_[isa::index_of(pipe)]; }

  // The scalar unit: ai_core_scalar.cpp.
  void run_scalar();
  bool enqueue(Operation& operation);
  bool execute_scalar(Operation& operation);
  std::optional<ScalarCost> try_scalar(const Operation& operation);
  std::optional<ScalarCost> try_drain();
  std::optional<ScalarCost> try_read(const Operation& operation, const isa::ScalarRead& read);
  std::optional<ScalarCost> try_write(const Operation& operation, const isa::ScalarWrite& write);
  std::optional<ScalarCost> try_cached(const Operation& operation, std::uint64_t address,
                                       Cycles work, const std::function<void(CachedLine&)>& use);
  std::optional<ScalarCost> try_clean(const isa::CleanCache& clean);
  void peek(isa::Space space, std::uint64_t address, std::span<std::byte> out);
  void drop_line(const CachedLine& line);
  std::int64_t take_status(isa::Status which);
  std::optional<ScalarCost> try_poll(const Operation& operation, const isa::PollSlots& poll);
  bool clock_has_reached(Cycles time);

  // The other pipes: ai_core_pipes.cpp.
  void run_pipe(isa::Pipe pipe);
  bool try_start(PipeState& pipe, Operation& operation);
  bool submit_move(PipeState& pipe, Operation& operation, Cycles at);
  Cycles start_vector(PipeState& pipe, Operation& operation, Cycles at);
  bool try_finish(PipeState& pipe, Operation& operation);
  void note_start(PipeState& pipe, Operation& operation, Cycles at);
  void move_started(isa::Pipe which, Cycles at) override;
  void move_sent(isa::Pipe which) override;
  void move_finished(isa::Pipe which, Cycles at) override;
  void move_failed(isa::Pipe which, const Error& error) override;

  CoreId id_;
  Environment& environment_;
  const Chip& chip_;
  const std::int64_t queue_depth_ = chip_.scalar_queue_depth;
  SyncUnit& sync_;
  CoreListener& listener_;
  LocalBuffers buffers_;
  InstructionCache instruction_cache_;
  ScalarCache scalar_cache_;
  CachedLines cached_lines_;
  KernelThread kernel_;
  std::array<std::unique_ptr<MoveEngine>, isa::pipe_count> engines_;
  std::unique_ptr<TransposeUnit> transposer_;

  Phase phase_ = Phase::idle;
  bool used_ = false;  // since the last reset
  BlockLaunch launch_;
  std::optional<Error> fault_;
  Cycles ends_at_ = 0;
  const Operation* current_ = nullptr;  // what a fault is blamed on
  unsigned to_visit_ = 0;               // a bit for each pipe that may be able to go on

  Cycles scalar_time_ = 0;
  Cycles code_arrives_ = 0;
  Cycles arguments_arrive_ = 0;
  Cycles polled_until_ = 0;
  Cycles written_back_at_ = 0;
  bool waits_for_queue_ = false;
  std::int64_t scalar_streak_ = 0;
  bool overflow_ = false;
  std::int64_t kept_ = 0;
  std::array<PipeState, isa::pipe_count> pipes_;
  FlagFile flags_;
  std::array<std::vector<Cycles>, isa::cross_core_flag_ids> sync_counters_;
  ControlBytes control_bytes_;
};

}  // namespace npusim
