// The least host that can run a program on a Device, for tests below the runtime.
#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "npu_model/device.hpp"

namespace npusim::test {

class BareHost {
 public:
  explicit BareHost(const Chip& chip, const DeviceOptions& options = {.check = true})
      : BareHost(std::make_shared<Device>(chip, options)) {}
  explicit BareHost(std::shared_ptr<Device> driven) : owner(std::move(driven)), device(*owner) {
    reset();
  }

  // Frees all memory too, so that what follows gets the same addresses again.
  void reset() {
    device.reset();
    for (const DeviceAddress base : std::exchange(allocations_, {})) device.memory().unmap(base);
    next_ = abi::memory_base;
    for (std::uint32_t stream = 0; stream < streams; ++stream) {
      const auto ring_bytes = device.chip().firmware_ring_depth * sizeof(abi::TaskDescriptor);
      device.write_register(abi::Register::ring_base, stream,
                            raw(allocate(ring_bytes, {}, Contents::control)));
      device.write_register(abi::Register::completion_base, stream,
                            raw(allocate(sizeof(abi::Completion), {}, Contents::control)));
    }
  }

  // With the spare bytes that the runtime gives a tensor.
  DeviceAddress allocate(std::int64_t bytes, Fill fill = {}, Contents contents = Contents::tensor) {
    const DeviceAddress base = allocations_.emplace_back(next_);
    const std::int64_t padded = (bytes + 63) / 32 * 32;
    device.memory().map(base, padded, contents, std::move(fill));
    next_ = base + round_up(padded + 1, 512);
    return base;
  }

  template <class T>
  DeviceAddress upload(const std::vector<T>& values, Contents contents = Contents::tensor) {
    const auto bytes = std::as_bytes(std::span(values));
    const DeviceAddress base = allocate(std::ssize(bytes), {}, contents);
    device.memory().write(base, bytes);
    return base;
  }

  template <class T>
  std::vector<T> download(DeviceAddress address, std::int64_t count) {
    std::vector<T> values(count);
    device.memory().read(address, std::as_writable_bytes(std::span(values)));
    return values;
  }

  void submit(const abi::TaskDescriptor& task, std::uint32_t stream = 0) {
    const std::uint64_t written = device.read_register(abi::Register::doorbell, stream);
    const DeviceAddress ring{device.read_register(abi::Register::ring_base, stream)};
    device.memory().write(ring + written % device.chip().firmware_ring_depth * sizeof(task),
                          std::as_bytes(std::span(&task, 1)));
    device.write_register(abi::Register::doorbell, stream, written + 1);
  }

  // A kernel task; with both functions, a mixed one.
  abi::TaskDescriptor task(isa::KernelFunction vector, std::int64_t blocks = 1,
                           const std::vector<DeviceAddress>& slots = {},
                           isa::KernelFunction cube = {}, std::uint8_t ratio = 2) {
    const auto load = [&](isa::CoreKind kind, isa::KernelFunction& function) {
      return function ? device.load_program({"Test", kind, std::move(function), code_bytes})
                      : abi::ProgramId{};
    };
    return {.vector_ratio = ratio,
            .blocks = static_cast<std::uint32_t>(blocks),
            .vector_program = load(isa::CoreKind::vector, vector),
            .cube_program = load(isa::CoreKind::cube, cube),
            .arguments = slots.empty() ? DeviceAddress{} : upload(slots, Contents::control)};
  }

  // Runs all that was submitted, and throws a fault as an Error.
  std::vector<TaskRecord> finish() {
    while (device.wait_for_interrupt()) {
      for (std::uint32_t stream = 0; stream < streams; ++stream) {
        if ((device.read_register(abi::Register::failed_streams) >> stream & 1) == 0) continue;
        const DeviceAddress entry{device.read_register(abi::Register::completion_base, stream)};
        throw Error(download<abi::Completion>(entry, 1)[0].code, device.fault_message());
      }
    }
    return device.take_records();
  }

  TaskRecord run(const abi::TaskDescriptor& descriptor) {
    submit(descriptor);
    return finish().back();
  }
  TaskRecord run(isa::KernelFunction function, std::int64_t blocks = 1,
                 const std::vector<DeviceAddress>& slots = {}) {
    return run(task(std::move(function), blocks, slots));
  }

  static constexpr std::uint32_t streams = 8;
  const std::shared_ptr<Device> owner;
  Device& device;
  std::int64_t code_bytes = 0;  // of the programs that it loads from now on

 private:
  DeviceAddress next_{};
  std::vector<DeviceAddress> allocations_;
};

}  // namespace npusim::test
