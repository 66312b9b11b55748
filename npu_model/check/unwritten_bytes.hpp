// Follows bytes that were never written through one core. Kernels may move them about, since tiles
// have tails; it is a fault when one reaches a result, the scalar unit or the matrix unit.
#pragma once

#include <cstdint>
#include <string>

#include "npu_model/check/memory_history.hpp"
#include "npu_model/core/local_buffers.hpp"
#include "npu_model/isa/accesses.hpp"

namespace npusim::check {

class UnwrittenBytes {
 public:
  UnwrittenBytes(const Chip& chip, isa::CoreKind kind, MemoryHistory& history)
      : marks_(chip, kind), history_(history) {}

  // `buffers` is null when they hold no real bytes.
  void begin_block(const LocalBuffers* buffers);
  // Follows one operation, and enters `witness` as the writer of what it stores to device memory.
  void follow(const Operation& operation, std::uint32_t witness);

 private:
  void load(const Operation& operation, DeviceAddress from, std::int64_t bytes, std::byte* marks);
  void follow_load(const Operation& operation, const isa::Load& instruction);
  void follow_nd(const Operation& operation);
  void follow_store(const Operation& operation, const isa::Store& store, std::uint32_t witness);
  void follow_elements(const isa::Instruction& instruction);
  void follow_strictly(const Operation& operation, std::uint32_t witness);
  void require_value(const MemoryHistory::Piece& piece) const;
  [[noreturn]] void refuse(std::byte mark, const std::string& use) const;

  LocalBuffers marks_;  // for each byte of the core's buffers; 0 once it has a value
  MemoryHistory& history_;
  const LocalBuffers* buffers_ = nullptr;
  std::string last_unwritten_load_;
};

}  // namespace npusim::check
