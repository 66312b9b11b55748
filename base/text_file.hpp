// Text files as people save them: gzipped or not, in UTF-8 or in what a byte-order mark names, with
// any line ends.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace npusim {

inline constexpr std::int64_t max_text_file_bytes = 256 * mib;

// Gives a file's text piece by piece, in UTF-8 and with "\n" for line ends; bytes that are not
// valid UTF-8 become U+FFFD. The path "-" is standard input. Errors name the file, and say what it
// is if that is no text.
class TextReader {
 public:
  // The limit holds for the file, and for what it unzips to.
  TextReader(const std::string& path, std::int64_t max_bytes);
  ~TextReader();
  TextReader(const TextReader&) = delete;
  TextReader& operator=(const TextReader&) = delete;

  void limit_to(std::int64_t max_bytes);

  // Appends until `text` has at least `size` bytes, or the file has ended.
  void fill(std::string& text, std::size_t size);
  void append_rest(std::string& text);
  bool ended() const;
  // Of the file as it is stored; 0 for a pipe.
  double share_read() const;

  // Once it has ended, why part of the file is missing: its gzip stream is cut short, or other data
  // follows that. Empty if none is.
  const std::string& loss() const;

 private:
  struct Stages;
  std::unique_ptr<Stages> stages_;
};

// All of that text. Throws for a loss too.
std::string read_text_file(const std::string& path, std::int64_t max_bytes = max_text_file_bytes);

struct SalvagedText {
  std::string text;
  std::string loss;  // why part of the file is missing from `text`; empty if none is
};

// The same, but a gzip stream that is cut short, or that other data follows, gives what it holds.
SalvagedText salvage_text_file(const std::string& path,
                               std::int64_t max_bytes = max_text_file_bytes);

// The same for unzipped bytes that are already in memory.
std::string decode_text(std::string_view bytes);

// A file's bytes as they are, however many. Throws if it cannot be read.
std::string read_file_bytes(const std::string& path);
// Those bytes, split at each "\n".
std::vector<std::string> read_file_lines(const std::string& path);

}  // namespace npusim
