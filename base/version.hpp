// The release that this build belongs to.
#pragma once

#include <string_view>

namespace npusim {

std::string_view version();

}  // namespace npusim
