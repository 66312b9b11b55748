#include "base/text_file.hpp"

#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <limits>
#include <memory>
#include <sstream>

#include "base/error.hpp"

namespace npusim {
namespace {

// In pieces, since ICU counts bytes in 32 bits.
std::string to_utf8(std::string_view bytes) {
  constexpr std::size_t piece_bytes = 4 * kib;
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark_bytes = 0;
  const char* marked = ucnv_detectUnicodeSignature(
      bytes.data(), static_cast<std::int32_t>(std::min(bytes.size(), piece_bytes)), &mark_bytes,
      &status);
  const icu::LocalUConverterPointer from(ucnv_open(marked != nullptr ? marked : "UTF-8", &status));
  const icu::LocalUConverterPointer to(ucnv_open("UTF-8", &status));
  std::array<UChar, piece_bytes> pivot{};
  UChar* pivot_read = pivot.data();
  UChar* pivot_written = pivot.data();
  std::array<char, 8 * piece_bytes> converted{};
  std::string text;
  for (bytes.remove_prefix(mark_bytes); !bytes.empty();) {
    const char* in = bytes.data();
    char* out = converted.data();
    bytes.remove_prefix(std::min(bytes.size(), piece_bytes));
    ucnv_convertEx(to.getAlias(), from.getAlias(), &out, out + converted.size(), &in, bytes.data(),
                   pivot.data(), &pivot_read, &pivot_written, pivot.data() + pivot.size(),
                   /*reset=*/0, /*flush=*/static_cast<UBool>(bytes.empty()), &status);
    if (U_FAILURE(status) != 0) fail("cannot decode the text: {}", u_errorName(status));
    text.append(converted.data(), out);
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

std::string read_file_bytes(const std::string& path) {
  return read_bytes(path, std::numeric_limits<std::int64_t>::max());
}

std::string decode_text(std::string bytes) {
  // A saved sweep may take gigabytes, and ASCII needs no second copy.
  const bool ascii = std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; });
  std::string text = ascii ? std::move(bytes) : to_utf8(bytes);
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

std::vector<std::string> read_file_lines(const std::string& path) {
  std::vector<std::string> lines;
  std::istringstream text(read_file_bytes(path));
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

}  // namespace npusim
