// Generated tensors. An element is a hash of a seed and its index, so any can be had at any time.
#pragma once

#include <cstdint>

#include "testbench/reference/elements.hpp"

namespace npusim::reference {

enum class Seed : std::uint32_t { source = 0x243f6a88, destination = 0x85a308d3 };

// For the tensor of that number; the first is `source`.
constexpr Seed nth_seed(std::size_t number) {
  return Seed{
      static_cast<std::uint32_t>(static_cast<std::uint32_t>(Seed::source) + number * 0x3c6ef372)};
}

// Any bit pattern; 0 or 1 for bool.
ArrayPtr random_bits(DType dtype, Seed seed);

// For Cast. Random bits alone would nearly all overflow or vanish in a narrower type and so hide
// a misplaced element. Here three in four are small numbers with fractions, zeros, or values at
// the edges of the types' ranges.
ArrayPtr random_numbers(DType dtype, Seed seed);

// Numbers from -3 to 5, so that their mean is not 0.
ArrayPtr random_tame_numbers(DType dtype, Seed seed);

// For tensors that pass through many operators: floats within 1/8 of 0, which a chain of products
// neither blows up nor wipes out, and integers below 128.
ArrayPtr random_small_numbers(DType dtype, Seed seed);

// -1, 0 and 1, with so many zeros that the type holds a sum of `terms` of them exactly, in
// whichever order they are added.
ArrayPtr random_addends(DType dtype, Seed seed, std::int64_t terms);

}  // namespace npusim::reference
