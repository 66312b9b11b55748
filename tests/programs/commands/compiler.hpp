// A fixture in whose scripts $CC is npusim-cc, $SRC the root of the sources, and $IN inputs/.
#pragma once

#include <fstream>
#include <string>

#include "tests/support/program.hpp"

namespace npusim {

using ::testing::HasSubstr;
using ::testing::Not;

class Compiler : public Program {
 protected:
  int shell(const std::string& script) override {
    // CMake takes an exported CC for the C compiler, so an inherited one must go.
    return Program::shell(fmt::format("unset CC; CC=\"$N-cc\" SRC='{}' IN='{}'; {}",
                                      NPUSIM_SOURCE_FOLDER, inputs, script));
  }

  // Matches text that names, as FILE:LINE, a line of that input with the comment "at MARKER".
  static auto names_line(const std::string& file, const std::string& marker) {
    std::ifstream text(fmt::format("{}/{}", inputs, file));
    std::string lines = "none";
    int number = 1;
    for (std::string line; std::getline(text, line); ++number) {
      if ((line + ' ').find("// at " + marker + ' ') != std::string::npos)
        lines += fmt::format("|{}", number);
    }
    return ::testing::ContainsRegex(fmt::format("{}:({})[^0-9]", file, lines));
  }

  static constexpr std::string_view inputs = NPUSIM_SOURCE_FOLDER "/tests/programs/commands/inputs";
};

}  // namespace npusim
