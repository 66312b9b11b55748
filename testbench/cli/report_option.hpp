// --html, and other options that name a file which is written in one piece.
#pragma once

#include <optional>

#include "base/output_file.hpp"
#include "testbench/cli/command.hpp"

namespace npusim {

Option report_option();
// Its value, which cannot be standard output.
std::string report_path(const Arguments& arguments);

// Nothing unless the option was given. Call them first, so that a bad path costs no work.
std::optional<OutputFile> open_output(const Arguments& arguments, std::string_view option);
std::optional<OutputFile> open_report(const Arguments& arguments);

// Writes and commits.
void complete(OutputFile& file, std::string_view text);
// The same, and says where the page is.
void complete_report(OutputFile& file, std::string_view html);

}  // namespace npusim
