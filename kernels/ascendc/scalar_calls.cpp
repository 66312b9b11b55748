// The calls that the scalar unit carries out itself: registers, single elements and queues.
#include <bit>
#include <cstdio>
#include <cstdlib>

#include "kernels/ascendc/numbers.hpp"
#include "kernels/ascendc/running_block.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::ascendc {
namespace {

constexpr double tick_mhz = 50;

std::uint64_t register_value(Block& block, Register which) {
  switch (which) {
    case Register::workspace: return block.setup.workspace;
    case Register::pipe: return reinterpret_cast<std::uintptr_t>(block.buffers.latest_pipe());
    case Register::ticks: break;
  }
  const auto cycles = static_cast<double>(block.read_status(isa::Status::clock));
  return static_cast<std::uint64_t>(cycles * tick_mhz / block.core.chip().clock_mhz);
}

void change(Block& block, Setting which, std::uint64_t first, std::uint64_t second) {
  Modes& modes = block.modes;
  switch (which) {
    case Setting::mask: modes.mask = {first, second}; return;
    case Setting::mask_counts: modes.mask_counts = first != 0; return;
    case Setting::pad_value: modes.pad_bits = first; return;
    case Setting::cast_scale:
      modes.cast_scale = std::bit_cast<float>(static_cast<std::uint32_t>(first));
      return;
    case Setting::workspace: block.setup.workspace = first; return;
    case Setting::atomic:
      modes.atomic = {dtype_of(static_cast<Type>(second)),
                      combination_of(static_cast<Function>(first))};
      break;
    case Setting::atomic_type:
      if (modes.atomic.dtype) modes.atomic.dtype = dtype_of(static_cast<Type>(first));
      break;
    case Setting::atomic_none: modes.atomic = {}; break;
  }
  block.issue_plain(modes.atomic);
}

std::uint64_t read_element(Block& block, std::uint64_t address, std::uint32_t bytes) {
  if (address % bytes != 0) {
    block.refuse("GetValue", "the address is {:#x}, not a multiple of {} bytes",
                 address % ub_window, bytes);
  }
  std::uint64_t bits = 0;
  block.sync_scalar(address, bytes, false);
  block.read(address, std::as_writable_bytes(std::span(&bits, 1)).first(bytes));
  return bits;
}

void write_element(Block& block, std::uint64_t address, std::uint32_t bytes, std::uint64_t bits) {
  if (address % bytes != 0) {
    block.refuse("SetValue", "the address is {:#x}, not a multiple of {} bytes",
                 address % ub_window, bytes);
  }
  if (address >= ub_window) block.sync_scalar(address, bytes, true);
  block.write(address, std::as_bytes(std::span(&bits, 1)).first(bytes));
}

void require_in_buffer(Block& block, std::string_view call, std::uint64_t address,
                       std::uint32_t bytes, std::uint32_t buffer) {
  if (block.buffers.ends_beyond(buffer, address - ub_window + bytes)) {
    block.buffers.refuse_overrun(call, buffer, address - ub_window + bytes);
  }
}

void print_tensor(Block& block, std::uint64_t address, Type type, std::uint32_t count,
                  std::uint32_t label) {
  const auto size = static_cast<std::uint32_t>(element_bytes(dtype_of(type)));
  std::string text = fmt::format("DumpTensor {} of block {}, {}:", label, block.core.block().index,
                                 dtype_name(dtype_of(type)));
  for (std::uint64_t i = 0; i < count; ++i) {
    text += fmt::format(" {}", number_in(read_element(block, address + i * size, size), type));
  }
  std::puts(text.c_str());
}

}  // namespace

std::uint64_t read_register(Register which) noexcept {
  NPUSIM_SERVE(nothing, return register_value(block, which));
}
bool is_tiling_key(std::uint64_t key) noexcept {
  NPUSIM_SERVE(nothing, return block.is_tiling_key(key));
}
void set(Setting which, std::uint64_t first, std::uint64_t second) noexcept {
  NPUSIM_SERVE(address, change(block, which, first, second));
}

