// All that a kernel sees of the machine. A kernel is a function that runs once for each block.
#pragma once

#include <cstddef>
#include <functional>
#include <source_location>
#include <span>
#include <string>
#include <type_traits>

#include "npu_model/isa/instruction.hpp"

namespace npusim {
struct Chip;
}

namespace npusim::isa {

// The line of source that an instruction comes from. The file's name must outlive the device.
class Where {
 public:
  constexpr Where() = default;
  constexpr Where(const char* file, std::uint32_t line) : file_(file), line_(line) {}
  constexpr Where(std::source_location at) : Where(at.file_name(), at.line()) {}
  static constexpr Where current(const char* file = __builtin_FILE(),
                                 std::uint32_t line = __builtin_LINE()) {
    return {file, line};
  }

  constexpr const char* file_name() const { return file_; }
  constexpr std::uint32_t line() const { return line_; }

 private:
  const char* file_ = "";
  std::uint32_t line_ = 0;
};

struct BlockInfo {
  CoreKind kind = CoreKind::vector;
  // The block's number, and how many there are, among those that run on this kind of core.
  std::int64_t index = 0;
  std::int64_t count = 1;
  DeviceAddress arguments{};
  // The tiling data is part of the code, so Core::read gives it in no time.
  bool tiling_is_compiled_in = false;
};

// Kernels must let exceptions from these calls pass: that is how the device stops them.
class Core {
 public:
  using Where = isa::Where;

  virtual ~Core() = default;

  virtual const BlockInfo& block() const = 0;
  virtual const Chip& chip() const = 0;
  // Whether the run looks for bugs. No time may depend on it.
  virtual bool is_checked() const = 0;

  // Hands an instruction to its pipe and returns at once. Breaking a hardware rule is a fault.
  void issue(const Instruction& instruction, Where where = Where::current()) {
    issue_after_work(instruction, 0, where);
  }
  // The same, with the scalar cycles that working out its operands takes.
  virtual void issue_after_work(const Instruction& instruction, std::uint32_t cycles,
                                Where where = Where::current()) = 0;

  // Likewise for a ScalarRead or a ReadStatus, but it returns only with the answer.
  virtual void ask(const Instruction& instruction, std::span<std::byte> answer,
                   std::uint32_t cycles, Where where = Where::current()) = 0;

  // What the scalar unit would read once it has got this far. It takes no time, and is no access.
  // Bytes that do not exist are left as they are.
  virtual void peek(Space space, std::uint64_t address, std::span<std::byte> out) = 0;

  // For a block that keeps its own watch for endless loops: it may then do scalar work for ever.
  virtual void disarm_watchdog() = 0;
  // A fault of this block will end with these words.
  virtual void remark(std::string words) = 0;

  // The scalar unit reads memory, and waits for the bytes. Reading tensor contents is a fault
  // in a run that moves none.
  void read_bytes(Space space, std::uint64_t address, std::span<std::byte> out,
                  Where where = Where::current()) {
    ask(ScalarRead{space, address, static_cast<std::uint32_t>(out.size())}, out, 0, where);
  }

  std::int64_t read_status(Status which, Where where = Where::current()) {
    std::int64_t value = 0;
    ask(ReadStatus{which}, std::as_writable_bytes(std::span(&value, 1)), 0, where);
    return value;
  }
  // Whether a Cast has overflowed since the last call. Wait for the vector pipe first.
  bool take_overflow(Where where = Where::current()) {
    return read_status(Status::overflow, where) != 0;
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  T read(DeviceAddress address, Where where = Where::current()) {
    T value{};
    read_bytes(Space::gm, raw(address), std::as_writable_bytes(std::span(&value, 1)), where);
    return value;
  }

  // The address in an eight-byte slot of the argument buffer.
  DeviceAddress argument(std::int64_t slot, Where where = Where::current()) {
    return read<DeviceAddress>(block().arguments + slot * 8, where);
  }

  void scalar_work(Cycles cycles, Where where = Where::current()) {
    issue(ScalarWork{cycles}, where);
  }
  void set_flag(Pipe from, Pipe to, int id, Where where = Where::current()) {
    issue(SetFlag{flag(from, to, id)}, where);
  }
  void wait_flag(Pipe from, Pipe to, int id, Where where = Where::current()) {
    issue(WaitFlag{flag(from, to, id)}, where);
  }
  void barrier(Pipe pipe, Where where = Where::current()) { issue(Barrier{pipe}, where); }
  void barrier_all(Where where = Where::current()) { issue(Barrier{}, where); }

 private:
  // An id that does not fit must not wrap into a valid one.
  static Flag flag(Pipe from, Pipe to, int id) {
    return {from, to, static_cast<std::uint8_t>(id >= 0 && id < 255 ? id : 255)};
  }
};

using KernelFunction = std::function<void(Core&)>;

// The size of a kernel that states none: that of a small one, such as the vendor's Cast.
inline constexpr std::int64_t default_code_bytes = 4 * kib;
inline constexpr std::int64_t max_code_bytes = 16 * mib;

// What the device loads: one function, and the kind of core that may run it.
struct Program {
  std::string name;
  CoreKind kind = CoreKind::vector;
  KernelFunction function;
  std::int64_t code_bytes = default_code_bytes;  // that a block runs through
};

}  // namespace npusim::isa
