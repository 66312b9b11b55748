#include "base/version.hpp"

namespace npusim {

std::string_view version() { return NPUSIM_VERSION; }

}  // namespace npusim
