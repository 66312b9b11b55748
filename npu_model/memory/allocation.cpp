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
  expected_ = nullptr;
  expected_bytes_ = 0;
}

void Allocation::expect(std::int64_t bytes, Fill expected) {
  if (expected_) fail("the allocation at {:#x} already has expected bytes", raw(base_));
  expected_ = std::move(expected);
  expected_bytes_ = expected_ ? std::min(bytes, bytes_) : 0;
}

void Allocation::read(DeviceAddress address, std::byte* out, std::int64_t bytes) const {
  std::int64_t offset = address - base_;
  if (bytes == 0) return;
  if (host_data_ != nullptr) {
    std::memcpy(out, host_data_ + offset, bytes);
  } else if (tables_.empty()) {
    generate({}, offset, out, bytes);
  } else {
    for (const std::int64_t end = offset + bytes; offset < end;) {
      const std::int64_t within = offset % page_bytes;
      const std::int64_t part = std::min(end - offset, page_bytes - within);
      if (const Page page = find_page(offset / page_bytes); page.bytes != nullptr) {
        std::copy_n(page.bytes + within, part, out);
      } else {
        generate(page, offset, out, part);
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
    const std::int64_t page_start = offset - within;
    Page& page = page_slot(offset / page_bytes);
    if (page.bytes == nullptr) {
      const Page old = std::exchange(page, {pool_.take()});
      if (part < page_bytes) {
        generate(old, page_start, page.bytes, std::min(page_bytes, bytes_ - page_start));
      }
    }
    // GCC expands a memcpy of bounded size in line, which is slower than the library's.
    std::copy_n(in, part, page.bytes + within);
    if (page_start + page_bytes <= expected_bytes_) {
      page.bytes_written += static_cast<std::int32_t>(part);
      if (page.bytes_written >= page_bytes) drop_if_expected(page, page_start);
    }
    offset += part;
    in += part;
  }
}

// The page is most likely whole now, and still in the host's cache.
void Allocation::drop_if_expected(Page& page, std::int64_t offset) {
  alignas(64) std::array<std::byte, page_bytes> wanted;
  generate({.as_expected = true}, offset, wanted.data(), page_bytes);
  page.bytes_written = 0;
  if (std::memcmp(wanted.data(), page.bytes, page_bytes) != 0) return;
  pool_.give_back(std::exchange(page, {.as_expected = true}).bytes);
}

void Allocation::for_each_written_page(const DeviceMemory::PageVisitor& visit) const {
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    if (!tables_[table]) continue;
    std::int64_t offset = static_cast<std::int64_t>(table) * pages_per_table * page_bytes;
    for (const Page& page : *tables_[table]) {
      if (page.as_expected) visit(offset, {});
      if (page.bytes != nullptr)
        visit(offset, std::span(page.bytes, std::min(page_bytes, bytes_ - offset)));
      offset += page_bytes;
    }
  }
}

Allocation::Page Allocation::find_page(std::int64_t page) const {
  const auto& table = tables_[page / pages_per_table];
  return table ? (*table)[page % pages_per_table] : Page{};
}

Allocation::Page& Allocation::page_slot(std::int64_t page) {
  if (tables_.empty()) tables_.resize(ceil_div(bytes_, pages_per_table * page_bytes));
  auto& table = tables_[page / pages_per_table];
  if (!table) table = std::make_unique<PageTable>();
  return (*table)[page % pages_per_table];
}

void Allocation::generate(Page page, std::int64_t offset, std::byte* out,
                          std::int64_t bytes) const {
  if (const Fill& fill = page.as_expected ? expected_ : fill_) {
    // A fill is the user's code, and the chip's processes turn only an Error into a fault.
    try {
      fill(offset, std::span(out, bytes));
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
      if (page->bytes != nullptr) pool_.give_back(page->bytes);
    }
  }
  tables_.clear();
}

}  // namespace npusim
