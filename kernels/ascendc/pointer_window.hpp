// Lets a kernel's own loads and stores go through pointers into device memory and the unified
// buffer. The compiler reports each just before it happens, and host memory at that very address
// then stands in for the bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/ascendc/block.hpp"

namespace npusim::ascendc {

bool is_chip_address(std::uint64_t address);

// Afterwards, host code that follows a device's pointer crashes, as it would beside a real chip.
void close_pointer_windows();
// Does so if they have grown large.
void trim_pointer_windows();

class PointerAccesses {
 public:
  explicit PointerAccesses(Block& block) : block_(block) {}

  void before_load(std::uint64_t address, std::size_t bytes);
  void before_store(std::uint64_t address, std::size_t bytes);
  // The store that was announced last has happened.
  void issue_store();
  bool has_store() const { return !stored_.empty(); }

 private:
  Block& block_;
  std::uint64_t store_address_ = 0;
  isa::Where store_line_;
  std::vector<std::byte> stored_;  // other blocks use the window while this one waits
  std::vector<std::byte> loaded_;
};

}  // namespace npusim::ascendc
