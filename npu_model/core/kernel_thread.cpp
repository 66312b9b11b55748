#include "npu_model/core/kernel_thread.hpp"

#include <bit>
#include <exception>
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
      peek_(std::move(peek)) {
  SC_THREAD(run_blocks);
  sensitive << wake_.event();
  dont_initialize();
  set_stack_size(stack_bytes);
}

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
  wake_.notify();
}

void KernelThread::resume() {
  if (state_ == State::waiting) wake_.notify();
}

void KernelThread::stop() {
  stopping_ = true;
  if (state_ == State::waiting) {
    wake_.notify(sc_core::SC_ZERO_TIME);
  } else if (state_ != State::running) {
    state_ = State::idle;
  }
  supplied_ = {};
  spare_.clear();
  for (Operation& operation : storage_) spare_.push_back(&operation);
}

void KernelThread::issue_after_work(const isa::Instruction& instruction, std::uint32_t cycles,
                                    Where where) {
  if (const auto* load = std::get_if<isa::Load>(&instruction); load && is_loop(load->bursts)) {
    return issue_singly(*load, cycles, where);
  }
  if (const auto* store = std::get_if<isa::Store>(&instruction); store && is_loop(store->bursts)) {
    return issue_singly(*store, cycles, where);
  }
  supply(instruction, 1, cycles, where);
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

void KernelThread::supply(const isa::Instruction& instruction, std::int64_t turns,
                          std::uint32_t cycles, Where where) {
  if (stopping_) throw Stopped();
  if (const auto* mode = std::get_if<isa::SetAtomicAdd>(&instruction)) atomic_ = *mode;
  if (spare_.empty()) {
    // With room for all, `stop` needs no memory.
    spare_.reserve(std::bit_ceil(storage_.size() + 1));
    spare_.push_back(&storage_.emplace_back());
  }
  Operation* operation = spare_.back();
  spare_.pop_back();
  if (!spare_.empty()) prefetch(spare_.back());
  operation->pipe = isa::pipe_of(instruction);
  operation->atomic = atomic_;
  operation->turns = static_cast<std::uint8_t>(turns);
  operation->operand_cycles = cycles;
  operation->number = numbered_++;
  operation->issued = operation->start = operation->end = not_yet;
  operation->where = where;
  operation->instruction = instruction;
  supplied_.push(operation);
  if (++in_batch_ == batch_size) wait_until_consumed();
}

void KernelThread::ask(const isa::Instruction& instruction, std::span<std::byte> answer,
                       std::uint32_t cycles, Where where) {
  answer_ = answer;
  supply(instruction, 1, cycles, where);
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
    wake_.wait();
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
  for (wake_.clear();; wake_.wait()) {
    if (state_ != State::starting) continue;
    state_ = State::running;
    run_function();
    state_ = stopping_ ? State::idle : State::returned;
    if (returned()) consume();
  }
}

}  // namespace npusim
