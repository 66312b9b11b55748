// The elementwise operators, each as one entry of a table.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernels/lib/vector/formula.hpp"

namespace npusim::kernels {

// Which types an operator works in.
enum class Numbers : std::uint8_t {
  reals,  // float32
  any,    // float32, int32 or int64, as its result needs
  exact,  // likewise, and float16, since it rounds once at most
  truth,  // those of its inputs; it gives bool
};

// An attribute that reaches the formula as Terms::number.
struct NumberAttribute {
  std::string_view key;
  double preset = 0;
};

struct Elementwise {
  std::string_view name;
  std::size_t inputs = 1;
  Numbers numbers = Numbers::reals;
  Formula formula = nullptr;
  NumberAttribute number;
  std::optional<std::size_t> condition;  // an input of bool, which has no say in the result's type
  bool fills = false;                    // its input broadcasts to the stated result
  UncertainCount code_bytes = 0;         // if more than that of its family
};

std::span<const Elementwise> elementwise_table();

}  // namespace npusim::kernels
