#include "npu_model/check/memory_history.hpp"

#include <algorithm>

namespace npusim::check {

MemoryHistory::Piece MemoryHistory::first_piece(std::uint64_t address, std::int64_t bytes,
                                                bool for_writing) {
  const Allocation& allocation = memory_.at(DeviceAddress{address}, bytes);
  Shadow& shadow = shadows_[allocation.base()];
  if (shadow.serial != allocation.serial()) shadow = {.serial = allocation.serial()};
  Page& page = shadow.pages[address / page_bytes];
  if (for_writing) page.writers.resize(page_bytes);
  const auto within = static_cast<std::int64_t>(address % page_bytes);
  return {address, std::min(bytes, page_bytes - within),
          page.writers.empty() ? nullptr : &page.writers[within],
          &page.readers[within / isa::block_bytes], allocation.has_fill()};
}

void MemoryHistory::written_by_host(DeviceAddress address, std::int64_t bytes) {
  if (bytes == 0 || memory_.at(address, bytes).on_host()) return;
  for_each_piece(raw(address), bytes, true,
                 [](const Piece& piece) { std::fill_n(piece.writers, piece.bytes, host); });
}

void MemoryHistory::forget_witnesses() {
  std::erase_if(shadows_, [&](const auto& entry) {
    const Allocation* allocation = memory_.find(entry.first);
    return allocation == nullptr || allocation->serial() != entry.second.serial;
  });
  for (auto& [base, shadow] : shadows_) {
    for (auto& [number, page] : shadow.pages) {
      page.readers = {};
      for (std::uint32_t& writer : page.writers) {
        writer = writer == nobody || writer >= put_back ? nobody : host;
      }
    }
  }
}

}  // namespace npusim::check
