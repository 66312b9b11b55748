// One block of an Ascend C kernel as it runs: what its calls share, and their way to the core.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "kernels/ascendc/auto_sync.hpp"
#include "kernels/ascendc/buffer_pool.hpp"
#include "kernels/ascendc/events.hpp"
#include "kernels/ascendc/loop_watch.hpp"
#include "npu_model/operation.hpp"

namespace npusim::ascendc {

using npusim::describe;

struct BlockSetup {
  DeviceAddress sync_unit{};
  bool auto_sync = true;
  std::uint64_t tiling_key = 0;
  std::uint64_t workspace = 0;  // where the launch's whole workspace starts
};

// What a call costs the scalar unit, besides issuing its instructions.
enum class Charge : std::uint8_t {
  nothing,
  address,      // of one element, or a mode
  pointer,      // the same, for the kernel's own load or store
  bookkeeping,  // of a queue
  operands,     // of a move or a vector instruction
};

// The registers that later instructions obey.
struct Modes {
  std::array<std::uint64_t, 2> mask{~std::uint64_t{0}, ~std::uint64_t{0}};
  bool mask_counts = false;
  std::uint64_t pad_bits = 0;
  float cast_scale = 1;
  isa::SetAtomicAdd atomic;
};

class Block {
 public:
  explicit Block(isa::Core& its_core);

  // The kernel makes a call from this line.
  void begin_call(isa::Where from, Charge charge);
  void charge_basic_blocks(std::int64_t count);
  // Has the scalar unit do the work that it owes now, and not with the next instruction.
  void settle_work();
  Cycles charged_cycles() const { return charged_; }
  std::int64_t moves_and_vector_calls() const { return piped_; }
  bool is_tiling_key(std::uint64_t key);
  // What the compiler adds at the end of a kernel.
  void finish();

  // With the synchronisation that the compiler adds. `also` is what it touches, if only the core
  // will know that.
  void issue(const isa::Instruction& instruction, std::optional<Touch> also = {});
  void issue_plain(const isa::Instruction& instruction);
  void set_flag(const isa::Flag& flag);
  void wait_flag(const isa::Flag& flag);
  void barrier(std::optional<isa::Pipe> pipe);
  // Holds one pipe until another has done its work so far.
  void pass(isa::Pipe from, isa::Pipe to);
  std::int64_t read_status(isa::Status which);

  // Addresses are in device memory or from ub_window on. These three synchronise nothing.
  void read(std::uint64_t address, std::span<std::byte> out, bool cached = true);
  void peek(std::uint64_t address, std::span<std::byte> out);
  void write(std::uint64_t address, std::span<const std::byte> bytes, bool cached = true);
  void clean_cache(std::optional<DeviceAddress> line);
  // What the compiler adds before GetValue and SetValue.
  void sync_scalar(std::uint64_t address, std::uint32_t bytes, bool writes);

  template <class... Args>
  [[noreturn]] void refuse(std::string_view call, fmt::format_string<Args...> format,
                           Args&&... args) const {
    fail(ErrorCode::vector_core_exception, "{} at {}: {}", call, describe(where),
         fmt::format(format, std::forward<Args>(args)...));
  }

  isa::Core& core;
  BlockSetup setup;
  isa::Where where;
  Modes modes;
  Events events{*this};
  BufferPool buffers{*this};
  LoopWatch loops;

 private:
  std::uint32_t take_work();
  void owe(Cycles cycles);

  std::array<Cycles, 5> call_cycles_;  // by Charge
  Cycles basic_block_cycles_;
  Cycles owed_ = 0;
  Cycles charged_ = 0;
  std::int64_t piped_ = 0;
  std::optional<bool> lacks_key_;  // once the kernel has asked
  bool has_written_ = false;
  bool after_read_ = false;  // in the same basic block
  bool has_dirtied_cache_ = false;
  AutoSync auto_sync_;
  std::vector<Touch> touches_;
};

}  // namespace npusim::ascendc
