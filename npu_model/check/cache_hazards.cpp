#include "npu_model/check/cache_hazards.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace npusim::check {
namespace {

[[noreturn]] void refuse_shared_line(DeviceAddress line, const AccessRecord& other) {
  fail(
      "two cores write one cache line: this writes the {} bytes at GM {:#x}, as does {}, and a "
      "scalar store reaches memory as a whole line",
      isa::cache_line_bytes, raw(line), describe(other));
}

}  // namespace

void CacheHazards::access(const Operation& operation, const isa::Access& access,
                          const AccessRecord& record, const Timestamp& stamp) {
  const auto* read = std::get_if<isa::ScalarRead>(&operation.instruction);
  const auto* write = std::get_if<isa::ScalarWrite>(&operation.instruction);
  const bool cached = (read != nullptr && read->cached) || (write != nullptr && write->cached);
  if (!cached && dirty_.empty()) return;
  const bool polls = std::holds_alternative<isa::PollSlots>(operation.instruction);
  for_each_range(access, [&](std::uint64_t begin, std::uint64_t end) {
    auto at = dirty_.lower_bound(CachedLine::start_of(begin));
    for (; at != dirty_.end() && raw(at->first) < end; ++at) {
      auto& [first_write, mask, gone_back] = at->second;
      const bool own = first_write.actor == record.actor;
      if (own && cached) continue;
      // A poll sees memory itself, so whoever follows the write through it follows its line too.
      if (gone_back && polls) gone_back = first_write.position;
      const auto follows = [&](Position it) { return own || stamp.covers(*first_write.actor, it); };
      // A line that has gone back only by luck still counts. The history refuses a read that races.
      if (follows(first_write.position) ? gone_back && follows(*gone_back) : !access.write)
        continue;
      if (!own && access.write) refuse_shared_line(at->first, first_write);
      const std::uint64_t first = std::max(begin, raw(at->first));
      const std::uint64_t count = std::min(end, raw(at->first) + isa::cache_line_bytes) - first;
      if ((mask & CachedLine::mask_of(first, count)) == 0) continue;
      fail(
          "missing DataCacheCleanAndInvalid: this {} GM {:#x}, and what {} wrote there may still "
          "be in that core's cache",
          access.write ? "writes" : "reads", first, describe(first_write));
    }
  });
  if (!cached || !access.write) return;
  const DeviceAddress line = CachedLine::start_of(access.address);
  DirtyLine& dirty = dirty_[line];
  if (dirty.mask == 0 || dirty.gone_back) {
    dirty = {record};
    refuse_other_writers(line, stamp);
  }
  dirty.mask |= CachedLine::mask_of(access.address, access.bytes);
}

void CacheHazards::refuse_other_writers(DeviceAddress line, const Timestamp& stamp) {
  history_.for_each_last_write(raw(line), raw(line) + isa::cache_line_bytes,
                               [&](std::uint64_t, std::uint64_t, const AccessRecord& write, bool) {
                                 if (write.instruction.empty() || write.actor == stamp.actor)
                                   return;
                                 if (!stamp.covers(*write.actor, write.position))
                                   refuse_shared_line(line, write);
                               });
}

std::optional<std::uint64_t> CacheHazards::find_stale(const CachedLine& line,
                                                      std::uint64_t mask) const {
  if (!line.real) return std::nullopt;
  std::array<std::byte, isa::cache_line_bytes> held;
  memory_.read(line.address, held.data(), line.size);
  for (mask &= ~line.dirty; mask != 0; mask &= mask - 1) {
    const int at = std::countr_zero(mask);
    if (at < line.size && held[at] != line.bytes[at]) return raw(line.address) + at;
  }
  return std::nullopt;
}

void CacheHazards::read(const CachedLine& line, std::uint64_t mask) const {
  if (const auto stale = find_stale(line, mask)) {
    fail(
        "missing DataCacheCleanAndInvalid: this reads GM {:#x} from the core's cache, and memory "
        "has changed since",
        *stale);
  }
}

void CacheHazards::written_back(const CachedLine& line, Position at) {
  DirtyLine& dirty = dirty_.at(line.address);
  dirty.gone_back = at;
  if (const auto stale = find_stale(line, ~std::uint64_t{0})) {
    fail(
        "missing DataCacheCleanAndInvalid: the cache line that {} wrote goes back whole, over what "
        "has reached GM {:#x} since",
        describe(dirty.first_write), *stale);
  }
}

void CacheHazards::task_finished(const TaskId& task) {
  std::erase_if(dirty_, [&](const auto& entry) {
    return entry.second.first_write.actor->task.timeline == task.timeline;
  });
}

}  // namespace npusim::check
