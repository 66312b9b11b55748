// What the declarations of the cube operators share.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "kernels/op.hpp"

namespace npusim::kernels {

// Throws unless there are from `least` to `most` inputs, and the first `factors` of them share a
// type. That, and the type of a stated result, must be one of the cube's.
void check_cube_operands(const op::Named& op, std::size_t least, std::size_t most,
                         std::size_t factors);

// The type of a stated result.
std::optional<DType> stated_dtype(const op::Named& op);

// The first divisor of `number` from `start` down, or 1. The search starts at 2^16 at most.
std::int64_t divisor_up_to(std::int64_t number, std::int64_t start);

// An attribute that is 0 or 1.
bool switch_attribute(const op::Named& op, const std::string& key);

}  // namespace npusim::kernels
