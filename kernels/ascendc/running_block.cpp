#include "kernels/ascendc/running_block.hpp"

#include <link.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "base/log.hpp"
#include "kernels/ascendc/source_lines.hpp"
#include "npu_model/chip/chip.hpp"

// The kernel's block_idx and block_num.
extern "C" {
std::int64_t npusim_block_index = 0;
std::int64_t npusim_block_count = 1;
}

namespace npusim::ascendc {
namespace {

double timeout_s = default_timeout_s;
// Of the timeout. Moves and vector calls simulate far more slowly than scalar work.
constexpr double calls_per_second = 1e6;
// The arguments of the launch in which a block has run out of time.
DeviceAddress endless_launch{};

std::uint64_t number_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// Constants and a kernel's own globals.
bool is_in_program_image(std::uint64_t address) {
  static isa::ByteRange last_found;
  if (last_found.holds({address, address + 1})) return true;
  const auto look = [](dl_phdr_info* image, std::size_t, void* wanted) {
    const std::uint64_t at = *static_cast<std::uint64_t*>(wanted);
    for (const auto& segment : std::span(image->dlpi_phdr, image->dlpi_phnum)) {
      const std::uint64_t begin = image->dlpi_addr + segment.p_vaddr;
      if (segment.p_type != PT_LOAD || at - begin >= segment.p_memsz) continue;
      last_found = {begin, begin + segment.p_memsz};
      return 1;
    }
    return 0;
  };
  return dl_iterate_phdr(look, &address) != 0;
}

std::string line_of_stack() {
  std::array<std::uintptr_t, 16> frames{};
  return describe(first_line_among(std::span(frames).first(trace_stack(frames))));
}

std::array<struct sigaction, NSIG> earlier_handlers;

void on_crash(int signal, siginfo_t* cause, void* /*context*/) {
  const std::uint64_t address = number_of(cause->si_addr);
  if (RunningBlock::present != nullptr) RunningBlock::present->crash(signal, address);
  sigaction(signal, &earlier_handlers[signal], nullptr);
  if (signal == SIGSEGV && is_chip_address(address)) {
    log_error(fmt::format("host code at {} follows the device's pointer {:#x}; use aclrtMemcpy",
                          line_of_stack(), address));
  }
  if (cause->si_code <= 0) raise(signal);  // it was sent, and will not come again by itself
}

}  // namespace

void set_timeout(double seconds) { timeout_s = seconds; }

void explain_crashes() {
  thread_local bool has_spare_stack = false;
  if (!std::exchange(has_spare_stack, true)) {
    constexpr std::size_t bytes = 256 * kib;
    const stack_t spare{.ss_sp = new std::byte[bytes], .ss_size = bytes};
    sigaltstack(&spare, nullptr);
  }
  [[maybe_unused]] static const bool installed = [] {
    struct sigaction action{};
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGFPE, SIGILL}) {
      sigaction(signal, &action, &earlier_handlers[signal]);
    }
    return true;
  }();
}

void run_block(isa::Core& core, const std::function<void(Block&)>& prepare,
               const std::function<void()>& kernel) {
  explain_crashes();
  trim_pointer_windows();
  if (core.block().index == 0) endless_launch = {};
  const auto running = std::make_unique<RunningBlock>(core);
  prepare(running->block);
  running->run(kernel);
}

void RunningBlock::run(const std::function<void()>& kernel) {
  stack_top_ = number_of(__builtin_frame_address(0));
  if (sigsetjmp(exit_, 0) == 0) {
    // So that a local array that is overrun does not reach this frame.
    [[maybe_unused]] void* volatile gap = __builtin_alloca(2 * kib);
    resume();
    kernel();
    present = nullptr;
    block.charge_basic_blocks(counted_from_ - countdown_);
    pointers_.issue_store();
    return block.finish();
  }
  if (failure_) std::rethrow_exception(failure_);
  refuse_crash();
}

RunningBlock& RunningBlock::enter() noexcept {
  if (present == nullptr) {
    log_error(
        fmt::format("host code at {} makes a call that only a kernel can; launch the kernel "
                    "with <<<blocks, nullptr, stream>>>",
                    line_of_stack()));
    std::abort();
  }
  return *std::exchange(present, nullptr);
}

void RunningBlock::resume() noexcept {
  npusim_block_index = block.core.block().index;
  npusim_block_count = block.core.block().count;
  // A store is issued at the next basic block, before anything else can use its window.
  counted_from_ = countdown_ = pointers_.has_store() ? 1 : std::max<std::int64_t>(left_in_step_, 1);
  present = this;
}

