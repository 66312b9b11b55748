// A fixture in whose scripts $CC is npusim-cc, and $SRC is the root of the sources.
#pragma once

#include "tests/support/program.hpp"

namespace npusim {

class Compiler : public Program {
 protected:
  int shell(const std::string& script) {
    return Program::shell(fmt::format("CC=\"$N-cc\" SRC='{}'; {}", NPUSIM_SOURCE_FOLDER, script));
  }
};

}  // namespace npusim
