// What `npusim validate --replay` shows: for a terminal, as a page, and as JSON.
#pragma once

#include <string>

#include "testbench/studies/validate/replay.hpp"

namespace npusim {

std::string replay_text(const Replay& replay);
std::string replay_html(const Replay& replay);

// One line for the whole replay, then those of skipped_json.
std::string replay_json(const Replay& replay);

}  // namespace npusim
