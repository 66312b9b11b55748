// The host's side of one simulated chip: its memory, its streams, its clock and its records.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host_rt/allocator.hpp"
#include "host_rt/stream.hpp"
#include "host_rt/tensor.hpp"
#include "npu_model/device.hpp"

namespace npusim {

struct RuntimeOptions {
  DeviceOptions device;
  std::shared_ptr<Allocator> allocator;  // null: first fit
  bool batch_uploads = true;
};

// What the host knows of a kernel or a copy that it queued.
struct LaunchInfo {
  std::string name;  // the kernel's, or "Upload", "Download", "DeviceCopy" or "HostCopy"
  // Unset for transfers, and for kernels that are called by name.
  std::optional<Step> step;
  std::uint64_t tiling_key = 0;
  std::string strategy;
  Dims tile_shape;
  bool stock_kernel = false;  // its operator's own code, not a replacement of that name
  std::string remark;         // of its tiling
};

struct Launch {
  LaunchInfo info;
  TaskRecord record;
};

// Building one takes milliseconds and `reset` microseconds. For one thread at a time.
class Runtime {
 public:
  explicit Runtime(const Chip& chip, const RuntimeOptions& options = {});
  // Resets and drives a device that exists, such as a ChipModule's. It may have no other Runtime.
  // `options.device` is not used.
  explicit Runtime(std::shared_ptr<Device> device, const RuntimeOptions& options = {});

  const Chip& chip() const;
  Device& device() const;
  // Host and device share one clock, which starts at the last reset.
  Cycles now() const;
  // For how much of that time the host worked, and did not wait.
  Cycles host_cycles() const;

  // Device memory. Without a fill it is poison; a fill is also asked for the padding that
  // allocation_bytes adds. When memory is short it waits for queued tasks, which may hold some, and
  // then throws out_of_device_memory; otherwise it takes no simulated time.
  Storage allocate(std::int64_t bytes, const Fill& fill = {});
  Tensor tensor(Descriptor descriptor, const Fill& fill = {});
  // A new storage of the layout's size, and the layout's view of it.
  Tensor strided_tensor(const TensorLayout& layout, const Fill& fill = {});
  // Device memory that the caller has mapped. With no deleter it is only borrowed.
  Storage adopt(DeviceAddress address, std::int64_t bytes, std::function<void()> deleter = {});
  // One uint32 zero, for Executor::report_overflow. It holds real bytes even with timing_only.
  Tensor overflow_flag();

  // The stream that always exists.
  Stream stream();
  // Priorities go from 0, the highest, to 7.
  Stream create_stream(std::int64_t priority = 0);
  // Waits for every stream.
  void synchronize();

  // A copy in any direction that returns when it is done, and does not wait for streams.
  void copy(const Storage& dst, const Storage& src);

  // The kernels and copies that finished since the last call, in that order.
  std::vector<Launch> take_launches();

  // Drops queued tasks, a fault, records and cached plans, makes the caches cold and zeroes the
  // clock. Tensors and streams stay. If the caller holds none, what follows runs exactly as on a
  // new Runtime.
  void reset();

  // Host calls and device events go to the sink until a null one replaces it.
  void attach(TraceSink* sink);

 private:
  friend class CachingAllocator;
  friend class Executor;
  std::shared_ptr<host::Context> context_;
};

}  // namespace npusim
