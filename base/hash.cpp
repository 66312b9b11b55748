#include "base/hash.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "base/units.hpp"

namespace npusim {

// FNV-1a.
std::string hash_label(char letter, std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{}{:016x}", letter, hash);
}

std::string file_checksum(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return "unreadable";
  std::ifstream file(path, std::ios::binary);
  std::string piece(64 * kib, '\0');
  std::int64_t bytes = 0;
  uLong checksum = 0;
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), file.gcount());
    bytes += file.gcount();
  }
  return file.eof() ? fmt::format("{} {:08x}", bytes, checksum) : "unreadable";
}

}  // namespace npusim
