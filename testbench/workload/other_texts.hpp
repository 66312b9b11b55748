// The text files that people give in place of a workload, and what to do with each.
#pragma once

#include <string>
#include <string_view>

namespace npusim {

// For a text that holds no case. Throws, with advice, if its start shows what it is instead.
void refuse_other_text(const std::string& name, std::string_view text);

}  // namespace npusim
