// A comparison as text for a terminal, as one HTML page, and as flat rows.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>
#include "testbench/report/page.hpp"
#include "testbench/studies/compare/comparison.hpp"
#include "testbench/studies/step/charges.hpp"

namespace npusim {

std::string comparison_text(const Comparison& comparison);

// Simulates the costliest views again, timing only, for their timelines.
std::string html_report(const Comparison& comparison);

// The same page for a run, whose views have one outcome each.
std::string run_html(const std::string& workload, std::vector<ComparedView> views,
                     const RunOptions& options, bool count_matmul_operands);

// An array with a row of "kind": "view" for each view and planner, then one of "kind": "total" for
// each planner; then, for each draw, the same as "draw_view" and "draw". All rows have the same
// keys; a figure that does not apply is null.
nlohmann::ordered_json comparison_rows(const Comparison& comparison);

std::string comparison_json_lines(const Comparison& comparison);
std::string comparison_csv(const Comparison& comparison);

// The planner that the verdict sets against the first: the fastest other one, and one that does
// not search if there is such. It is 0 when there is no other.
std::size_t challenger(const Comparison& comparison);

// The headline first.
std::vector<std::string> verdict_sentences(const Comparison& comparison);

// Which draws the totals' ranges leave out, and why; nothing if all of them ran.
std::vector<std::string> failed_draw_sentences(const Comparison& comparison);

// The times by which the report ranks the planners. Without steps, most of the time is in copies.
std::vector<ComparedTime> reported_times(const Comparison& comparison);

// Each planner's rows of the cases that count.
std::vector<Side> counted_sides(const Comparison& comparison);

// Each adds nothing unless a counted case takes time. The second leaves out steps.
void add_planner_chart(HtmlPage& page, const Comparison& comparison);
void add_view_charts(HtmlPage& page, const Comparison& comparison);

}  // namespace npusim
