#include "base/text_file.hpp"

#include <iconv.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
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

std::string shown_name(const std::string& path) { return path == "-" ? "standard input" : path; }

void check_size(const std::string& path, std::int64_t bytes, std::int64_t max_bytes) {
  if (bytes > max_bytes) {
    fail("{} is larger than the limit of {}", shown_name(path), format_bytes(max_bytes));
  }
}

std::string read_bytes(const std::string& path, std::int64_t max_bytes) {
  const auto close = [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(
      path == "-" ? stdin : std::fopen(path.c_str(), "rbe"), close);
  if (!file) fail("cannot read {}: {}", shown_name(path), std::strerror(errno));
  std::string bytes;
  struct stat status{};
  if (fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    check_size(path, status.st_size, max_bytes);
    bytes.reserve(status.st_size);
  }
  std::array<char, 64 * kib> piece{};
  for (std::size_t got = piece.size(); got == piece.size();) {
    got = std::fread(piece.data(), 1, piece.size(), file.get());
    check_size(path, static_cast<std::int64_t>(bytes.size() + got), max_bytes);
    bytes.append(piece.data(), got);
  }
  if (std::ferror(file.get()) != 0) {
    fail("cannot read {}: {}", shown_name(path), std::strerror(errno));
  }
  return bytes;
}

constexpr std::string_view gzip_mark = "\x1F\x8B";

// Not by gzread, which passes in silence over whatever follows the last member.
SalvagedText unzip(std::string bytes, const std::string& path, std::int64_t max_bytes) {
  constexpr int gzip_format = 16;
  z_stream stream{};
  if (inflateInit2(&stream, gzip_format + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> closer(&stream, inflateEnd);
  std::string_view zipped = bytes;  // what is left of them
  SalvagedText unzipped;
  std::array<char, 64 * kib> piece{};
  while (true) {
    const std::size_t offered = std::min(zipped.size(), piece.size());
    stream.next_in = reinterpret_cast<Bytef*>(bytes.data() + bytes.size() - zipped.size());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    const int code = inflate(&stream, Z_NO_FLUSH);
    zipped.remove_prefix(offered - stream.avail_in);
    unzipped.text.append(piece.data(), piece.size() - stream.avail_out);
    check_size(path, std::ssize(unzipped.text), max_bytes);
    if (code == Z_OK) continue;
    if (code == Z_MEM_ERROR) throw std::bad_alloc();
    if (code == Z_BUF_ERROR) {
      unzipped.loss = "its gzip stream is cut short";
      return unzipped;
    }
    // Damage may show only in the checksum, so nothing before it can be trusted.
    if (code != Z_STREAM_END) fail("cannot read {}: its gzip data is damaged", shown_name(path));
    if (!zipped.starts_with(gzip_mark)) break;
    inflateReset(&stream);
  }
  // Tapes and archives pad with zeros, which gzip ignores too.
  if (zipped.find_first_not_of('\0') != std::string_view::npos) {
    unzipped.loss = fmt::format("{} of other data after the end of its gzip stream cannot be read",
                                format_bytes(std::ssize(zipped)));
  }
  return unzipped;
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

SalvagedText salvage_text_file(const std::string& path, std::int64_t max_bytes) {
  SalvagedText file{.text = read_bytes(path, max_bytes)};
  if (file.text.starts_with(gzip_mark)) file = unzip(std::move(file.text), path, max_bytes);
  file.text = decode_text(std::move(file.text));
  return file;
}

std::string read_text_file(const std::string& path, std::int64_t max_bytes) {
  SalvagedText file = salvage_text_file(path, max_bytes);
  if (!file.loss.empty()) fail("{}: {}", shown_name(path), file.loss);
  return std::move(file.text);
}

}  // namespace npusim