void RunningBlock::leave() noexcept {
  present = nullptr;
  siglongjmp(exit_, 1);
}

void RunningBlock::begin_call(const void* caller, Charge charge) {
  const std::int64_t passed = counted_from_ - countdown_;
  left_in_step_ -= passed;
  block.charge_basic_blocks(passed);
  // A long way to the call is mostly a loop, whose time should show at a line of its own.
  if (passed > 2 * std::ssize(recent_)) {
    block.where = line_before(recent_[(countdown_ + recent_.size() - 1) % recent_.size()]);
    block.settle_work();
  }
  block.begin_call(line_before(caller), charge);
  if (!is_on_stack(number_of(__builtin_frame_address(0)))) refuse_stack();
  if (charge != Charge::pointer) pointers_.issue_store();
}

void RunningBlock::before_access(const void* caller, std::uint64_t address, std::size_t bytes,
                                 bool writes) noexcept {
  if (!is_chip_address(address) && is_in_program_image(address)) {
    if (writes) block.loops.note_global_write();
    return;
  }
  serve(caller, Charge::pointer, [&](Block&) {
    if (!is_chip_address(address)) {
      if (stack_top_ - address < 2 * stack_bytes) refuse_stack();
      block.refuse(writes ? "a store" : "a load", "{:#x} is {}, which cores cannot reach", address,
                   address < mib ? "a null pointer, or an offset that is not from GetPhyAddr"
                                 : "host memory");
    }
    writes ? pointers_.before_store(address, bytes) : pointers_.before_load(address, bytes);
  });
}

// Its frame holds the kernel's registers, so the stack from there up is all of the kernel's state.
[[gnu::noinline]] void RunningBlock::take_stock(const void* caller) noexcept {
  __builtin_unwind_init();
  void* volatile stack_end = __builtin_alloca(1);
  serve(caller, Charge::nothing, [this, end = number_of(stack_end)](Block&) {
    if (left_in_step_ <= 0) watch_for_endless_loop(end);
  });
}

void RunningBlock::watch_for_endless_loop(std::uint64_t stack_end) {
  left_in_step_ = basic_blocks_per_step;
  block.settle_work();
  const auto limit = static_cast<Cycles>(timeout_s * 1e6 * block.core.chip().clock_mhz);
  // Blocks run ahead of the clock one by one. These let it pass, until the first one's fault.
  while (endless_launch == block.core.block().arguments) {
    block.core.scalar_work(std::min<Cycles>(limit, gib), block.where);
    block.core.argument(0, block.where);
  }
  const bool stuck =
      block.loops.is_stuck({std::bit_cast<std::byte*>(stack_end), stack_top_ - stack_end},
                           std::max(timeout_s / default_timeout_s, 1.0));
  const auto most_calls = static_cast<std::int64_t>(timeout_s * calls_per_second);
  const bool too_many = block.moves_and_vector_calls() > most_calls;
  if (!stuck && !too_many && block.charged_cycles() <= limit) return;
  endless_launch = block.core.block().arguments;
  fail(ErrorCode::vector_core_timeout,
       "an endless loop at {}: {}; `npusim exec --timeout` allows more", describe(block.where),
       stuck ? "it has come back to a state that it was in"
       : too_many
           ? fmt::format("the block has made {} moves and vector calls", most_calls)
           : fmt::format("the kernel's own code has run for {} s of the chip's time", timeout_s));
}

void RunningBlock::crash(int signal, std::uint64_t address) {
  present = nullptr;
  signal_ = signal;
  crash_address_ = address;
  trace_stack(crash_frames_);
  leave();
}

void RunningBlock::refuse_stack() const {
  block.refuse("a stack overflow", "the kernel's frames take more than {}",
               format_bytes(stack_bytes));
}

void RunningBlock::refuse_crash() {
  block.where = first_line_among(crash_frames_);
  if (signal_ == SIGFPE) block.refuse("a division", "the divisor is 0, or the quotient too large");
  if (signal_ == SIGILL) block.refuse("a function", "it ends without returning its value");
  if (signal_ == SIGABRT)
    block.refuse("a function", "it has written past the end of a local array");
  if (stack_top_ - crash_address_ < 4 * stack_bytes) refuse_stack();
  block.refuse("an access", "the scalar unit cannot reach {:#x} in this way", crash_address_);
}

}  // namespace npusim::ascendc
