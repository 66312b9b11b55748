#include "base/error.hpp"

namespace npusim {

void throw_error(ErrorCode code, const std::string& message) { throw Error(code, message); }

}  // namespace npusim
