// A TiledCopy as tiling data, and the two ways in which kernels read it.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "kernels/kernel.hpp"
#include "kernels/lib/tiled/tiled_copy.hpp"

namespace npusim::kernels {

inline constexpr std::int64_t max_tiled_copy_bytes = 768;

void append_copy(std::vector<std::byte>& data, const TiledCopy& copy);
TiledCopy parse_copy(std::span<const std::byte> data);

// As a generated kernel does, through the scalar unit's cache. Moves the address past the copy.
TiledCopy read_copy(isa::Core& core, DeviceAddress& address);

// As a hand-written kernel does, by one move of the `usual_bytes` that its tiling always has. Only
// a copy of very many axes needs a second.
TiledCopy load_copy(isa::Core& core, DeviceAddress address, std::int64_t usual_bytes);

// With the copy as its data, and a block for each share.
Tiling tiling_of(const TiledCopy& copy, std::uint64_t key, std::string strategy);

// The variants of a kernel whose keys, from `first` to `last`, all run one function.
std::vector<KernelVariant> variants_of(const isa::KernelFunction& function, std::uint64_t first,
                                       std::uint64_t last);

}  // namespace npusim::kernels
