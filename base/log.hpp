// Logging, through spdlog on standard error. SPDLOG_LEVEL=debug shows more. A message is one line:
// its control characters are escaped.
#pragma once

#include <string_view>

namespace npusim {

void log_debug(std::string_view message);
void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

}  // namespace npusim
