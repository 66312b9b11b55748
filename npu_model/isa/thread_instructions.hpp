// What the threads of a vector core do (SIMT), as far as layout kernels need it.
#pragma once

#include <array>
#include <cstdint>

#include "base/device_address.hpp"
#include "base/units.hpp"
#include "npu_model/chip/chip.hpp"
#include "npu_model/isa/pipes.hpp"

namespace npusim::isa {

inline constexpr std::size_t max_thread_axes = 8;

// VECTOR, on chips with simt.threads: copies within device memory, past the unified buffer. The
// elements of the axes are numbered with the first axis turning fastest, and the threads take
// `count` of them from `first` on, one each in turn. Each works out its addresses from its number.
struct ThreadCopy {
  static Opcode opcode() { return {"ThreadCopy", Pipe::vector}; }
  struct Axis {
    std::int32_t src_stride = 0;  // in elements, like the next; either may be negative
    std::int32_t dst_stride = 0;
    std::uint32_t size = 1;
  };
  DeviceAddress dst{};  // of element 0, like the next
  DeviceAddress src{};
  std::int64_t first = 0;
  std::uint32_t count = 0;
  std::uint16_t threads = warp_threads;  // whole warps
  std::uint8_t element_bytes = 1;        // 1, 2, 4 or 8
  std::uint8_t rank = 1;
  std::array<Axis, max_thread_axes> axes{};
};

// The addresses of a ThreadCopy's elements, from any one on.
class ThreadWalk {
 public:
  ThreadWalk() = default;
  ThreadWalk(const ThreadCopy& copy, std::int64_t element)
      : copy_(&copy), src_(copy.src), dst_(copy.dst) {
    for (std::size_t k = 0; k < copy.rank; ++k) {
      step(k, element % copy.axes[k].size);
      element /= copy.axes[k].size;
    }
  }

  DeviceAddress src() const { return src_; }
  DeviceAddress dst() const { return dst_; }
  std::int64_t index(std::size_t axis) const { return at_[axis]; }

  void next() {
    for (std::size_t k = 0; k < copy_->rank; ++k) {
      if (at_[k] + 1 < copy_->axes[k].size) return step(k, 1);
      step(k, -at_[k]);
    }
  }

 private:
  void step(std::size_t k, std::int64_t items) {
    at_[k] += items;
    src_ = src_ + items * copy_->axes[k].src_stride * copy_->element_bytes;
    dst_ = dst_ + items * copy_->axes[k].dst_stride * copy_->element_bytes;
  }

  const ThreadCopy* copy_ = nullptr;
  DeviceAddress src_{};
  DeviceAddress dst_{};
  std::array<std::int64_t, max_thread_axes> at_{};
};

}  // namespace npusim::isa
