// All that a Runtime shares with its streams, events and executors.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>

#include "host_rt/internal/call_cache.hpp"
#include "host_rt/internal/heap.hpp"
#include "host_rt/internal/task_queues.hpp"

namespace npusim::host {

inline constexpr std::uint32_t default_stream = 0;
// Blocking copies have a ring of their own, so that they need not wait for any stream.
inline constexpr std::uint32_t blocking_copy_stream = abi::max_streams - 1;

struct StreamState {
  std::shared_ptr<Context> context;
  std::uint32_t index = 0;
};

struct StreamSlot {
  std::weak_ptr<StreamState> handle;
  std::int64_t core_limit = std::numeric_limits<std::int64_t>::max();
};

class Context {
 public:
  Context(std::shared_ptr<Device> driven, const RuntimeOptions& options);

  const Chip& chip() const { return device->chip(); }

  Storage allocate(std::int64_t bytes, const Fill& fill = {}, Contents contents = Contents::tensor);
  // From a heap of their own, so that launches never move a tensor. It starts as `bytes`.
  Storage allocate_control(std::span<const std::byte> bytes);

  // Throws for the memory of another device.
  void check_reachable(const Storage& storage) const;

  // Loads the code when it is first used.
  abi::ProgramId program(const FoundCode& code);

  void reset();

  const std::shared_ptr<Device> device;
  const std::shared_ptr<Heap> tensor_heap;
  const bool batch_uploads;
  HostClock clock;
  TaskQueues queues;
  CallCache cache;
  std::array<StreamSlot, abi::max_streams> streams;
  std::uint64_t resets = 0;

 private:
  using Programs = std::map<std::size_t, abi::ProgramId>;  // by the function's place in its binary

  Storage allocate_from(Heap& heap, std::int64_t bytes, Contents contents, const Fill& fill);

  std::shared_ptr<Heap> control_heap_;
  std::map<std::weak_ptr<const DeviceBinary>, Programs, std::owner_less<>> programs_;
};

}  // namespace npusim::host
