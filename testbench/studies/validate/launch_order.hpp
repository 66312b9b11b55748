// The order in which a profile's launches ran, which a spreadsheet may have sorted or rounded away.
#pragma once

#include <string>
#include <vector>

#include "testbench/studies/validate/profile.hpp"

namespace npusim {

// Sorts by start time, then by task number, and else keeps the file's order. Returns a sentence if
// the start times did not settle it, and otherwise nothing.
std::string sort_launches(std::vector<const ProfiledRow*>& launches);

}  // namespace npusim