std::uint64_t read_scalar(std::uint64_t address, std::uint32_t bytes,
                          std::uint32_t buffer) noexcept {
  NPUSIM_SERVE(address, require_in_buffer(block, "GetValue", address, bytes, buffer);
               return read_element(block, address, bytes));
}
void write_scalar(std::uint64_t address, std::uint32_t bytes, std::uint64_t bits,
                  std::uint32_t buffer) noexcept {
  NPUSIM_SERVE(address, require_in_buffer(block, "SetValue", address, bytes, buffer);
               write_element(block, address, bytes, bits));
}
void reach_scalar(std::uint64_t address, std::uint32_t bytes, std::uint32_t buffer) noexcept {
  NPUSIM_SERVE(nothing, require_in_buffer(block, "an element", address, bytes, buffer);
               block.sync_scalar(address, bytes, true));
}
void read_tiling(void* to, std::uint64_t address, std::uint64_t bytes) noexcept {
  NPUSIM_SERVE(address, block.read(address, {static_cast<std::byte*>(to), bytes}, false));
}
void clean_cache(std::uint64_t address, bool all_lines) noexcept {
  NPUSIM_SERVE(address,
               block.clean_cache(all_lines ? std::nullopt : std::optional(DeviceAddress{address})));
}

// Host code in a kernel's file has the same `assert`.
void assert_true(bool holds, const char* condition) noexcept {
  if (holds) return;
  if (RunningBlock::present == nullptr) {
    std::fprintf(stderr, "assertion `%s' failed\n", condition);
    std::abort();
  }
  NPUSIM_SERVE(nothing, block.refuse("an assertion", "`{}` does not hold", condition));
}
void print_elements(std::uint64_t address, Type type, std::uint32_t count,
                    std::uint32_t label) noexcept {
  NPUSIM_SERVE(nothing, print_tensor(block, address, type, count, label));
}
void trap() noexcept { NPUSIM_SERVE(nothing, block.refuse("Trap", "the kernel stops itself")); }

std::uint32_t open_pipe(void* object) noexcept {
  NPUSIM_SERVE(bookkeeping, return block.buffers.open_pipe(object));
}
void empty_pipe(std::uint32_t pipe, bool drains) noexcept {
  NPUSIM_SERVE(bookkeeping, block.buffers.empty_pipe(pipe); if (drains) block.barrier({}));
}
std::uint32_t add_queue(std::uint32_t pipe, std::uint32_t buffers, std::uint64_t bytes,
                        std::int32_t depth) noexcept {
  NPUSIM_SERVE(bookkeeping, return block.buffers.add_queue(pipe, buffers, bytes, depth));
}
Piece whole_buffer(std::uint32_t queue) noexcept {
  NPUSIM_SERVE(address, return block.buffers.whole_buffer(queue));
}
Piece allocate_buffer(std::uint32_t queue) noexcept {
  NPUSIM_SERVE(bookkeeping, return block.buffers.allocate(queue));
}
void enqueue(std::uint32_t queue, std::uint32_t buffer, Route route) noexcept {
  NPUSIM_SERVE(bookkeeping, block.buffers.enqueue(queue, buffer, route));
}
Piece dequeue(std::uint32_t queue, std::uint32_t buffer) noexcept {
  NPUSIM_SERVE(bookkeeping, return block.buffers.dequeue(queue, buffer));
}
void free_buffer(std::uint32_t buffer, Route route) noexcept {
  NPUSIM_SERVE(bookkeeping, block.buffers.free(buffer, route));
}
void await_freed_buffers(std::uint32_t queue) noexcept {
  NPUSIM_SERVE(bookkeeping, block.buffers.await_freed(queue));
}
std::int32_t count_in_queue(std::uint32_t queue, Holding what) noexcept {
  NPUSIM_SERVE(address, return block.buffers.count(queue, what));
}

}  // namespace npusim::ascendc
