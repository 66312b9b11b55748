// What a comparison means, in the words that the terminal and the page share.
#pragma once

#include <string>
#include <vector>

#include "testbench/studies/compare/comparison.hpp"

namespace npusim {

// "12.3%"; "-" of nothing.
std::string percent_text(double part, double whole);

// The planner that the verdict sets against the first: the fastest other one, and one that does
// not search if there is such. It is 0 when there is no other.
std::size_t challenger(const Comparison& comparison);

// The headline first.
std::vector<std::string> verdict_sentences(const Comparison& comparison);

}  // namespace npusim
