// Hashes that are stored in results, and so must be the same on every host.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace npusim {

std::uint64_t text_hash(std::string_view text);

// The letter and 16 hexadecimal digits. The letter keeps spreadsheets from seeing a number.
std::string hash_label(char letter, std::string_view text);
inline constexpr std::size_t hash_label_length = 17;

// The size and checksum of bytes that come in pieces.
class Checksum {
 public:
  void add(std::string_view bytes);
  std::string text() const;

 private:
  std::size_t bytes_ = 0;
  std::uint32_t crc_ = 0;
};

// The Checksum of a file; "unreadable" if there is no such regular file.
std::string file_checksum(const std::string& path);

}  // namespace npusim
