#include "host_rt/internal/context.hpp"

#include <algorithm>

#include "host_rt/internal/allocation.hpp"

namespace npusim {
namespace {

// Device memory holds tensors, then the control heap, then the rings.
std::int64_t control_heap_bytes(const Chip& chip) {
  return std::clamp(round_down(chip.memory_bytes() / 1024, mib), 4 * mib, 64 * mib);
}

DeviceAddress control_base(const Chip& chip) {
  return abi::memory_base + tensor_memory_bytes(chip);
}

}  // namespace

std::int64_t tensor_memory_bytes(const Chip& chip) {
  const std::int64_t kept = control_heap_bytes(chip) + host::TaskQueues::memory_bytes(chip);
  if (kept + mib > chip.memory_bytes()) {
    fail(ErrorCode::out_of_device_memory,
         "rings and arguments need {} of device memory; raise hbm.gib or lower firmware.ring_depth",
         format_bytes(kept));
  }
  return round_down(chip.memory_bytes() - kept, mib);
}

namespace host {

Context::Context(std::shared_ptr<Device> driven, const RuntimeOptions& options)
    : device(std::move(driven)),
      tensor_heap(std::make_shared<Heap>(device, abi::memory_base, tensor_memory_bytes(chip()),
                                         options.allocator)),
      batch_uploads(options.batch_uploads),
      clock(*device),
      queues(*device, clock, control_base(chip()) + control_heap_bytes(chip())),
      cache(chip(), clock),
      control_heap_(
          std::make_shared<Heap>(device, control_base(chip()), control_heap_bytes(chip()))) {}

Storage Context::allocate_from(Heap& heap, std::int64_t bytes, Contents contents,
                               const Fill& fill) {
  do {
    if (Storage storage = heap.try_allocate(bytes, contents, fill)) return storage;
  } while (queues.retire_one());
  heap.fail_full(bytes);
}

Storage Context::allocate(std::int64_t bytes, const Fill& fill, Contents contents) {
  return allocate_from(*tensor_heap, bytes, contents, fill);
}

Storage Context::allocate_control(std::span<const std::byte> bytes) {
  Storage storage = allocate_from(*control_heap_, std::ssize(bytes), Contents::control, {});
  storage.write(0, bytes);
  return storage;
}

void Context::check_reachable(const Storage& storage) const {
  if (storage && storage.allocation()->heap &&
      &storage.allocation()->heap->device() != device.get()) {
    fail("the storage lies on the device of another Runtime");
  }
}

abi::ProgramId Context::program(const FoundCode& code) {
  Programs& loaded = programs_[code.binary];
  if (const auto found = loaded.find(code.function); found != loaded.end()) return found->second;
  const DeviceBinary::Function& function = code.binary->functions[code.function];
  const abi::ProgramId id =
      device->load_program({function.name, core_kind(code.binary->magic, chip()), function.code,
                            function.code_bytes.on(chip())});
  return loaded[code.function] = id;
}

void Context::reset() {
  device->reset();
  queues.reset();
  cache.clear();
  clock.busy = 0;
  ++resets;
  for (StreamSlot& slot : streams) {
    if (slot.handle.expired()) slot = {};
  }
  // Only now is it sure that no task needs the programs of unregistered binaries.
  std::erase_if(programs_, [this](const auto& binary) {
    if (!binary.first.expired()) return false;
    for (const auto& [function, id] : binary.second) device->unload_program(id);
    return true;
  });
}

}  // namespace host
}  // namespace npusim
