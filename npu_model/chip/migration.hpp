// Carries the chip files of release 0.1.0 over to today's parameters.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "npu_model/chip/chip.hpp"

namespace npusim {

// What became of a parameter that 0.1.0 had, as the end of a sentence. Empty for any other key.
std::string_view retirement_of(std::string_view key);

bool is_retired_section(std::string_view name);

// What the key of a `fitted` list is called today. Empty if it has no successor.
std::string_view successor_of(std::string_view key);

// Takes from `preset` the parameters that 0.1.0 lacked, unless they are `given`.
void add_newer_parameters(Chip& chip, const Chip& preset, const std::set<std::string>& given);

// What a file of 0.1.0 said.
struct OldFile {
  std::set<std::string> given;            // all of its keys
  std::map<std::string, double> retired;  // a file that has any of these is of that release
};

// What the file left as `preset` had it then follows the preset, and edits are carried over.
// Returns a sentence on each edit that could not be.
std::vector<std::string> migrate_chip(Chip& chip, const Chip& preset, const OldFile& file);

}  // namespace npusim
