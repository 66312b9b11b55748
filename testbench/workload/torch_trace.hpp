// Reads the strided operands of a model from a trace that torch.profiler exported.
#pragma once

#include <string>
#include <string_view>

#include "testbench/workload/workload.hpp"

namespace npusim {

bool is_torch_trace(std::string_view text);

// Throws when the trace holds no strides, or no strided operand.
Workload read_torch_trace(std::string_view text, const std::string& name);

}  // namespace npusim
