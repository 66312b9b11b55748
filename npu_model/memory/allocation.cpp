#include "npu_model/memory/allocation.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "base/error.hpp"

namespace npusim {

Allocation::Allocation(DeviceAddress base, std::int64_t bytes, Contents contents, Fill fill,
                       PagePool& pool, std::uint64_t serial)
    : base_(base),
      bytes_(bytes),
      contents_(contents),
      fill_(std::move(fill)),
      pool_(pool),
      serial_(serial) {}

Allocation::Allocation(DeviceAddress base, std::int64_t bytes, std::byte* data, PagePool& pool)
    : base_(base), bytes_(bytes), pool_(pool), on_host_(true), host_data_(data) {}

void Allocation::set_fill(Fill fill, std::uint64_t serial) {
  drop_pages();
  fill_ = std::move(fill);
  serial_ = serial;
}

void Allocation::read(DeviceAddress address, std::byte* out, std::int64_t bytes) const {
  std::int64_t offset = address - base_;
  if (bytes == 0) return;
  if (host_data_ != nullptr) {
    std::memcpy(out, host_data_ + offset, bytes);
  } else if (tables_.empty()) {
    generate(offset, out, bytes);
  } else {
    for (const std::int64_t end = offset + bytes; offset < end;) {
      const std::int64_t within = offset % page_bytes;
      const std::int64_t part = std::min(end - offset, page_bytes - within);
      if (const std::byte* page = find_page(offset / page_bytes)) {
        std::copy_n(page + within, part, out);
      } else {
        generate(offset, out, part);
      }
      offset += part;
      out += part;
    }
  }
}

void Allocation::write(DeviceAddress address, const std::byte* in, std::int64_t bytes) {
  std::int64_t offset = address - base_;
  if (on_host_) {
    if (host_data_ != nullptr && bytes > 0) std::memcpy(host_data_ + offset, in, bytes);
    return;
  }
  for (const std::int64_t end = offset + bytes; offset < end;) {
    const std::int64_t within = offset % page_bytes;
    const std::int64_t part = std::min(end - offset, page_bytes - within);
    std::byte*& page = page_slot(offset / page_bytes);
    if (page == nullptr) {
      page = pool_.take();
      const std::int64_t page_start = offset - within;
      if (part < page_bytes) generate(page_start, page, std::min(page_bytes, bytes_ - page_start));
    }
    // GCC expands a memcpy of bounded size in line, which is slower than the library's.
    std::copy_n(in, part, page + within);
    offset += part;
    in += part;
  }
}

void Allocation::for_each_written_page(const DeviceMemory::PageVisitor& visit) const {
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    if (!tables_[table]) continue;
    std::int64_t offset = static_cast<std::int64_t>(table) * pages_per_table * page_bytes;
    for (const std::byte* page : *tables_[table]) {
      if (page != nullptr) visit(offset, std::span(page, std::min(page_bytes, bytes_ - offset)));
      offset += page_bytes;
    }
  }
}

const std::byte* Allocation::find_page(std::int64_t page) const {
  const auto& table = tables_[page / pages_per_table];
  return table ? (*table)[page % pages_per_table] : nullptr;
}

std::byte*& Allocation::page_slot(std::int64_t page) {
  if (tables_.empty()) tables_.resize(ceil_div(bytes_, pages_per_table * page_bytes));
  auto& table = tables_[page / pages_per_table];
  if (!table) table = std::make_unique<PageTable>();
  return (*table)[page % pages_per_table];
}

void Allocation::generate(std::int64_t offset, std::byte* out, std::int64_t bytes) const {
  if (fill_) {
    // A fill is the user's code, and the chip's processes turn only an Error into a fault.
    try {
      fill_(offset, std::span(out, bytes));
    } catch (const Error&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      fail("an allocation's fill function threw: {}", error.what());
    }
  } else {
    std::memset(out, static_cast<int>(poison_byte), bytes);
  }
}

void Allocation::drop_pages() {
  // Backwards, so that the next allocation gets the pages in rising order again.
  for (auto table = tables_.rbegin(); table != tables_.rend(); ++table) {
    if (!*table) continue;
    for (auto page = (*table)->rbegin(); page != (*table)->rend(); ++page) {
      if (*page != nullptr) pool_.give_back(*page);
    }
  }
  tables_.clear();
}

}  // namespace npusim
