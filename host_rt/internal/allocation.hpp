// One allocation, which every Storage that is a part of it shares.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "base/units.hpp"
#include "npu_model/device_memory.hpp"

namespace npusim::host {

class Heap;

enum class AllocationKind : std::uint8_t { host, borrowed_host, device, workspace };

struct Allocation {
  AllocationKind kind = AllocationKind::host;
  std::byte* data = nullptr;
  DeviceAddress address{};
  Contents contents = Contents::tensor;
  std::shared_ptr<Heap> heap;  // on the device: where clones come from
};

// `release`, if there is one, runs when the last owner lets go.
std::shared_ptr<const Allocation> share(Allocation allocation, std::function<void()> release = {});

}  // namespace npusim::host
