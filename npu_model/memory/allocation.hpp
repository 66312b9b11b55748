// The bytes of one allocation: its fill, and the pages that have been written since.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "npu_model/device_memory.hpp"
#include "npu_model/memory/page_pool.hpp"

namespace npusim {

class Allocation {
 public:
  // `serial` tells this allocation from earlier ones at the same address.
  Allocation(DeviceAddress base, std::int64_t bytes, Contents contents, Fill fill, PagePool& pool,
             std::uint64_t serial);
  // Host memory; without `data`, only its addresses.
  Allocation(DeviceAddress base, std::int64_t bytes, std::byte* data, PagePool& pool);
  ~Allocation() { drop_pages(); }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  DeviceAddress base() const { return base_; }
  std::int64_t bytes() const { return bytes_; }
  Contents contents() const { return contents_; }
  std::uint64_t serial() const { return serial_; }
  bool on_host() const { return on_host_; }
  bool has_bytes() const { return !on_host_ || host_data_ != nullptr; }
  bool has_fill() const { return static_cast<bool>(fill_); }
  bool holds(DeviceAddress address, std::int64_t bytes) const {
    return address >= base_ && address - base_ <= bytes_ && bytes <= bytes_ - (address - base_);
  }

  void set_fill(Fill fill, std::uint64_t serial);
  void expect(std::int64_t bytes, Fill expected);
  void read(DeviceAddress address, std::byte* out, std::int64_t bytes) const;
  void write(DeviceAddress address, const std::byte* in, std::int64_t bytes);
  void for_each_written_page(const DeviceMemory::PageVisitor& visit) const;

 private:
  static constexpr std::int64_t page_bytes = DeviceMemory::page_bytes;
  static constexpr std::int64_t pages_per_table = 512;
  struct Page {
    std::byte* bytes = nullptr;
    std::int32_t bytes_written = 0;  // since it was last compared with what is expected
    bool as_expected = false;        // and so without bytes
  };
  using PageTable = std::array<Page, pages_per_table>;

  Page find_page(std::int64_t page) const;
  Page& page_slot(std::int64_t page);
  void generate(Page page, std::int64_t offset, std::byte* out, std::int64_t bytes) const;
  void drop_if_expected(Page& page, std::int64_t offset);
  void drop_pages();

  DeviceAddress base_;
  std::int64_t bytes_;
  Contents contents_ = Contents::tensor;
  Fill fill_;
  Fill expected_;
  std::int64_t expected_bytes_ = 0;
  PagePool& pool_;
  std::uint64_t serial_ = 0;
  bool on_host_ = false;
  std::byte* host_data_ = nullptr;
  std::vector<std::unique_ptr<PageTable>> tables_;  // empty until the first write
};

}  // namespace npusim
