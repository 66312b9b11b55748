// A comparison's tables, which the terminal and the page both show.
#pragma once

#include <array>

#include "testbench/report/table.hpp"
#include "testbench/studies/compare/comparison.hpp"

namespace npusim {

inline constexpr std::array<std::string_view, 2> table_legend{
    "* involves a kernel never measured on a real chip. Queued: with calls issued back to back.",
    "Best: the fastest planner compared. Bound: one empty launch plus the bytes that must move."};

// A row for each planner.
Table totals_table(const Comparison& comparison);
// A row for each planner but the first.
Table gains_table(const Comparison& comparison);
// A row for each of the views on which the first planner loses most.
Table losses_table(const Comparison& comparison);
// A row for each counted view, and a column for each planner.
Table side_by_side_table(const Comparison& comparison);
// A row for each view and planner, of the views that ran and are counted or, if not `counted`,
// are not. To be `narrow` enough for a terminal, it names each view above its planners' rows.
Table views_table(const Comparison& comparison, bool counted, bool narrow = false);
// A row for each distinct error of each view.
Table failures_table(const Comparison& comparison);

}  // namespace npusim
