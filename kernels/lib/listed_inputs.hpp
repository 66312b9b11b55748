// For operators that take any number of inputs: their addresses, and a number for each.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/kernel.hpp"

namespace npusim::kernels {

// With an address and a number for each, these fit the argument buffer.
inline constexpr std::int64_t max_listed_inputs = 4000;
inline constexpr std::int64_t max_list_bytes = max_listed_inputs * sizeof(std::int64_t);

// Throws unless it has from one input to the most that can be listed.
void check_listed_inputs(const op::Named& op);

struct ListedSlots {
  std::vector<DeviceAddress> inputs;
  DeviceAddress output{};
  DeviceAddress tiling{};
};

// The tiling data follows the slots, so the slot that points just past itself is the last.
ListedSlots read_listed_slots(isa::Core& core);

std::vector<std::int64_t> read_list(isa::Core& core, DeviceAddress address, std::size_t count);

}  // namespace npusim::kernels
