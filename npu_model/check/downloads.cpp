#include "npu_model/check/downloads.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/units.hpp"

namespace npusim::check {

void Downloads::note_dropped_tail(const isa::Store& store, isa::Where where, const Actor& block) {
  const DeviceAddress tail = store.dst + store.bursts.bytes;
  const Allocation* allocation = memory_.find(tail);
  if (allocation == nullptr || allocation->has_fill()) return;
  dropped_[raw(tail) + store.dropped_bytes] = {
      raw(tail), allocation->serial(),
      fmt::format("the store at {} in {}", npusim::describe(where), block.name)};
}

void Downloads::forget_tails(std::uint64_t begin, std::uint64_t end) {
  for (auto at = dropped_.upper_bound(begin); at != dropped_.end() && at->second.begin < end;) {
    if (at->second.begin >= begin) at->second.begin = end;
    at = at->second.begin >= at->first ? dropped_.erase(at) : std::next(at);
  }
}

void Downloads::check(DeviceAddress address, std::int64_t bytes) {
  const Allocation& allocation = memory_.at(address, bytes);
  if (allocation.on_host()) return;
  const auto [begin, end] = std::pair(raw(address), raw(address + bytes));
  if (const auto spilt = history_.find(Worth::spilt, begin, end)) {
    fail(ErrorCode::vector_core_exception,
         "the host downloads GM {:#x}, where {} stored bytes that were never written", *spilt,
         history_.last_writer(*spilt).value_or("a kernel"));
  }
  std::uint64_t gap = end;
  std::int64_t unwritten = 0;
  history_.for_each_unwritten(begin, end, [&](std::uint64_t from, std::uint64_t to) {
    gap = std::min(gap, from);
    unwritten += static_cast<std::int64_t>(to - from);
    for_each_dropped_tail(allocation, from, to, [](std::uint64_t first, const Tail& tail) {
      fail(
          ErrorCode::vector_core_exception,
          "the host downloads GM {:#x}, which was never written: {} stops before it, as a DataCopy "
          "rounds its count down",
          first, tail.store);
    });
  });
  for_each_dropped_tail(allocation, begin, end, [&](std::uint64_t first, const Tail& tail) {
    warn_once(tail.store,
              fmt::format("the host downloads GM {:#x}, which holds what it did before: {} stops "
                          "before it, as a DataCopy rounds its count down",
                          first, tail.store));
  });
  if (unwritten == bytes && !history_.last_writer(begin, bytes)) {
    warn_once("", fmt::format("the host downloads {} from GM {:#x}, which nothing has written",
                              format_bytes(bytes), begin));
  } else if (gap < end) {
    warn_of_gap(begin, gap, end);
  }
}

// Leaves out those that another instruction has written.
void Downloads::for_each_dropped_tail(
    const Allocation& allocation, std::uint64_t begin, std::uint64_t end,
    const std::function<void(std::uint64_t first, const Tail&)>& visit) {
  for (auto at = dropped_.upper_bound(begin); at != dropped_.end() && at->second.begin < end;
       ++at) {
    const Tail& tail = at->second;
    const std::uint64_t first = std::max(begin, tail.begin);
    if (tail.allocation == allocation.serial() && !history_.last_writer(first)) visit(first, tail);
  }
}

// Hosts often download the whole last block of a result that fills only a part.
void Downloads::warn_of_gap(std::uint64_t begin, std::uint64_t gap, std::uint64_t end) {
  const bool is_padding = history_.find(Worth::padding, gap, gap + 1).has_value();
  const bool lacks_block = end - gap >= isa::block_bytes || (gap - begin) % isa::block_bytes == 0;
  if (!is_padding && !lacks_block) return;
  const std::uint64_t near = is_padding || gap == begin ? gap : gap - 1;
  const std::optional<std::string> writer = history_.last_writer(near, end - near);
  if (!writer) return;
  warn_once(*writer,
            fmt::format("the host downloads GM {:#x}, which has no value, next to those of {}", gap,
                        *writer));
}

void Downloads::warn_once(const std::string& writer, const std::string& message) {
  if (warned_of_.insert(writer).second) warn_(message);
}

}  // namespace npusim::check
