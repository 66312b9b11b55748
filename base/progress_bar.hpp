// A progress bar with the time left, on one line that is written over.
#pragma once

#include <functional>
#include <string>

#include "base/progress.hpp"

namespace npusim {

// "[###         ] 25%, 26/104, about 35 s left", without the count where there is one item.
std::string progress_line(Progress& progress);

// `write` must not throw.
Watcher progress_bar(const std::function<void(const std::string&)>& write);
// On standard error, if that is a terminal.
Watcher terminal_progress_bar();

}  // namespace npusim
