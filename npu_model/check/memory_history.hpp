// Who last wrote each byte of device memory, and who last read each block of it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "npu_model/check/witness.hpp"
#include "npu_model/memory/memory_map.hpp"

namespace npusim::check {

class MemoryHistory {
 public:
  // A writer is a witness's number, or one of these two.
  static constexpr std::uint32_t nobody = 0;
  static constexpr std::uint32_t host = 1;
  // Added to a writer that only put back a byte which nobody had written.
  static constexpr std::uint32_t put_back = 1U << 31;

  // The part of a run that lies in one page.
  struct Piece {
    std::uint64_t address = 0;
    std::int64_t bytes = 0;
    std::uint32_t* writers = nullptr;  // of these bytes; null when nothing wrote to the page
    Touch* readers = nullptr;          // of the blocks, from the one that holds `address`
    bool filled = false;               // bytes have a value from the start

    bool has_value(std::int64_t byte) const {
      return filled || (writers != nullptr && writers[byte] != nobody && writers[byte] < put_back);
    }
  };

  explicit MemoryHistory(MemoryMap& memory) : memory_(memory) {}

  template <class Visit>
  void for_each_piece(std::uint64_t address, std::int64_t bytes, bool for_writing,
                      const Visit& visit) {
    while (bytes > 0) {
      const Piece piece = first_piece(address, bytes, for_writing);
      visit(piece);
      address += piece.bytes;
      bytes -= piece.bytes;
    }
  }

  void written_by_host(DeviceAddress address, std::int64_t bytes);
  // Keeps only which bytes have been written.
  void forget_witnesses();

 private:
  static constexpr std::int64_t page_bytes = 1024;
  struct Page {
    std::vector<std::uint32_t> writers;
    std::array<Touch, page_bytes / isa::block_bytes> readers{};
  };
  struct Shadow {
    std::uint64_t serial = 0;
    std::unordered_map<std::uint64_t, Page> pages;
  };

  Piece first_piece(std::uint64_t address, std::int64_t bytes, bool for_writing);

  MemoryMap& memory_;
  std::map<DeviceAddress, Shadow> shadows_;
};

}  // namespace npusim::check
