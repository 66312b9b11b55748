// What to tell a user who hands over another of the profiler's files than `validate` can use.
#pragma once

#include <string>
#include <string_view>

#include "base/text_file.hpp"

namespace npusim {

inline constexpr std::string_view level_advice =
    "it has no shapes, as at the profiler's level 0. Profile at level 1 or above: with torch_npu, "
    "_ExperimentalConfig(profiler_level=ProfilerLevel.Level1); with msprof, --task-time=l1";

// Which of the profiler's tables the text is, or else `otherwise`; and then the file to pass.
std::string wanted_file_message(std::string_view text, std::string_view otherwise);

// As salvage_text_file, but refuses a folder, and a trace however large, with that message.
SalvagedText read_measured_file(const std::string& path);

}  // namespace npusim
