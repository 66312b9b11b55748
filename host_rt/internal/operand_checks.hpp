// Refuses operands that a kernel cannot take, naming the operand and the cause.
#pragma once

#include <vector>

#include "host_rt/internal/call_cache.hpp"

namespace npusim::host {

// For an operator: the number of inputs, and their types and sizes.
void check_inputs(const Op& op, const std::vector<Tensor>& inputs);
// `result` describes what the operator writes.
void check_output(const Op& op, const Descriptor& result, const Tensor& output);

// For a call by name: the buffers, and all that the kernel declares of its operands.
void check_call(const KernelCall& call);

}  // namespace npusim::host
