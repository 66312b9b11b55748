// Finds the user's line for an address in a program's code, from its debugging information.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "npu_model/isa/core.hpp"

namespace npusim::ascendc {

// npusim-cc records its own headers as lying here, and their lines are passed over.
inline constexpr std::string_view recorded_header_folder = "/npusim-headers";

// For an address that a call returns to. Only kernels may call it, since they take turns.
isa::Where line_before(const void* return_address);
// The first of these frames, innermost first, that has a line of the user's.
isa::Where first_line_among(std::span<const std::uintptr_t> code_addresses);

// Fills in where each frame of the present stack is, and returns how many there are. A signal's
// handler may call it.
std::size_t trace_stack(std::span<std::uintptr_t> code_addresses);

}  // namespace npusim::ascendc
