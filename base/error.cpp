#include "base/error.hpp"

namespace npusim {

void throw_formatted(ErrorCode code, fmt::string_view format, fmt::format_args args) {
  throw Error(code, fmt::vformat(format, args));
}

}  // namespace npusim
