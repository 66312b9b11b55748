// From a call's mask and strides to an instruction's lanes and operands.
#pragma once

#include <algorithm>

#include "kernels/ascendc/block.hpp"

namespace npusim::ascendc {

inline isa::Operand operand_of(const Place& place) {
  return {place.address, place.block_stride, place.repeat_stride};
}

// A call leaves its mask in the core's register, and one with a count leaves it full.
inline isa::Lanes lanes_of(Modes& modes, const Mask& mask) {
  const auto counted = [](std::uint64_t count) {
    return isa::Lanes::counted(static_cast<std::int64_t>(count));
  };
  switch (mask.form) {
    case Mask::Form::count:
      modes.mask = Modes().mask;
      modes.mask_counts = false;
      return counted(mask.low);
    case Mask::Form::leading:
      modes.mask = modes.mask_counts
                       ? std::array{mask.low, std::uint64_t{0}}
                       : isa::Lanes::leading(0, std::min<std::uint64_t>(mask.low, 128)).mask;
      break;
    case Mask::Form::bits: modes.mask = {mask.low, mask.high}; break;
    case Mask::Form::from_register: break;
  }
  return modes.mask_counts ? counted(modes.mask[0]) : isa::Lanes{mask.repeats, modes.mask};
}

}  // namespace npusim::ascendc
