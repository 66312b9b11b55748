#include "npu_model/memory/request_cutter.hpp"

#include <algorithm>
#include <bit>

#include "base/overloaded.hpp"
#include "npu_model/isa/accesses.hpp"

namespace npusim {

RequestCutter::RequestCutter(const isa::Instruction& move, std::int64_t line_bytes)
    : line_bytes_(line_bytes) {
  using namespace isa;
  const auto take_rows = [this](const Access& access) {
    if (access.space != Space::gm) return;
    burst_start_ = access.address;
    burst_bytes_ = access.bytes;
    axes_[0] = {access.axes[0].count, access.axes[0].pitch_bytes};
  };
  visit_unit<MoveInstruction>(
      move, Overloaded{[&](const LoadNd& load) { walk(load); },
                       [&](const OneOf<Load, Store, LoadMatrix, StoreMatrix> auto& rows) {
                         AccessLister(Space::ub, take_rows)(rows);
                       },
                       [](const ThreadCopy&) { /* its engine makes its requests */ }});
  left_in_burst_ = burst_bytes_;
  const auto pitch = static_cast<std::uint64_t>(axes_[0].pitch_bytes);
  const std::uint64_t in_line = line_bytes_ - 1;
  if (!has_axes_ && (pitch & in_line) == 0 &&
      (burst_start_ & in_line) + burst_bytes_ <= line_bytes_) {
    step_lines_ = static_cast<std::uint32_t>(pitch >> std::countr_zero(line_bytes_));
  }
}

RequestCutter::RequestCutter(DeviceAddress address, std::int64_t bytes, std::int64_t line_bytes)
    : line_bytes_(line_bytes),
      burst_start_(raw(address)),
      burst_bytes_(bytes),
      left_in_burst_(bytes) {}

void RequestCutter::walk(const isa::LoadNd& load) {
  has_axes_ = true;
  shares_lines_ = !load.looped;
  burst_start_ = raw(load.src);
  std::int64_t dense = 1;
  rank_ = 0;
  for (const isa::LoadNd::Axis& axis : std::span(load.axes).first(load.rank)) {
    if (axis.size == 0) return;
    if (axis.size == 1) continue;
    if (rank_ == 0 && axis.src_stride == dense && axis.dst_stride == dense) {
      dense *= axis.size;
    } else {
      axes_[rank_++] = {axis.size, axis.src_stride * load.element_bytes};
    }
  }
  burst_bytes_ = dense * load.element_bytes;
}

void RequestCutter::next_burst() {
  for (Axis& axis : std::span(axes_).first(rank_)) {
    if (++axis.at < axis.count) {
      burst_start_ += axis.pitch_bytes;
      left_in_burst_ = burst_bytes_;
      return;
    }
    burst_start_ -= (axis.count - 1) * axis.pitch_bytes;
    axis.at = 0;
  }
}

// The common case of one axis, with its state in registers.
RequestCutter::Cut RequestCutter::cut_rows(std::span<RequestRun> out) {
  const std::uint64_t line = line_bytes_;
  const int line_bits = std::countr_zero(line);
  const std::uint64_t burst = burst_bytes_;
  const std::uint64_t gap = axes_[0].pitch_bytes - burst;
  std::int64_t rows_left = axes_[0].count - axes_[0].at;
  std::uint64_t left = left_in_burst_;
  std::uint64_t address = burst_start_ + burst - left;
  std::uint64_t room = out.size();
  RequestRun* run = out.data();
  while (left > 0 && room > 0) {
    const std::uint64_t bytes = std::min(left, line - (address & (line - 1)));
    const std::uint64_t count = bytes == line ? std::min(room, left >> line_bits) : 1;
    *run++ = {address, static_cast<std::uint32_t>(bytes), left == burst,
              static_cast<std::uint32_t>(count)};
    room -= count;
    address += count * bytes;
    left -= count * bytes;
    if (left == 0 && --rows_left > 0) {
      address += gap;
      left = burst;
    }
  }
  axes_[0].at = axes_[0].count - rows_left;
  burst_start_ = address + left - burst;
  left_in_burst_ = left;
  return {static_cast<std::size_t>(run - out.data()), static_cast<std::int64_t>(out.size() - room)};
}

// Rows of less than two lines make single requests. Where a row ends is too irregular for a branch.
RequestCutter::Cut RequestCutter::cut_short_rows(std::span<RequestRun> out) {
  const std::uint64_t line = line_bytes_;
  const std::uint64_t burst = burst_bytes_;
  const std::uint64_t gap = axes_[0].pitch_bytes - burst;
  std::uint64_t rows_left = done() ? 0 : axes_[0].count - axes_[0].at;
  std::uint64_t left = left_in_burst_;
  std::uint64_t address = burst_start_ + burst - left;
  std::uint64_t starts = left == burst ? 1 : 0;
  std::size_t count = 0;
  for (; rows_left > 0 && count < out.size(); ++count) {
    const std::uint64_t bytes = std::min(left, line - (address & (line - 1)));
    out[count] = {address, static_cast<std::uint32_t>(bytes), static_cast<std::uint32_t>(starts)};
    left -= bytes;
    starts = left == 0 ? 1 : 0;
    rows_left -= starts;
    address += bytes + (gap & -starts);
    left += burst & -starts;
  }
  axes_[0].at = axes_[0].count - static_cast<std::int64_t>(rows_left);
  burst_start_ = address + left - burst;
  left_in_burst_ = rows_left > 0 ? left : 0;
  return {count, static_cast<std::int64_t>(count)};
}

// How many bursts from this one on lie whole in its line, along the innermost axis.
std::uint64_t RequestCutter::bursts_in_line() const {
  const std::uint64_t room = line_bytes_ - (burst_start_ & (line_bytes_ - 1));
  if (!shares_lines_ || rank_ == 0 || left_in_burst_ < burst_bytes_ || room < burst_bytes_)
    return 1;
  const Axis& axis = axes_[0];
  const auto left = static_cast<std::uint64_t>(axis.count - axis.at);
  if (axis.pitch_bytes == 0) return left;
  return std::min(left, 1 + (room - burst_bytes_) / static_cast<std::uint64_t>(axis.pitch_bytes));
}

RequestCutter::Cut RequestCutter::cut_axes(std::span<RequestRun> out) {
  std::size_t count = 0;
  bytes_cut_ = 0;
  // The last request goes on growing until the walk leaves its line.
  while (!done()) {
    const std::uint64_t address = burst_start_ + burst_bytes_ - left_in_burst_;
    const std::uint64_t bytes =
        std::min(left_in_burst_, line_bytes_ - (address & (line_bytes_ - 1)));
    const std::uint64_t more = bursts_in_line() - 1;
    const std::uint64_t reach = more * axes_[0].pitch_bytes;
    const auto span = static_cast<std::uint32_t>(reach + bytes);
    if (shares_lines_ && count > 0 && (out[count - 1].address ^ address) < line_bytes_) {
      out[count - 1].cover(address, span);
    } else if (count < out.size()) {
      out[count++] = {address, span, left_in_burst_ == burst_bytes_};
    } else {
      break;
    }
    bytes_cut_ += (more + 1) * bytes;
    axes_[0].at += static_cast<std::int64_t>(more);
    burst_start_ += reach;
    left_in_burst_ -= bytes;
    if (left_in_burst_ == 0) next_burst();
  }
  return {count, static_cast<std::int64_t>(count)};
}

}  // namespace npusim
