// Zeroed host memory, which costs nothing until it is touched.
#pragma once

#include <cstddef>
#include <cstdint>

namespace npusim {

class MappedPages {
 public:
  enum class PageSize : std::uint8_t { normal, huge };

  explicit MappedPages(std::int64_t bytes, PageSize size = PageSize::normal);
  ~MappedPages();
  MappedPages(const MappedPages&) = delete;
  MappedPages& operator=(const MappedPages&) = delete;

  std::byte* data() const { return data_; }

 private:
  std::size_t mapped_bytes_;
  void* mapping_;
  std::byte* data_;
};

}  // namespace npusim
