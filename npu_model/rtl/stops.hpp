// $fatal, $error, $stop and $finish in RTL, which would otherwise end the process.
#pragma once

#include <optional>
#include <string>

namespace npusim::rtl {

// Where the first of them was called since the last call to this, on this thread.
std::optional<std::string> take_stop();

}  // namespace npusim::rtl
