#include "base/hash.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "base/units.hpp"

namespace npusim {

// FNV-1a.
std::uint64_t text_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

std::string hash_label(char letter, std::string_view text) {
  return fmt::format("{}{:016x}", letter, text_hash(text));
}

void Checksum::add(std::string_view bytes) {
  crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  bytes_ += bytes.size();
}

std::string Checksum::text() const { return fmt::format("{} {:08x}", bytes_, crc_); }

std::string file_checksum(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return "unreadable";
  std::ifstream file(path, std::ios::binary);
  std::string piece(64 * kib, '\0');
  Checksum checksum;
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    checksum.add(std::string_view(piece).substr(0, file.gcount()));
  }
  return file.eof() ? checksum.text() : "unreadable";
}

}  // namespace npusim
