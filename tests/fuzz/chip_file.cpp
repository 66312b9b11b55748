#include "npu_model/chip/chip_file.hpp"

#include "base/text_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "tests/fuzz/fuzz_target.hpp"

void npusim::fuzz(std::string_view input) {
  mute_chip_warnings();
  const Chip chip = parse_chip(decode_text(input), "input.toml");
  require(parameter_hash(parse_chip(format_chip(chip), "output.toml")) == parameter_hash(chip),
          "a chip reads back the same");
}
