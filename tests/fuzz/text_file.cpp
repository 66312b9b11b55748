#include "base/text_file.hpp"

#include "tests/fuzz/fuzz_target.hpp"

void npusim::fuzz(std::string_view input) {
  const std::string text = salvage_text_file(file_holding(input), mib).text;
  require(text.find('\r') == std::string::npos, "line ends are plain");
  require(decode_text(" " + text) == " " + text, "the text is valid UTF-8");
}
