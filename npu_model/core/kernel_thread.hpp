// Runs a kernel function as a coroutine that supplies its core with instructions. It runs ahead
// of the scalar unit, and stops when it has supplied a batch or needs a value.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <systemc>
#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "npu_model/chip_process.hpp"
#include "npu_model/environment.hpp"
#include "npu_model/isa/core.hpp"
#include "npu_model/operation.hpp"

namespace npusim {

class KernelThread final : public sc_core::sc_module, private isa::Core {
 public:
  static constexpr std::int64_t stack_bytes = 512 * kib;

  using Peek = std::function<void(isa::Space, std::uint64_t, std::span<std::byte>)>;

  // `consume` has the core take what it can. The core calls `resume` once it has taken all.
  // With `unrolls`, bursts that go singly reach the core as the moves that they stand for.
  KernelThread(const sc_core::sc_module_name& name, const Environment& environment, bool unrolls,
               std::function<void()> consume, Peek peek);

  // These two are for the core's own process.
  void start(const isa::KernelFunction& function, const isa::BlockInfo& block);
  void resume();
  // Unwinds the kernel in the next delta cycle, and takes back all operations.
  void stop();

  OperationQueue& supplied() { return supplied_; }
  const OperationQueue& supplied() const { return supplied_; }
  void recycle(Operation* operation) { operation->next = std::exchange(spare_, operation); }
  bool returned() const { return state_ == State::returned; }
  // What the kernel threw, if that is how it ended.
  const std::optional<Error>& exception() const { return exception_; }
  bool is_watched() const { return watched_; }
  const std::string& last_remark() const { return remark_; }

  // Where the value goes that the kernel waits for.
  std::span<std::byte> answer() const { return answer_; }

 private:
  enum class State : std::uint8_t { idle, starting, running, waiting, returned };

  const isa::BlockInfo& block() const override { return block_; }
  const Chip& chip() const override { return environment_.chip; }
  bool is_checked() const override { return environment_.options.check; }
  void issue_after_work(const isa::Instruction& instruction, std::uint32_t cycles,
                        Where where) override;
  void ask(const isa::Instruction& instruction, std::span<std::byte> answer, std::uint32_t cycles,
           Where where) override;
  void peek(isa::Space space, std::uint64_t address, std::span<std::byte> out) override;
  void disarm_watchdog() override { watched_ = false; }
  void remark(std::string words) override { remark_ = std::move(words); }

  template <class Move>
  void issue_singly(const Move& move, std::uint32_t cycles, Where where);
  template <class Kind>
  void supply(const Kind& instruction, std::int64_t turns, std::uint32_t cycles, Where where);
  void add_spare();
  void run_blocks();
  void run_function();
  void wait_until_consumed();
  void consume();

  const Environment& environment_;
  Simulation& simulation_ = environment_.simulation;
  bool unrolls_;
  std::function<void()> consume_;
  Peek peek_;
  ChipProcess thread_{environment_, [this] { run_blocks(); }, stack_bytes};
  State state_ = State::idle;
  bool stopping_ = false;
  const isa::KernelFunction* function_ = nullptr;
  isa::BlockInfo block_;
  std::optional<Error> exception_;
  bool watched_ = true;
  std::string remark_;
  isa::SetAtomicAdd atomic_;
  std::int64_t numbered_ = 0;
  std::int64_t in_batch_ = 0;
  std::span<std::byte> answer_;
  OperationQueue supplied_;
  std::deque<Operation> storage_;
  Operation* spare_ = nullptr;  // the first of a list
};

}  // namespace npusim
