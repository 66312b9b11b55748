#include "kernels/lib/tiling_data.hpp"

namespace npusim::kernels {

void load_tiling(isa::Core& core, DeviceAddress address, std::span<std::byte> out,
                 std::int64_t known_bytes, isa::Core::Where where) {
  using isa::Pipe;
  if (core.block().tiling_is_compiled_in) {
    return core.read_bytes(isa::Space::gm, raw(address + known_bytes), out, where);
  }
  const std::int64_t bytes = round_up(known_bytes + std::ssize(out), isa::block_bytes);
  core.issue(isa::Load{.src = address, .bursts = {.bytes = bytes}}, where);
  core.set_flag(Pipe::mte2, Pipe::scalar, 0, where);
  core.wait_flag(Pipe::mte2, Pipe::scalar, 0, where);
  core.read_bytes(isa::Space::ub, known_bytes, out, where);
}

}  // namespace npusim::kernels
