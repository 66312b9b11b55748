// What GCC's instrumented code calls. npusim-cc borrows two of its sanitizers: coverage counts the
// basic blocks, and the one for threads reports every load and store. Host code passes through.
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "kernels/ascendc/running_block.hpp"

namespace {

using npusim::ascendc::RunningBlock;

[[gnu::always_inline]] inline void note_access(const void* caller, const void* pointer,
                                               std::size_t bytes, bool writes) {
  RunningBlock* running = RunningBlock::present;
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (running != nullptr && !running->is_on_stack(address) && bytes > 0) {
    running->before_access(caller, address, bytes, writes);
  }
}

// A copy, since other blocks may use the window while the next access is announced.
std::string load(const void* caller, const void* from, std::size_t bytes) {
  note_access(caller, from, bytes, false);
  return {static_cast<const char*>(from), bytes};
}

template <class T>
T* for_atomic(const void* caller, T* place) {
  using namespace npusim::ascendc;
  if (RunningBlock::present != nullptr &&
      is_chip_address(reinterpret_cast<std::uintptr_t>(place))) {
    RunningBlock::serve(caller, Charge::nothing, [](Block& block) {
      block.refuse("an atomic operation", "the scalar unit has none; store after SetAtomicAdd");
    });
  }
  return place;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
#define NPUSIM_ACCESS_HOOKS(suffix, bytes, ...)                               \
  void __tsan_read##suffix(const void* pointer __VA_OPT__(, ) __VA_ARGS__) {  \
    note_access(__builtin_return_address(0), pointer, bytes, false);          \
  }                                                                           \
  void __tsan_write##suffix(const void* pointer __VA_OPT__(, ) __VA_ARGS__) { \
    note_access(__builtin_return_address(0), pointer, bytes, true);           \
  }

// That sanitizer also takes over the atomic operations of host code.
#define NPUSIM_ATOMIC_CHANGE(bits, name, builtin)                                            \
  std::uint##bits##_t __tsan_atomic##bits##_##name(std::uint##bits##_t* place,               \
                                                   std::uint##bits##_t value, int) {         \
    return builtin(for_atomic(__builtin_return_address(0), place), value, __ATOMIC_SEQ_CST); \
  }
#define NPUSIM_ATOMIC_EXCHANGE(bits, name)                                                       \
  bool __tsan_atomic##bits##_##name(std::uint##bits##_t* place, std::uint##bits##_t* expected,   \
                                    std::uint##bits##_t value, int, int) {                       \
    return __atomic_compare_exchange_n(for_atomic(__builtin_return_address(0), place), expected, \
                                       value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);        \
  }
#define NPUSIM_ATOMIC_HOOKS(bits)                                                             \
  std::uint##bits##_t __tsan_atomic##bits##_load(const std::uint##bits##_t* place, int) {     \
    return __atomic_load_n(for_atomic(__builtin_return_address(0), place), __ATOMIC_SEQ_CST); \
  }                                                                                           \
  NPUSIM_ATOMIC_CHANGE(bits, store, __atomic_exchange_n)                                      \
  NPUSIM_ATOMIC_CHANGE(bits, exchange, __atomic_exchange_n)                                   \
  NPUSIM_ATOMIC_CHANGE(bits, fetch_add, __atomic_fetch_add)                                   \
  NPUSIM_ATOMIC_CHANGE(bits, fetch_sub, __atomic_fetch_sub)                                   \
  NPUSIM_ATOMIC_CHANGE(bits, fetch_and, __atomic_fetch_and)                                   \
  NPUSIM_ATOMIC_CHANGE(bits, fetch_or, __atomic_fetch_or)                                     \
  NPUSIM_ATOMIC_CHANGE(bits, fetch_xor, __atomic_fetch_xor)                                   \
  NPUSIM_ATOMIC_CHANGE(bits, fetch_nand, __atomic_fetch_nand)                                 \
  NPUSIM_ATOMIC_EXCHANGE(bits, compare_exchange_strong)                                       \
  NPUSIM_ATOMIC_EXCHANGE(bits, compare_exchange_weak)

extern "C" {

void __sanitizer_cov_trace_pc() {
  RunningBlock* running = RunningBlock::present;
  if (running != nullptr && running->count_basic_block(__builtin_return_address(0))) {
    running->take_stock(__builtin_return_address(0));
  }
}

[[noreturn]] void __stack_chk_fail() {
  if (RunningBlock::present != nullptr) RunningBlock::present->crash(SIGABRT, 0);
  std::fputs("a function has written past the end of a local array\n", stderr);
  std::abort();
}

// The C library reports nothing, so npusim-cc sends its calls here.
void* npusim_memmove(void* to, const void* from, std::size_t bytes) noexcept {
  if (RunningBlock::present == nullptr) return std::memmove(to, from, bytes);
  const std::string loaded = load(__builtin_return_address(0), from, bytes);
  note_access(__builtin_return_address(0), to, bytes, true);
  return std::memcpy(to, loaded.data(), bytes);
}
int npusim_memcmp(const void* left, const void* right, std::size_t bytes) noexcept {
  if (RunningBlock::present == nullptr) return std::memcmp(left, right, bytes);
  const std::string loaded = load(__builtin_return_address(0), left, bytes);
  note_access(__builtin_return_address(0), right, bytes, false);
  return std::memcmp(loaded.data(), right, bytes);
}
[[gnu::alias("npusim_memmove")]] void* npusim_memcpy(void*, const void*, std::size_t) noexcept;
void* npusim_memset(void* to, int value, std::size_t bytes) noexcept {
  note_access(__builtin_return_address(0), to, bytes, true);
  return std::memset(to, value, bytes);
}

NPUSIM_ACCESS_HOOKS(1, 1)
NPUSIM_ACCESS_HOOKS(2, 2)
NPUSIM_ACCESS_HOOKS(4, 4)
NPUSIM_ACCESS_HOOKS(8, 8)
NPUSIM_ACCESS_HOOKS(16, 16)
NPUSIM_ACCESS_HOOKS(_range, bytes, std::size_t bytes)

NPUSIM_ATOMIC_HOOKS(8)
NPUSIM_ATOMIC_HOOKS(16)
NPUSIM_ATOMIC_HOOKS(32)
NPUSIM_ATOMIC_HOOKS(64)
void __tsan_atomic_thread_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int /*order*/) {}
void __tsan_vptr_update(void** /*place*/, void* /*table*/) {}
void __tsan_init() {}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
