// The bytes of one core's buffers.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "npu_model/chip/chip.hpp"
#include "npu_model/device_memory.hpp"
#include "npu_model/isa/pipes.hpp"
#include "npu_model/memory/mapped_pages.hpp"

namespace npusim {

class LocalBuffers {
 public:
  // Without `total_bytes` of zeroed memory to lie in, they have their own.
  LocalBuffers(const Chip& chip, isa::CoreKind kind, std::byte* memory = nullptr)
      : kind_(kind),
        starts_(starts_of(chip, kind)),
        memory_(memory != nullptr ? memory : own_.emplace(starts_.back()).data()) {}

  static std::int64_t total_bytes(const Chip& chip, isa::CoreKind kind) {
    return starts_of(chip, kind).back();
  }

  isa::CoreKind kind() const { return kind_; }
  isa::Space staging() const { return isa::staging_buffer(kind_); }

  std::byte* data(isa::Space space) { return memory_ + start(space); }
  const std::byte* data(isa::Space space) const { return memory_ + start(space); }
  // What kernels may use; 0 for a buffer that this kind of core lacks.
  std::int64_t bytes(isa::Space space) const {
    return starts_[static_cast<std::size_t>(space) + 1] - start(space);
  }

  // From now on, bytes get this value when `prepare` first meets them. Small kernels touch little,
  // at the two ends of the buffer, so two marks that grow inwards spare most of the filling.
  void fill_lazily(std::byte value) {
    fresh_ = value;
    stale_begin_ = 0;
    stale_end_ = starts_.back();
  }
  void prepare(isa::Space space, std::int64_t begin, std::int64_t end) {
    begin = std::max(begin + start(space), stale_begin_);
    end = std::min(end + start(space), stale_end_);
    if (begin >= end) return;
    if (end - stale_begin_ < stale_end_ - begin) {
      begin = std::exchange(stale_begin_, end);
    } else {
      end = std::exchange(stale_end_, begin);
    }
    std::memset(memory_ + begin, static_cast<int>(fresh_), end - begin);
  }

 private:
  using Starts = std::array<std::int64_t, isa::space_count + 1>;

  static Starts starts_of(const Chip& chip, isa::CoreKind kind) {
    if (kind == isa::CoreKind::vector) {
      const std::int64_t ub = chip.ub_kib * kib;
      return {0, 0, ub, ub, ub, ub, ub};
    }
    const std::int64_t l1 = chip.cube_l1_kib * kib;
    const std::int64_t l0 = chip.cube_l0ab_kib * kib;
    return {0, 0, 0, l1, l1 + l0, l1 + 2 * l0, l1 + 2 * l0 + chip.cube_l0c_kib * kib};
  }
  std::int64_t start(isa::Space space) const { return starts_[static_cast<std::size_t>(space)]; }

  isa::CoreKind kind_;
  Starts starts_;
  std::optional<MappedPages> own_;
  std::byte* memory_;
  std::byte fresh_{};
  std::int64_t stale_begin_ = 0;
  std::int64_t stale_end_ = 0;
};

}  // namespace npusim
