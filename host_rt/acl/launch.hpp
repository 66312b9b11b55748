// Queues compiled Ascend C kernels, whose argument buffers no Kernel describes.
#pragma once

#include <string>
#include <vector>

#include "host_rt/acl/session.hpp"

namespace npusim::acl {

struct CompiledLaunch {
  LaunchInfo info;
  std::uint64_t blocks = 1;
  std::vector<Storage> uses;
};

// The slots, of which the sync address is not one, and then tiling data from `operator_tiling`.
void launch_operator(const Stream& stream, CompiledLaunch launch,
                     const std::vector<DeviceAddress>& buffers, std::span<const std::byte> tiling);

}  // namespace npusim::acl
