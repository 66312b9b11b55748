// Cuts a move into the requests that it sends to memory, in order.
#pragma once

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

  // Fills as much of `out` as it can, and returns how much.
  std::size_t cut(std::span<MemoryRequest> out);

 private:
  struct Axis {
    std::int64_t count = 1;
    std::int64_t pitch_bytes = 0;
    std::int64_t at = 0;
  };

  void walk(const isa::LoadNd& load);
  void next_burst();
  std::uint64_t bursts_in_line() const;
  std::size_t cut_rows(std::span<MemoryRequest> out);

  std::uint64_t line_bytes_ = 0;
  std::uint64_t burst_start_ = 0;
  std::uint64_t burst_bytes_ = 0;
  std::uint64_t left_in_burst_ = 0;
  std::array<Axis, isa::max_nd_dims> axes_{};
  std::size_t rank_ = 1;
  std::uint64_t bytes_cut_ = 0;
  bool has_axes_ = false;
  bool shares_lines_ = false;
};

}  // namespace npusim
