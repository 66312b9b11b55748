// The scalar unit's path to device memory, through a data cache that each block finds empty.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "npu_model/core/cached_lines.hpp"
#include "npu_model/memory/memory_port.hpp"
#include "npu_model/memory/request_cutter.hpp"

namespace npusim {

// It models time only.
class ScalarCache {
 public:
  static constexpr std::uint64_t line_bytes = isa::cache_line_bytes;

  ScalarCache(const Chip& chip, std::function<void()> answered)
      : port([this, answered = std::move(answered)](Cycles at) {
          late_answer_ = at;
          answered();
        }),
        l2_line_bytes_(chip.l2_line_bytes),
        fetched_lines_(chip.scalar_fetch_bytes / line_bytes) {}

  void clear() {
    lines_.clear();
    write_backs_.clear();
    late_answer_.reset();
  }
  void forget(DeviceAddress line) { std::erase(lines_, raw(line) / line_bytes); }
  void forget_all() { lines_.clear(); }

  // Lines wait in a buffer, and the scalar unit waits for them only when it is drained.
  void write_back(const CachedLine& line) {
    write_backs_.push_back({raw(line.address), line.size});
  }
  bool must_drain() const { return write_backs_.size() >= write_buffer_lines; }

  // These return the cycle until which the scalar unit waits for memory, which may be past. While
  // that is unknown they return nothing, and the same call is repeated after `answered`.
  std::optional<Cycles> read(RequestKind kind, std::uint64_t address, std::uint64_t bytes,
                             TaskRecord& task) {
    if (has_asked()) return std::exchange(late_answer_, std::nullopt);
    for (auto line = address / line_bytes; line * line_bytes < address + bytes; ++line) {
      if (holds(line)) continue;
      // It reads ahead only as far as one request goes.
      const std::uint64_t l2_line_end =
          ((line * line_bytes | (l2_line_bytes_ - 1)) + 1) / line_bytes;
      const std::uint64_t end = std::clamp(l2_line_end, line + 1, line + fetched_lines_);
      for (auto next = line; next < end && !holds(next); ++next) {
        if (lines_.size() == scalar_cache_lines) lines_.erase(lines_.begin());
        lines_.push_back(next);
        add(next * line_bytes, line_bytes);
      }
    }
    return send(kind, task);
  }
  std::optional<Cycles> write(const isa::ScalarWrite& write, TaskRecord& task) {
    if (has_asked()) return std::exchange(late_answer_, std::nullopt);
    add(write.address, write.bytes);
    return send(RequestKind::scalar_write, task);
  }
  std::optional<Cycles> drain(TaskRecord& task) {
    std::optional<Cycles> done;
    if (has_asked()) {
      done = std::exchange(late_answer_, std::nullopt);
    } else {
      std::ranges::sort(write_backs_);
      for (const auto& [address, bytes] : write_backs_) add(address, bytes);
      done = send(RequestKind::scalar_write, task);
    }
    if (done) write_backs_.clear();
    return done;
  }
  std::optional<Cycles> poll(const isa::PollSlots& poll, TaskRecord& task) {
    if (has_asked()) return std::exchange(late_answer_, std::nullopt);
    for (std::int64_t slot = 0; slot < poll.count; ++slot) {
      add(raw(poll.first + slot * poll.pitch_bytes), sizeof(std::uint32_t));
    }
    return send(RequestKind::scalar_read, task);
  }

  MemoryPort port;

 private:
  static constexpr std::size_t write_buffer_lines = 16;  // assumed

  bool has_asked() const { return port.awaits_answers() || late_answer_; }
  bool holds(std::uint64_t line) const { return std::ranges::find(lines_, line) != lines_.end(); }

  // Rising addresses in one L2 line share a request.
  void add(std::uint64_t address, std::uint64_t bytes) {
    RequestCutter cutter(DeviceAddress{address}, static_cast<std::int64_t>(bytes), l2_line_bytes_);
    for (RequestRun request; cutter.cut(std::span(&request, 1)).requests == 1;) {
      if (!requests_.empty() && (requests_.back().address ^ request.address) <
                                    static_cast<std::uint64_t>(l2_line_bytes_)) {
        requests_.back().bytes =
            static_cast<std::uint32_t>(request.address + request.bytes - requests_.back().address);
      } else {
        requests_.push_back(request);
      }
    }
  }

  std::optional<Cycles> send(RequestKind kind, TaskRecord& task) {
    if (requests_.empty()) return 0;
    const std::optional<Cycles> answered = port.send(kind, requests_, task);
    requests_.clear();
    return answered;
  }

  std::int64_t l2_line_bytes_;
  std::uint64_t fetched_lines_;
  std::vector<std::uint64_t> lines_;
  std::vector<std::pair<std::uint64_t, std::int64_t>> write_backs_;  // address and bytes
  std::vector<RequestRun> requests_;
  std::optional<Cycles> late_answer_;
};

}  // namespace npusim
