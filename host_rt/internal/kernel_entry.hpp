// A kernel whose code is registered: what the kernel table holds.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "host_rt/kernel_table.hpp"

namespace npusim::host {

class KernelEntry {
 public:
  KernelEntry(Kernel described, KernelInterface extras);

  // Cores of the kind that leads a launch. Throws if the chip cannot run the kernel.
  std::int64_t leading_cores(const Chip& chip) const;
  bool is_mixed() const { return interface.code.size() == 2; }

  Kernel kernel;
  KernelInterface interface;  // `code` is always filled in
  std::set<std::uint64_t> tiling_keys;
  bool stock = false;

 private:
  void register_half(Magic magic, isa::KernelFunction KernelVariant::* half);
  void validate_code();

  std::vector<std::shared_ptr<const BinaryHandle>> owned_;  // each unregisters its binary
  Magic magic_ = Magic::vector;                             // of a kernel that is not mixed
};

isa::CoreKind core_kind(Magic magic, const Chip& chip);

// Throws, with a suggestion, for an unknown name.
std::shared_ptr<const KernelEntry> find_kernel(const std::string& name);

}  // namespace npusim::host
