#include "npu_model/core/control_bytes.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace npusim {

using isa::ByteRange;

void ControlBytes::mark(ByteRange range, bool real) {
  for (std::size_t i = ranges_.size(); i-- > 0;) {
    const ByteRange old = ranges_[i];
    if (old.end < range.begin || range.end < old.begin) continue;
    ranges_[i] = ranges_.back();
    ranges_.pop_back();
    if (real) {
      range = {std::min(range.begin, old.begin), std::max(range.end, old.end)};
      continue;
    }
    if (old.begin < range.begin) ranges_.push_back({old.begin, range.begin});
    if (range.end < old.end) ranges_.push_back({range.end, old.end});
  }
  if (real) ranges_.push_back(range);
}

bool ControlBytes::admit(const Operation& operation, MemoryMap& memory, isa::Space staging) {
  const isa::Instruction& instruction = operation.instruction;
  // Of the vector pipe's work only fills count: gather tables and the like serve tensors alone.
  const bool may_be_real =
      isa::is_one_of<isa::ScalarInstruction, isa::MoveInstruction, isa::Duplicate>(instruction);
  const ByteRange written{operation.written_begin, operation.written_end};
  const auto is_overwritten = [&](const ByteRange& held) { return held.meets(written); };
  if (!may_be_real && std::ranges::none_of(ranges_, is_overwritten)) return false;

  bool real = may_be_real;
  isa::for_each_access(
      instruction, staging, [&](const isa::Access& access) __attribute__((always_inline)) {
        const ByteRange range{access.address, access.address + access.span_bytes()};
        if (access.space == isa::Space::gm) {
          const bool control =
              memory.at(DeviceAddress{access.address}, 1).contents() == Contents::control;
          if (access.write && control && !real) {
            fail("tensor contents reach a control buffer, and this run simulates timing only");
          }
          real &= control;
        } else if (!access.write) {
          real &= access.space == staging &&
                  std::ranges::any_of(ranges_, [&](ByteRange held) { return held.holds(range); });
        } else if (access.space == staging) {
          mark(range, real);
        }
      });
  if (!real && isa::is_one_of<isa::ScalarRead, isa::PollSlots>(instruction)) {
    fail("the scalar unit reads tensor contents, and this run simulates timing only");
  }
  return real;
}

}  // namespace npusim
