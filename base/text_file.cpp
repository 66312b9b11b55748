#include "base/text_file.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "base/error.hpp"

namespace npusim {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::string_view mark;
  const char* name;
  std::size_t unit_bytes;
};

constexpr Encoding utf8{"\xEF\xBB\xBF", "UTF-8", 1};
constexpr Encoding utf16le{"\xFF\xFE", "UTF-16LE", 2};
constexpr Encoding utf16be{"\xFE\xFF", "UTF-16BE", 2};
constexpr Encoding utf32le{"\xFF\xFE\0\0"sv, "UTF-32LE", 4};

Encoding encoding_of(std::string_view bytes) {
  for (const Encoding& encoding : {utf8, utf32le, utf16le, utf16be}) {
    if (bytes.starts_with(encoding.mark)) return encoding;
  }
  // Without a mark, UTF-16 shows in the zero half of its first character.
  if (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0)) {
    return bytes[0] == 0 ? utf16be : utf16le;
  }
  return utf8;
}

// glibc lets the UTF-8 of numbers past U+10FFFF through, but no byte 0xFF.
void spoil_oversized_characters(std::string& bytes) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (byte(at) > 0xF4 || (byte(at) == 0xF4 && byte(at + 1) >= 0x90)) bytes[at] = '\xFF';
  }
}

std::string to_utf8(std::string bytes, const Encoding& encoding) {
  if (encoding.unit_bytes == 1) spoil_oversized_characters(bytes);
  iconv_t converter = iconv_open(utf8.name, encoding.name);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    fail("this system cannot read {} text", encoding.name);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> closer(converter, iconv_close);
  std::string text;
  std::array<char, 4096> piece{};
  char* in = bytes.data();
  std::size_t in_left = bytes.size();
  while (in_left > 0) {
    char* out = piece.data();
    std::size_t out_left = piece.size();
    const bool stopped = iconv(converter, &in, &in_left, &out, &out_left) == SIZE_MAX;
    const bool invalid = stopped && errno != E2BIG;
    text.append(piece.data(), out);
    if (invalid) {
      text += "\uFFFD";
      const std::size_t skipped = std::min(in_left, encoding.unit_bytes);
      in += skipped;
      in_left -= skipped;
    }
  }
  return text;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

std::string read_unzipped(const std::string& path, std::int64_t max_bytes) {
  const std::string name = path == "-" ? "standard input" : path;
  const auto check_size = [&](std::int64_t bytes) {
    if (bytes > max_bytes) fail("{} is larger than the limit of {}", name, format_bytes(max_bytes));
  };
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail("cannot read {}: {}", name, std::strerror(errno));
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzdopen(descriptor, "rb"), gzclose);
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) check_size(status.st_size);

  std::string bytes;
  bytes.reserve(status.st_size);
  std::array<char, 64 * kib> piece{};
  for (int got = 0; (got = gzread(file.get(), piece.data(), piece.size())) > 0;) {
    check_size(std::ssize(bytes) + got);
    bytes.append(piece.data(), got);
  }
  int code = Z_OK;
  gzerror(file.get(), &code);
  if (code == Z_ERRNO) fail("cannot read {}: {}", name, std::strerror(errno));
  if (code != Z_OK) fail("cannot read {}: its gzip data is damaged or cut short", name);
  return bytes;
}

}  // namespace

std::string decode_text(std::string bytes) {
  const Encoding encoding = encoding_of(bytes);
  if (bytes.starts_with(encoding.mark)) bytes.erase(0, encoding.mark.size());
  const bool ascii = encoding.unit_bytes == 1 &&
                     std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; });
  std::string text = ascii ? std::move(bytes) : to_utf8(std::move(bytes), encoding);
  unify_line_ends(text);
  return text;
}

std::string read_text_file(const std::string& path, std::int64_t max_bytes) {
  return decode_text(read_unzipped(path, max_bytes));
}

}  // namespace npusim
