// Cuts a move into the requests that it sends to memory, in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "npu_model/isa/instruction.hpp"
#include "npu_model/memory/request.hpp"

namespace npusim {

class RequestCutter {
 public:
  RequestCutter() = default;
  RequestCutter(const isa::Instruction& move, std::int64_t line_bytes);
  RequestCutter(DeviceAddress address, std::int64_t bytes, std::int64_t line_bytes);

  std::uint64_t burst_bytes() const { return burst_bytes_; }
  // Of a LoadNd: what the last requests that were cut bring into the buffer.
  std::uint64_t bytes_cut() const { return bytes_cut_; }
  bool done() const { return left_in_burst_ == 0; }

  struct Cut {
    std::size_t runs = 0;
    std::int64_t requests = 0;
  };
  // Cuts as many requests as `out` has places, or all that are left.
  Cut cut(std::span<RequestRun> out) {
    if (step_lines_ > 0 && !done()) return cut_alike_rows(out);
    if (has_axes_) return cut_axes(out);
    return burst_bytes_ < 2 * line_bytes_ ? cut_short_rows(out) : cut_rows(out);
  }

 private:
  struct Axis {
    std::int64_t count = 1;
    std::int64_t pitch_bytes = 0;
    std::int64_t at = 0;
  };

  void walk(const isa::LoadNd& load);
  void next_burst();
  std::uint64_t bursts_in_line() const;
  Cut cut_alike_rows(std::span<RequestRun> out) {
    Axis& rows = axes_[0];
    const auto count = static_cast<std::uint32_t>(std::min(std::ssize(out), rows.count - rows.at));
    out[0] = {burst_start_, static_cast<std::uint32_t>(burst_bytes_), count, count, step_lines_};
    burst_start_ += count * rows.pitch_bytes;
    rows.at += count;
    if (rows.at == rows.count) left_in_burst_ = 0;
    return {1, count};
  }
  Cut cut_rows(std::span<RequestRun> out);
  Cut cut_short_rows(std::span<RequestRun> out);
  Cut cut_axes(std::span<RequestRun> out);

  std::uint64_t line_bytes_ = 0;
  std::uint64_t burst_start_ = 0;
  std::uint64_t burst_bytes_ = 0;
  std::uint64_t left_in_burst_ = 0;
  std::uint32_t step_lines_ = 0;  // if each burst is one request, at the same place in its line
  bool has_axes_ = false;
  bool shares_lines_ = false;
  std::array<Axis, isa::max_nd_dims> axes_{};
  std::size_t rank_ = 1;
  std::uint64_t bytes_cut_ = 0;
};

}  // namespace npusim
