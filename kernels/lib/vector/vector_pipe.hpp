// The vector pipe and the registers of one block, as a formula uses them.
#pragma once

#include <optional>

#include "kernels/lib/tile_io.hpp"
#include "kernels/lib/vector/registers.hpp"

namespace npusim::kernels {

class VectorPipe {
 public:
  using Where = isa::Core::Where;

  // While it has none, registers are taken but nothing is issued.
  void use_core(const TileCore* io);
  const TileCore* io() const { return io_; }

  // What follows depends on all that came before. Call this before using io() directly.
  void barrier();
  void issue(const isa::Instruction& instruction, Where where = Where::current()) const {
    if (io_ != nullptr) io_->issue(instruction, where);
  }

  // A barrier, then an instruction that makes a whole dense vector. That is held back until the
  // next barrier, so that the last of a formula can still be sent to the output.
  void calculate(const isa::Instruction& instruction, Where where = Where::current());
  // Returns whether the instruction that is held back wrote to `from`, and now writes to `to`.
  bool redirect(isa::LocalAddress from, isa::LocalAddress to);

  Registers registers;
  bool overflows_to_infinity = true;

 private:
  void flush();

  const TileCore* io_ = nullptr;
  std::optional<isa::Instruction> held_;
  Where held_where_;
};

}  // namespace npusim::kernels
