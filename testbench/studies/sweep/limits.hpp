// What limited a row's kernels, in a form that fits a cell of CSV.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "testbench/studies/saved/result_row.hpp"

namespace npusim {

// Stands for the bounds that an old file does not give.
inline constexpr std::string_view unrecorded_bound = "unrecorded";

using NamedAmounts = std::map<std::string, double>;

struct RowLimits {
  NamedAmounts all_us;        // the time of the kernels, by their `bound`
  NamedAmounts copy_us;       // the same, of those that the planner chose
  NamedAmounts copy_kernels;  // the launches of those, by operator and strategy
};

// Sets `limits`, `copy_limits` and `copy_kernels`.
void add_limit_fields(nlohmann::ordered_json& row, const Result& result);

// Older rows lack those fields, and give what their kernels show.
RowLimits read_limits(const nlohmann::json& fields, const ResultRow& row);

}  // namespace npusim
