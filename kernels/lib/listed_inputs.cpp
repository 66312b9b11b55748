#include "kernels/lib/listed_inputs.hpp"

#include "base/error.hpp"

namespace npusim::kernels {

void check_listed_inputs(const op::Named& op) {
  if (op.inputs.empty()) fail("{} needs an input", op.name);
  if (std::ssize(op.inputs) > max_listed_inputs) {
    fail("{} takes at most {} inputs, but has {}", op.name, max_listed_inputs, op.inputs.size());
  }
}

ListedSlots read_listed_slots(isa::Core& core) {
  ListedSlots slots;
  for (DeviceAddress next = core.block().arguments;;) {
    slots.tiling = core.read<DeviceAddress>(next);
    next = next + sizeof(DeviceAddress);
    if (slots.tiling == next) break;
    slots.inputs.push_back(slots.tiling);
  }
  slots.output = slots.inputs.back();
  slots.inputs.pop_back();
  return slots;
}

std::vector<std::int64_t> read_list(isa::Core& core, DeviceAddress address, std::size_t count) {
  std::vector<std::int64_t> list(count);
  core.read_bytes(isa::Space::gm, raw(address), std::as_writable_bytes(std::span(list)));
  return list;
}

}  // namespace npusim::kernels
