// The kernels that executors launch, by name: the stock ones, and the process's own.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "host_rt/operand.hpp"
#include "host_rt/registry.hpp"
#include "kernels/kernel.hpp"

namespace npusim {

// Only constant operands come with their buffers, so the result suits any others like them.
struct CallTilingRequest {
  std::span<const CallOperand> inputs;
  std::span<const CallOperand> outputs;
  const Chip& chip;
  std::int64_t cores;  // that the launch may use, of the kind that leads it
};

// What a kernel needs beyond `Kernel` when no Op describes it, or its code is registered apart.
struct KernelInterface {
  // For Executor::call, in place of Kernel::tile.
  std::function<Tiling(const CallTilingRequest&)> tile;
  // If any: each input, then each output, for calls to be checked against. With a dynamic shape
  // among them, every call is tiled anew.
  std::vector<Descriptor> operands;
  // In place of Kernel::variants: one binary, or the two halves of a mixed kernel.
  std::vector<CodeReference> code;
};

// Adds a kernel, or replaces the one of its name for all later calls in this process. Any thread
// may call it. When it throws, nothing has changed.
void register_kernel(Kernel kernel, KernelInterface interface = {});

// Undoes that: the stock kernel of the name, if there is one, runs again.
void unregister_kernel(const std::string& name);

}  // namespace npusim
