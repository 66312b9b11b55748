// Says when a compiler's complaint may be about something that npusim lacks.
#pragma once

#include <string>
#include <vector>

namespace npusim::cc {

// For GCC's messages in English. Gives a sentence for each kind that it finds.
std::vector<std::string> what_is_lacking(const std::string& messages);

}  // namespace npusim::cc
