// The bytes of device memory: sparse, and outside simulated time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "base/units.hpp"

namespace npusim {

// Gives the first contents of an allocation, from any byte offset on. Reads call it each time
// and keep nothing, so only pages that are written cost host memory.
using Fill = std::function<void(std::int64_t offset_bytes, std::span<std::byte> out)>;

inline constexpr std::byte poison_byte{0xCD};

enum class Contents : std::uint8_t {
  tensor,   // not moved when only timing is simulated
  control,  // rings, arguments, tiling, sync buffers: always real
};

class MemoryMap;

// Accesses must lie within one allocation, or they throw.
class DeviceMemory {
 public:
  explicit DeviceMemory(MemoryMap& map) : map_(&map) {}

  // The address comes from the host's allocator. Without a fill, the bytes are poison and count
  // as never written.
  void map(DeviceAddress base, std::int64_t bytes, Contents contents, Fill fill = {});
  void unmap(DeviceAddress base);

  // Replaces all contents of the allocation that holds the address. Offsets count from its start.
  void set_fill(DeviceAddress address, Fill fill);

  // As set_fill, for a fill that gives what the allocation now holds, so --check keeps its records.
  void fold_into_fill(DeviceAddress address, Fill fill);

  // Says what the allocation's first bytes should come to hold, until it gets another fill. A page
  // that has been written and equals them takes no host memory: it is read from `expected`.
  void expect(DeviceAddress address, std::int64_t bytes, Fill expected);

  // Host memory that the DMA engine may reach, until `unmap`. With a null pointer, only the
  // addresses exist: enough for timing, and copies to or from them move no bytes.
  DeviceAddress map_host(std::byte* data, std::int64_t bytes);

  void read(DeviceAddress address, std::span<std::byte> out) const;
  // A testbench's look, which is no access by the host and so races with no task.
  void peek(DeviceAddress address, std::span<std::byte> out) const;
  void write(DeviceAddress address, std::span<const std::byte> bytes);

  // Visits, by rising offset from its start, the pages of the allocation that holds the address
  // that anything has written to. All other bytes still equal the fill. A page that was found to
  // be as expected comes without its bytes.
  using PageVisitor = std::function<void(std::int64_t offset_bytes, std::span<const std::byte>)>;
  void for_each_written_page(DeviceAddress address, const PageVisitor& visit) const;

  static constexpr std::int64_t page_bytes = 4096;

 private:
  MemoryMap* map_;
};

}  // namespace npusim
