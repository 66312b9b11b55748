// A text file that the build compiles into the program.
#pragma once

#include <string_view>

namespace npusim {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace npusim
