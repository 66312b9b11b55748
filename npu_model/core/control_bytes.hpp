// When only timing is simulated, tensor bytes do not move, but tiling data and sync buffers still
// must. This follows which parts of a core's staging buffer hold such real bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "npu_model/isa/accesses.hpp"
#include "npu_model/memory/memory_map.hpp"
#include "npu_model/operation.hpp"

namespace npusim {

class ControlBytes {
 public:
  void clear() { ranges_.clear(); }

  // Whether the operation is to be carried out: when it needs nothing but real bytes. Throws when
  // tensor contents would reach the scalar unit or a control buffer.
  bool admit(const Operation& operation, MemoryMap& memory, isa::Space staging);

 private:
  void mark(isa::ByteRange range, bool real);

  std::vector<isa::ByteRange> ranges_;  // apart, and not touching
};

}  // namespace npusim
