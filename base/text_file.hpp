// Text files as people save them: gzipped or not, in UTF-8 or in what a byte-order mark names, with
// any line ends.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace npusim {

inline constexpr std::int64_t max_text_file_bytes = 256 * mib;

// The text in UTF-8, with "\n" for line ends; bytes that are not valid UTF-8 become U+FFFD. The
// path "-" is standard input. Throws, naming the file, when it cannot be read whole or is too
// large.
std::string read_text_file(const std::string& path, std::int64_t max_bytes = max_text_file_bytes);

struct SalvagedText {
  std::string text;
  std::string loss;  // why part of the file is missing from `text`; empty if none is
};

// The same, but a gzip stream that is cut short, or that other data follows, gives what it holds.
SalvagedText salvage_text_file(const std::string& path,
                               std::int64_t max_bytes = max_text_file_bytes);

// The same for unzipped bytes that are already in memory.
std::string decode_text(std::string bytes);

// A file's bytes as they are, however many. Throws if it cannot be read.
std::string read_file_bytes(const std::string& path);
// Those bytes, split at each "\n".
std::vector<std::string> read_file_lines(const std::string& path);

}  // namespace npusim
