// When only timing is simulated, tensor bytes do not move, but tiling data and sync buffers still
// must. This follows which parts of a core's staging buffer hold such real bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "npu_model/core/local_buffers.hpp"
#include "npu_model/core/operation.hpp"
#include "npu_model/memory/memory_map.hpp"

namespace npusim {

class RealBytes {
 public:
  void clear() { ranges_.clear(); }

  // Whether the operation is to be carried out: when it needs nothing but real bytes. Throws when
  // tensor contents would reach the scalar unit or a control buffer.
  bool admit(const Operation& operation, MemoryMap& memory, isa::Space staging);

 private:
  struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  bool holds(Range range) const;
  void mark(Range range, bool real);

  std::vector<Range> ranges_;  // apart, and not touching
};

}  // namespace npusim
