#include "testbench/reference/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "base/progress.hpp"
#include "testbench/reference/numbers.hpp"

namespace npusim::reference {
namespace {

constexpr std::int64_t page_bytes = DeviceMemory::page_bytes;

// Wrong elements of one sort: how many, and the first of them.
struct Tally {
  std::int64_t count = 0;
  std::string first;
  DeviceAddress address{};
};

// Builds each page as it should be, and compares it with the page as it is.
class Checker {
 public:
  Checker(const DeviceMemory& memory, const Allocation& allocation, const Expectation& result)
      : memory_(memory),
        allocation_(allocation),
        result_(result),
        item_bytes_(element_bytes(allocation.dtype)) {}

  std::optional<Mismatch> run() {
    std::int64_t done_bytes = 0;
    memory_.for_each_written_page(
        allocation_.address, [&](std::int64_t offset_bytes, std::span<const std::byte> page) {
          check_unwritten(done_bytes, offset_bytes);
          if (!page.empty())
            check_page(offset_bytes, page.first(page_size_at(offset_bytes, std::ssize(page))));
          done_bytes = offset_bytes + page_bytes;
        });
    check_unwritten(done_bytes, allocation_.bytes);
    return verdict();
  }

 private:
  std::int64_t page_size_at(std::int64_t offset_bytes, std::int64_t most) const {
    return std::min(most, allocation_.bytes - offset_bytes);
  }

  // Bytes that nothing wrote are as they were, so only the result's elements can be wrong there.
  void check_unwritten(std::int64_t begin_bytes, std::int64_t end_bytes) {
    const std::int64_t end = end_bytes / item_bytes_;
    for (std::int64_t position = begin_bytes / item_bytes_; position < end;) {
      position = result_.footprint.first_position(position, end);
      const std::int64_t count = std::min(page_bytes / item_bytes_, end - position);
      if (count == 0) return;
      const std::span page(unwritten_.data(), count * item_bytes_);
      memory_.peek(allocation_.address + position * item_bytes_, page);
      check_page(position * item_bytes_, page);
      position += count;
    }
  }

  void check_page(std::int64_t offset_bytes, std::span<const std::byte> actual) {
    pulse();
    // It then reaches the host's cache while the wanted bytes are made.
    for (std::size_t at = 0; at < actual.size(); at += 64) __builtin_prefetch(&actual[at]);
    const std::int64_t first = offset_bytes / item_bytes_;
    const std::int64_t count = std::ssize(actual) / item_bytes_;
    result_.footprint.find_stretches(first, first + count, stretches_);
    if (stretches_.size() == 1 && stretches_[0].count == count) {
      if (!result_.values) return;
      result_.values->read(stretches_[0].number, count, wanted_.data());
    } else {
      const std::span wanted(wanted_.data(), actual.size());
      if (allocation_.before) {
        allocation_.before(offset_bytes, wanted);
      } else {
        std::ranges::fill(wanted, poison_byte);
      }
      result_.values ? place_stretches(first) : accept_stretches(first, actual);
    }
    if (std::memcmp(wanted_.data(), actual.data(), actual.size()) != 0) tally(first, actual);
  }

  void accept_stretches(std::int64_t first, std::span<const std::byte> actual) {
    for (const Footprint::Stretch& stretch : stretches_) {
      for (std::int64_t i = 0; i < stretch.count; ++i) {
        const std::int64_t at = stretch.position - first + i * result_.footprint.stretch_stride();
        std::memcpy(&wanted_[at * item_bytes_], &actual[at * item_bytes_], item_bytes_);
      }
    }
  }

  void place_stretches(std::int64_t first) {
    const std::int64_t pitch_bytes = result_.footprint.stretch_stride() * item_bytes_;
    for (auto stretch = stretches_.begin(); stretch != stretches_.end();) {
      // Stretches can be very short, so those whose numbers follow on are read together.
      auto end = stretch;
      std::int64_t count = 0;
      for (; end != stretches_.end() && end->number == stretch->number + count; ++end)
        count += end->count;
      result_.values->read(stretch->number, count, values_.data());
      for (const std::byte* value = values_.data(); stretch != end; ++stretch) {
        std::byte* place = &wanted_[(stretch->position - first) * item_bytes_];
        const std::int64_t pieces = pitch_bytes == item_bytes_ ? 1 : stretch->count;
        const std::int64_t piece_bytes = stretch->count / pieces * item_bytes_;
        for (std::int64_t i = 0; i < pieces; ++i, value += piece_bytes) {
          std::memcpy(place + i * pitch_bytes, value, piece_bytes);
        }
      }
    }
  }

