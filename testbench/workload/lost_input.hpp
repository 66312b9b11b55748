// Turns the part of a file that could not be read into an error beside the cases that could.
#pragma once

#include <string>
#include <string_view>

#include "base/text_file.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

void add_lost_input(Workload& workload, const std::string& origin, std::string_view cause);

// As parse_workload, with a last, bad case for what the file lost.
Workload parse_salvaged_workload(const SalvagedText& file, const std::string& name,
                                 const std::string& folder = "");

}  // namespace npusim
