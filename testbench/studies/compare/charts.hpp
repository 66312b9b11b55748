// Draws where the time of a comparison goes.
#pragma once

#include "testbench/report/page.hpp"
#include "testbench/studies/compare/comparison.hpp"

namespace npusim {

// Adds nothing unless a counted view takes time.
void add_charts(HtmlPage& page, const Comparison& comparison);

}  // namespace npusim
