// Reads the strided operands of a model from a trace that torch.profiler exported.
#pragma once

#include <cstdint>
#include <string>

#include "base/units.hpp"
#include "testbench/workload/text_window.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

inline constexpr std::int64_t max_trace_bytes = 16 * gib;
inline constexpr std::size_t trace_bytes_ahead = mib;
// The text of the calls that are held back, in case an earlier one comes after them.
inline constexpr std::size_t max_trace_disorder_bytes = 64 * mib;

// What cannot be read gives bad cases, after the others. Throws when a whole trace holds no
// strides, or no strided operand.
Workload read_torch_trace(TextWindow& text, const std::string& name,
                          std::size_t disorder_bytes = max_trace_disorder_bytes);

}  // namespace npusim
