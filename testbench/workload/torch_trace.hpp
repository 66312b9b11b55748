// Reads the strided operands of a model from a trace that torch.profiler exported.
#pragma once

#include <string>
#include <string_view>

#include "testbench/workload/workload.hpp"

namespace npusim {

// What cannot be read gives bad cases, after the others. Throws when a whole trace holds no
// strides, or no strided operand.
Workload read_torch_trace(std::string_view text, const std::string& name);

}  // namespace npusim
