#include "npu_model/memory/mapped_pages.hpp"

#include <sys/mman.h>

#include <memory>

#include "base/error.hpp"
#include "base/units.hpp"

namespace npusim {
namespace {

constexpr std::size_t huge_page_bytes = 2 * mib;

}  // namespace

MappedPages::MappedPages(std::int64_t bytes, PageSize size)
    : mapped_bytes_(bytes + (size == PageSize::huge ? huge_page_bytes : 1)),
      mapping_(mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                    0)) {
  if (mapping_ == MAP_FAILED) {
    fail(ErrorCode::bad_alloc, "the host has no memory for another {}", format_bytes(bytes));
  }
  void* start = mapping_;
  if (size == PageSize::huge) {
    std::size_t room = mapped_bytes_;
    std::align(huge_page_bytes, bytes, start, room);
    // Only a hint: normal pages are slower, and just as right.
    madvise(start, bytes, MADV_HUGEPAGE);
  }
  data_ = static_cast<std::byte*>(start);
}

MappedPages::~MappedPages() { munmap(mapping_, mapped_bytes_); }

}  // namespace npusim
