// Follows bytes that were never written through one block. Kernels may move them about, since tiles
// have tails; it is a fault when one reaches a result, the scalar unit or the matrix unit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "npu_model/check/memory_history.hpp"
#include "npu_model/core/local_buffers.hpp"
#include "npu_model/isa/accesses.hpp"
#include "npu_model/operation.hpp"

namespace npusim::check {

class UnwrittenBytes {
 public:
  // `marks` is room of the size of the core's `buffers`, which are null when they hold no bytes.
  UnwrittenBytes(LocalBuffers& marks, const LocalBuffers* buffers, MemoryHistory& history);

  // For each of an operation's accesses to a buffer, before the operation is followed.
  void prepare(const isa::Access& access);
  void follow(const Operation& operation);
  // A byte that was written counts as unwritten again.
  void forget(isa::Space space, std::uint64_t address);

 private:
  void load(const Operation& operation, DeviceAddress from, std::int64_t bytes, std::byte* marks);
  void follow_load(const Operation& operation, const isa::Load& instruction);
  void follow_nd(const Operation& operation);
  void follow_store(const Operation& operation, const isa::Store& store);
  void spill(const std::byte* marks, std::uint64_t begin, std::uint64_t end,
             std::uint64_t element_bytes, bool adds);
  void follow_strictly(const Operation& operation, bool adds);
  void require_value(std::uint64_t begin, std::uint64_t end, bool part_will_do = false) const;
  [[noreturn]] void refuse(std::byte mark, const std::string& use) const;

  LocalBuffers& marks_;  // for each byte of the core's buffers; 0 once it has a value
  MemoryHistory& history_;
  const LocalBuffers* buffers_;
  std::string last_unwritten_load_;
  std::optional<isa::Unary> last_not_;  // if that was the vector unit's last work
};

}  // namespace npusim::check
