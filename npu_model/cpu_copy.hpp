// A task of the AI CPU: its arguments, and the bytes that it reads and writes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <vector>

#include "base/convert.hpp"
#include "base/shape.hpp"
#include "base/units.hpp"

namespace npusim {
namespace abi {

// The arguments of a cpu_copy: the AI CPU converts each element of one view into another.
struct CpuCopy {
  struct Axis {
    std::int64_t size = 1;
    std::int64_t src_stride_bytes = 0;
    std::int64_t dst_stride_bytes = 0;
  };
  std::array<char, 32> name{};  // of the operator, padded with zeros
  DeviceAddress dst{};          // these two are of the elements at index 0
  DeviceAddress src{};
  DeviceAddress overflow_flag{};  // gets a uint32 1 if a value does not fit, unless it is 0
  DType to = DType::uint8;
  DType from = DType::uint8;
  CastMode mode;
  std::uint16_t rank = 0;
  std::array<Axis, max_rank> axes{};  // innermost first
};

}  // namespace abi

// The source or the destination of a copy, as stretches of bytes at every point of some axes.
class CopySide {
 public:
  CopySide(const abi::CpuCopy& copy, bool destination)
      : lowest_(destination ? copy.dst : copy.src),
        run_bytes_(element_bytes(destination ? copy.to : copy.from)) {
    for (const abi::CpuCopy::Axis& axis : std::span(copy.axes).first(copy.rank)) {
      const std::int64_t stride = destination ? axis.dst_stride_bytes : axis.src_stride_bytes;
      if (stride < 0) lowest_ = lowest_ + checked_multiply(axis.size - 1, stride, "an axis");
      axes_.push_back({axis.size, std::abs(stride)});
    }
    std::ranges::sort(axes_, std::greater{}, &Axis::pitch_bytes);
    for (; !axes_.empty() && axes_.back().pitch_bytes <= run_bytes_; axes_.pop_back()) {
      run_bytes_ = extended(run_bytes_, axes_.back());
    }
  }

  DeviceAddress lowest() const { return lowest_; }
  std::int64_t span_bytes() const {
    std::int64_t bytes = run_bytes_;
    for (const Axis& axis : axes_) bytes = extended(bytes, axis);
    return bytes;
  }

  // Calls visit(address, bytes).
  void for_each_run(const auto& visit, std::size_t depth = 0, std::int64_t offset = 0) const {
    if (depth == axes_.size()) return visit(lowest_ + offset, run_bytes_);
    for (std::int64_t at = 0; at < axes_[depth].size; ++at) {
      for_each_run(visit, depth + 1, offset + at * axes_[depth].pitch_bytes);
    }
  }

 private:
  struct Axis {
    std::int64_t size;
    std::int64_t pitch_bytes;
  };

  static std::int64_t extended(std::int64_t bytes, const Axis& axis) {
    return checked_add(bytes, checked_multiply(axis.size - 1, axis.pitch_bytes, "an axis"),
                       "a view");
  }

  DeviceAddress lowest_;
  std::int64_t run_bytes_;
  std::vector<Axis> axes_;  // outermost first
};

}  // namespace npusim