  void tally(std::int64_t first, std::span<const std::byte> actual) {
    constexpr std::int64_t outside = -1;
    std::vector<std::int64_t> numbers(actual.size() / item_bytes_, outside);
    for (const Footprint::Stretch& stretch : stretches_) {
      for (std::int64_t i = 0; i < stretch.count; ++i) {
        numbers[stretch.position - first + i * result_.footprint.stretch_stride()] =
            stretch.number + i;
      }
    }
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
      const std::byte* want = &wanted_[i * item_bytes_];
      const std::byte* got = &actual[i * item_bytes_];
      const std::int64_t equal_bytes = std::mismatch(want, want + item_bytes_, got).first - want;
      if (equal_bytes == item_bytes_) continue;
      const std::int64_t offset_bytes = (first + i) * item_bytes_ + equal_bytes;
      if (numbers[i] == outside) {
        note_stray(offset_bytes, want, got);
      } else {
        note_wrong(offset_bytes, numbers[i], want, got);
      }
    }
  }

  void note_wrong(std::int64_t offset_bytes, std::int64_t number, const std::byte* want,
                  const std::byte* got) {
    const DType dtype = allocation_.dtype;
    if (result_.tolerance &&
        result_.tolerance(number, to_double(dtype, want), to_double(dtype, got))) {
      return;
    }
    if (wrong_.count++ > 0) return;
    wrong_.address = allocation_.address + offset_bytes;
    wrong_.first = fmt::format("at {}, should be {} but is {}",
                               format_dims(result_.footprint.coordinates(number)),
                               format_element(dtype, want), format_element(dtype, got));
  }

  void note_stray(std::int64_t offset_bytes, const std::byte* want, const std::byte* got) {
    const std::int64_t past_end_bytes = offset_bytes - allocation_.elements * item_bytes_;
    if (past_end_bytes >= 0 && past_end_bytes < allocation_.scratch_bytes) return;
    if (stray_.count++ > 0) return;
    stray_.address = allocation_.address + offset_bytes;
    stray_.first = fmt::format(
        "at storage index {}{}, was {} and is {}", offset_bytes / item_bytes_,
        past_end_bytes >= 0 ? ", past the end" : "", format_element(allocation_.dtype, want),
        format_element(allocation_.dtype, got));
  }

  std::optional<Mismatch> verdict() const {
    if (wrong_.count == 0 && stray_.count == 0) return std::nullopt;
    const auto plural = [](const Tally& tally) { return tally.count == 1 ? "" : "s"; };
    std::string message;
    if (wrong_.count > 0) {
      message = fmt::format("{} wrong element{} in the result; the first, {}", wrong_.count,
                            plural(wrong_), wrong_.first);
    }
    if (stray_.count > 0) {
      message += fmt::format("{}stray writes changed {} element{} of {}; the first, {}",
                             message.empty() ? "" : "; and ", stray_.count, plural(stray_),
                             allocation_.name, stray_.first);
    }
    return Mismatch{message, wrong_.count > 0 ? wrong_.address : stray_.address};
  }

  using Page = std::array<std::byte, page_bytes>;

  const DeviceMemory& memory_;
  const Allocation& allocation_;
  const Expectation& result_;
  std::int64_t item_bytes_;
  std::vector<Footprint::Stretch> stretches_;
  alignas(64) Page wanted_{};
  alignas(64) Page values_{};
  alignas(64) Page unwritten_{};
  Tally wrong_;
  Tally stray_;
};

}  // namespace

std::optional<Mismatch> check_allocation(const DeviceMemory& memory, const Allocation& allocation,
                                         const Expectation& result) {
  return Checker(memory, allocation, result).run();
}

}  // namespace npusim::reference
