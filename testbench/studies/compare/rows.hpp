// A comparison as flat rows, for JSON Lines, CSV and data frames.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "testbench/studies/compare/comparison.hpp"

namespace npusim {

// An array with a row of "kind": "view" for each view and planner, then one of "kind": "total" for
// each planner. All rows have the same keys; a figure that does not apply is null.
nlohmann::ordered_json comparison_rows(const Comparison& comparison);

std::string comparison_json_lines(const Comparison& comparison);
std::string comparison_csv(const Comparison& comparison);

}  // namespace npusim
