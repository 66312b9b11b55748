// Where the time of a model goes: the words, tables and pictures that all commands share. Shares
// and order are those of the first side; any others stand beside it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "testbench/report/markup.hpp"
#include "testbench/report/page.hpp"
#include "testbench/studies/step/charges.hpp"

namespace npusim {

// The copies' share of the steps, if there are any, and the lines that cost most.
Sentences copy_sentences(const Side& side);

// These two give nothing for rows that hold no step and name no line or module.
std::string breakdown_text(std::span<const Side> sides);
void add_breakdown(HtmlPage& page, std::span<const Side> sides);

// A step in time. Both give nothing for a row that lacks the kernels' times.
std::string step_picture(const ResultRow& row, const std::string& title);
// A chart of the whole and one of a close-up, for the same step on each side.
void add_step_charts(HtmlPage& page, std::span<const Side> sides, std::size_t row);

}  // namespace npusim
