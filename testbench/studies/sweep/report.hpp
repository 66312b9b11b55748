// What a sweep found, as text, as a page and as data. All come from its saved rows alone.
#pragma once

#include <string>
#include <vector>

#include "testbench/studies/sweep/costs.hpp"
#include "testbench/studies/sweep/saved_sweep.hpp"

namespace npusim {

// What shapes a summary, but no row.
struct SummaryOptions {
  bool count_matmul_operands = false;
  std::vector<ValueCost> costs;
  std::string cost_unit;
};

// These throw for a cost that fits no value of the sweep.
std::string sweep_text(const SavedSweep& sweep, const SummaryOptions& options = {});
std::string sweep_html(const SavedSweep& sweep, const SummaryOptions& options = {});
// A row for each point, measure and model, and for their mean: as JSON Lines, or else as CSV.
std::string sweep_gain_rows(const SavedSweep& sweep, const SummaryOptions& options, bool csv);

}  // namespace npusim
