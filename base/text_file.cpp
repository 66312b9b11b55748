#include "base/text_file.hpp"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <sstream>

#include "base/binary_files.hpp"
#include "base/error.hpp"
#include "base/file_bytes.hpp"

namespace npusim {

class TextDecoder {
 public:
  // Takes the byte-order mark off the first piece.
  explicit TextDecoder(std::string_view& first) {
    std::int32_t mark_bytes = 0;
    const char* marked = ucnv_detectUnicodeSignature(
        first.data(), static_cast<std::int32_t>(std::min(first.size(), step_bytes)), &mark_bytes,
        &status_);
    first.remove_prefix(mark_bytes);
    from_.adoptInstead(ucnv_open(marked != nullptr ? marked : "UTF-8", &status_));
    to_.adoptInstead(ucnv_open("UTF-8", &status_));
  }

  void append(std::string_view bytes, std::string& text) {
    for (std::size_t at = 0; at < bytes.size(); at += step_bytes) {
      convert(bytes.substr(at, step_bytes), /*last=*/false, text);
    }
  }

  void finish(std::string& text) { convert("", /*last=*/true, text); }

 private:
  static constexpr std::size_t step_bytes = 4 * kib;

  void convert(std::string_view bytes, bool last, std::string& text) {
    const char* in = bytes.data();
    char* out = converted_.data();
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &out, out + converted_.size(), &in,
                   in + bytes.size(), pivot_.data(), &pivot_read_, &pivot_written_,
                   pivot_.data() + pivot_.size(), /*reset=*/0, static_cast<UBool>(last), &status_);
    if (U_FAILURE(status_) != 0) fail("cannot decode the text: {}", u_errorName(status_));
    append_with_plain_line_ends({converted_.data(), out}, text);
  }

  void append_with_plain_line_ends(std::string_view piece, std::string& text) {
    while (!piece.empty()) {
      if (after_return_ && piece.front() == '\n') piece.remove_prefix(1);
      const std::size_t end = piece.find('\r');
      after_return_ = end != std::string_view::npos;
      text += piece.substr(0, end);
      if (!after_return_) return;
      text += '\n';
      piece.remove_prefix(end + 1);
    }
  }

  UErrorCode status_ = U_ZERO_ERROR;
  icu::LocalUConverterPointer from_, to_;
  std::array<UChar, step_bytes> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
  std::array<char, 8 * step_bytes> converted_{};
  bool after_return_ = false;
};

struct TextReader::Stages {
  Stages(const std::string& path, std::int64_t max_bytes) : file(path, max_bytes) {}

  FileBytes file;
  UnzippedBytes unzipped{file};
  std::optional<TextDecoder> decoder;
  bool ended = false;
};

TextReader::TextReader(const std::string& path, std::int64_t max_bytes)
    : stages_(std::make_unique<Stages>(path, max_bytes)) {}
TextReader::~TextReader() = default;

void TextReader::limit_to(std::int64_t max_bytes) { stages_->file.limit_to(max_bytes); }
bool TextReader::ended() const { return stages_->ended; }
double TextReader::share_read() const { return stages_->file.share_read(); }
const std::string& TextReader::loss() const { return stages_->unzipped.loss(); }

void TextReader::fill(std::string& text, std::size_t size) {
  auto& [file, unzipped, decoder, at_end] = *stages_;
  while (!at_end && text.size() < size) {
    std::string_view bytes = unzipped.next();
    at_end = bytes.empty();
    if (!decoder && at_end) return;
    if (!decoder) {
      refuse_binary_file(file.name(), bytes);
      decoder.emplace(bytes);
    }
    at_end ? decoder->finish(text) : decoder->append(bytes, text);
  }
}

void TextReader::append_rest(std::string& text) {
  text.reserve(stages_->file.known_size());
  fill(text, std::string::npos);
}

std::string decode_text(std::string_view bytes) {
  if (bytes.empty()) return "";
  std::string text;
  TextDecoder decoder(bytes);
  decoder.append(bytes, text);
  decoder.finish(text);
  return text;
}

SalvagedText salvage_text_file(const std::string& path, std::int64_t max_bytes) {
  TextReader reader(path, max_bytes);
  SalvagedText file;
  reader.append_rest(file.text);
  file.loss = reader.loss();
  return file;
}

std::string read_text_file(const std::string& path, std::int64_t max_bytes) {
  SalvagedText file = salvage_text_file(path, max_bytes);
  if (!file.loss.empty()) fail("{}: {}", input_name(path), file.loss);
  return std::move(file.text);
}

std::string read_file_bytes(const std::string& path) {
  FileBytes file(path, std::numeric_limits<std::int64_t>::max());
  std::string bytes;
  for (std::string_view piece = file.next(); !piece.empty(); piece = file.next()) bytes += piece;
  return bytes;
}

std::vector<std::string> read_file_lines(const std::string& path) {
  std::vector<std::string> lines;
  std::istringstream text(read_file_bytes(path));
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

}  // namespace npusim
