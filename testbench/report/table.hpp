// A table with aligned columns, for a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "testbench/report/page.hpp"

namespace npusim {

enum class Align : std::uint8_t { left, right };

struct Column {
  std::string title;  // with its unit
  Align align = Align::left;
};

class Table {
 public:
  explicit Table(std::vector<Column> columns);

  // Cells that are missing at the end stay blank. Control characters are shown escaped.
  void add_row(std::vector<std::string> cells);
  void add_rule();

  bool empty() const { return rows_.empty(); }
  // The titles, a rule and the rows, each ending in a line break.
  std::string text() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;  // one without cells is a rule
};

// A page's table for a terminal, from the column `first` on. A column with numbers is aligned
// right.
Table text_table(const HtmlTable& cells, std::size_t first = 0);

}  // namespace npusim
