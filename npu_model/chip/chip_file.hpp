// Chips as TOML: the presets, users' files, and a chip written back out. load_chip is in chip.hpp.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "npu_model/chip/chip.hpp"

namespace npusim {

inline constexpr std::string_view default_chip_name = "910b2";

// In alphabetical order.
std::vector<std::string> chip_preset_names();
// Without those that are only another name for one of them. The measured ones come first.
const std::vector<Chip>& distinct_presets();
// Whether timings from a real chip stand behind it.
bool was_measured(const Chip& preset);

// Whether load_chip takes the name for a preset's, and not for a file's.
bool is_chip_preset(std::string_view name);
// A bare word that is neither a preset nor a file counts as a misspelt preset.
bool names_chip_file(const std::string& name);

// What the text leaves out comes from the preset that it `extends`, or else from the default chip.
// `source` stands in messages, and names a chip that does not name itself.
Chip parse_chip(std::string_view text, std::string_view source);

// For a worker process, whose parent has read the same files and warned of them.
void mute_chip_warnings();

// Every parameter with its description, unit, origin and any plausible range. parse_chip gives back
// an equal chip, unless this is a drawn one.
std::string format_chip(const Chip& chip, bool with_ranges = true);

}  // namespace npusim
