#include "npu_model/core/kernel_thread.hpp"

#include <exception>
#include <memory>
#include <new>
#include <utility>

namespace npusim {
namespace {

// Enough to make switches rare, and few enough for all cores' operations to stay in the host's
// cache.
constexpr std::int64_t batch_size = 16;

// Not a std::exception, so that a kernel's own handlers let it pass.
struct Stopped {};

// A kernel that throws a device's fault has worded it itself.
Error fault_of(const std::exception& thrown) {
  const auto* error = dynamic_cast<const Error*>(&thrown);
  if (error != nullptr && is_device_fault(error->code())) return *error;
  return {ErrorCode::invalid_parameter, fmt::format("the kernel threw: {}", thrown.what())};
}

template <class Kind>
constexpr Action action_of() {
  using namespace isa;
  if (OneOf<Kind, SetFlag>) return Action::set_flag;
  if (OneOf<Kind, WaitFlag>) return Action::wait_flag;
  if (OneOf<Kind, Barrier>) return Action::barrier;
  if (OneOf<Kind, CrossCoreSet>) return Action::signal;
  if (OneOf<Kind, MoveInstruction>) return Action::move;
  if (OneOf<Kind, VectorInstruction>) return Action::vector;
  if (OneOf<Kind, CubeInstruction>) return Action::cube;
  static_assert(OneOf<Kind, ScalarInstruction, SetFlag, WaitFlag, Barrier, CrossCoreSet,
                      MoveInstruction, VectorInstruction, CubeInstruction>);
  return Action::scalar;
}

// The rules refuse a longer one.
bool is_loop(const isa::Bursts& bursts) {
  return bursts.singly && bursts.count > 1 && bursts.count <= isa::max_single_bursts;
}

void step_to_next_burst(isa::Load& load) {
  load.src = load.src + load.bursts.gm_pitch_bytes();
  load.dst += load.local_pitch_bytes();
}

void step_to_next_burst(isa::Store& store) {
  store.dst = store.dst + store.bursts.gm_pitch_bytes();
  store.src += store.local_pitch_bytes();
}

}  // namespace

KernelThread::KernelThread(const sc_core::sc_module_name& name, const Environment& environment,
                           bool unrolls, std::function<void()> consume, Peek peek)
    : sc_module(name),
      environment_(environment),
      unrolls_(unrolls),
      consume_(std::move(consume)),
      peek_(std::move(peek)) {}

void KernelThread::start(const isa::KernelFunction& function, const isa::BlockInfo& block) {
  function_ = &function;
  block_ = block;
  exception_.reset();
  watched_ = true;
  remark_.clear();
  atomic_ = {};
  numbered_ = in_batch_ = 0;
  stopping_ = false;
  state_ = State::starting;
  thread_.wake_now();
}

void KernelThread::resume() {
  if (state_ == State::waiting) thread_.wake_now();
}

void KernelThread::stop() {
  stopping_ = true;
  if (state_ == State::waiting) {
    thread_.wake_at(environment_.clock.now());
  } else if (state_ != State::running) {
    state_ = State::idle;
  }
  supplied_ = {};
  spare_ = nullptr;
  for (Operation& operation : storage_) recycle(&operation);
}

void KernelThread::issue_after_work(const isa::Instruction& instruction, std::uint32_t cycles,
                                    Where where) {
  std::visit(
      [&]<class Kind>(const Kind& kind) {
        if constexpr (isa::OneOf<Kind, isa::Load, isa::Store>) {
          if (is_loop(kind.bursts)) return issue_singly(kind, cycles, where);
        }
        supply(kind, 1, cycles, where);
      },
      instruction);
}

template <class Move>
void KernelThread::issue_singly(const Move& move, std::uint32_t cycles, Where where) {
  if (!unrolls_) return supply(move, move.bursts.count, cycles, where);
  Move one = move;
  one.bursts.count = 1;
  one.bursts.singly = false;
  for (std::int64_t turn = 0; turn < move.bursts.count; ++turn) {
    supply(one, 1, cycles, where);
    step_to_next_burst(one);
  }
}

void KernelThread::add_spare() { recycle(&storage_.emplace_back()); }

template <class Kind>
void KernelThread::supply(const Kind& instruction, std::int64_t turns, std::uint32_t cycles,
                          Where where) {
  if (stopping_) throw Stopped();
  if constexpr (isa::OneOf<Kind, isa::SetAtomicAdd>) atomic_ = instruction;
  if (spare_ == nullptr) add_spare();
  Operation* operation = std::exchange(spare_, spare_->next);
  prefetch(spare_);
  operation->issued = operation->start = operation->end = not_yet;
  operation->operand_cycles = cycles;
  operation->pipe = instruction.opcode().pipe;
  operation->action = action_of<Kind>();
  operation->turns = static_cast<std::uint8_t>(turns);
  if constexpr (isa::OneOf<Kind, isa::SetFlag, isa::WaitFlag>) operation->flag = instruction.flag;
  operation->atomic = atomic_;
  operation->number = numbered_++;
  operation->where = where;
  std::construct_at(&operation->instruction, std::in_place_type<Kind>, instruction);
  supplied_.push(operation);
  if (++in_batch_ == batch_size) wait_until_consumed();
}

void KernelThread::ask(const isa::Instruction& instruction, std::span<std::byte> answer,
                       std::uint32_t cycles, Where where) {
  answer_ = answer;
  issue_after_work(instruction, cycles, where);
  wait_until_consumed();
  answer_ = {};
}

void KernelThread::peek(isa::Space space, std::uint64_t address, std::span<std::byte> out) {
  wait_until_consumed();
  peek_(space, address, out);
}

// What the core throws is the host's failure, which a kernel must neither catch nor answer for.
void KernelThread::consume() {
  try {
    consume_();
  } catch (...) {
    simulation_.pass_on_exception();
    stopping_ = true;
  }
}

void KernelThread::wait_until_consumed() {
  in_batch_ = 0;
  consume();
  while (!stopping_ && !supplied_.empty()) {
    state_ = State::waiting;
    thread_.wait();
    state_ = State::running;
  }
  if (stopping_) throw Stopped();
}

// No exception may leave a SystemC thread, and none may be in flight while it waits.
void KernelThread::run_function() {
  try {
    (*function_)(*this);
  } catch (const sc_core::sc_unwind_exception&) {
    throw;  // SystemC is ending the thread
  } catch (const std::bad_alloc&) {
    simulation_.pass_on_exception();
    stopping_ = true;
  } catch (const std::exception& error) {
    exception_ = fault_of(error);
  } catch (...) {
    exception_ = fault_of(std::runtime_error("something that is no std::exception"));
  }
  answer_ = {};
}

void KernelThread::run_blocks() {
  for (thread_.clear();; thread_.wait()) {
    if (state_ != State::starting) continue;
    state_ = State::running;
    run_function();
    state_ = stopping_ ? State::idle : State::returned;
    if (returned()) consume();
  }
}

}  // namespace npusim
