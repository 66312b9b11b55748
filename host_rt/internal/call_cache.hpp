// Plans and tilings, made once for each kind of call and then reused.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "host_rt/internal/host_clock.hpp"
#include "host_rt/internal/kernel_entry.hpp"

namespace npusim::host {

// One step of an executor.
struct KernelCall {
  std::shared_ptr<const KernelEntry> entry;  // null for a DeviceCopy
  std::optional<Step> step;                  // unset for a call by name
  LaunchMode mode = LaunchMode::eager;
  std::vector<CallOperand> inputs;
  std::vector<CallOperand> outputs;
  std::shared_ptr<const Tiling> tiling;
  std::vector<Storage> workspaces;      // without that of soft sync
  std::vector<SpareBytes> spare_bytes;  // of those of its buffers that lie in the workspace
};

class CallCache {
 public:
  CallCache(const Chip& chip, HostClock& clock) : chip_(chip), clock_(clock) {}

  Plan plan(const Planner& planner, const CopyRequest& request);
  std::shared_ptr<const Tiling> tiling(const KernelCall& call, std::int64_t cores);
  void clear();

 private:
  struct PlanKey {
    std::string planner;
    CopyRequest request;
    bool operator==(const PlanKey&) const = default;
  };
  struct TilingKey {
    std::shared_ptr<const KernelEntry> entry;
    std::int64_t cores = 0;
    std::optional<Step> step;
    LaunchMode mode = LaunchMode::eager;
    // For a call by name.
    std::size_t inputs = 0;
    std::vector<Descriptor> operands;
    std::vector<std::vector<std::byte>> constants;
    bool operator==(const TilingKey&) const = default;
  };
  struct Hash {
    std::size_t operator()(const PlanKey& key) const;
    std::size_t operator()(const TilingKey& key) const;
  };

  static TilingKey key_of(const KernelCall& call, std::int64_t cores);
  std::shared_ptr<const Tiling> tile(const KernelCall& call, std::int64_t cores);

  const Chip& chip_;
  HostClock& clock_;
  std::unordered_map<PlanKey, Plan, Hash> plans_;
  std::unordered_map<TilingKey, std::shared_ptr<const Tiling>, Hash> tilings_;
};

}  // namespace npusim::host
