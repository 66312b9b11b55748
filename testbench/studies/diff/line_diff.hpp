// Two runs of a model, before and after a change to it, side by side by line.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "testbench/report/markup.hpp"
#include "testbench/report/table.hpp"
#include "testbench/studies/step/charges.hpp"

namespace npusim {

struct LineChange {
  // The line's name on each side, if it is there. They differ where an edit has moved it.
  std::optional<std::string> old_line, new_line;
  Charge before, after;
};

struct LineDiff {
  std::vector<LineChange> lines;  // the greatest change first
  Costs before, after;            // in all

  // Lines of one file that launch the same kernels in the same modules are taken for one line,
  // whatever their numbers; the rest pair by name.
  LineDiff(const Side& old_side, const Side& new_side);

  Table table(std::size_t most_rows) const;
  Sentences sentences() const;
  // A row of "kind": "line" for each, then one of "kind": "total".
  nlohmann::ordered_json rows() const;
};

}  // namespace npusim
