// A table that prints as text for a terminal, as CSV or as HTML. Its cells stay text in all three.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

struct Cell {
  std::string text;
  std::optional<double> number;  // if set, the column is aligned right and a page sorts by it
  std::string detail;            // in a page only: smaller, under the text
  bool strong = false;           // in a page only
};

// The number by format_figure, followed by the suffix.
Cell figure_cell(double value, std::string_view suffix = "");
Cell fixed_cell(double value, int decimals, std::string_view suffix = "");
Cell count_cell(double count);
Cell bytes_cell(double bytes);
Cell percent_cell(double part, double whole);

class Table {
 public:
  std::string title;  // CSV has neither of these two
  std::string note;
  bool compact = false;  // one line a row of a page: details show when the pointer rests on them

  explicit Table(std::string heading = "", std::string remark = "");

  void next_row();
  // Rows fill from left to right. A column is made when it is first named, with its unit; those
  // that a row passes over stay blank.
  void add(std::string_view column, Cell cell);
  // Sets off the rows that follow, under the label if there is one. CSV leaves it out.
  void divide(std::string label = "");

  // As text, the table shows only the first few rows that failed for one kind of cause.
  void mark_failure(std::string cause);

  bool empty() const { return rows_.empty(); }

  // These two give nothing for an empty table. The text ends in a blank line.
  std::string text() const;
  // For an HtmlPage. It sorts and filters the rows before the first divider.
  std::string html() const;

  std::string csv() const { return csv_header() + csv_rows(); }
  // A file that streams takes the header of its first table, and then the rows of each.
  std::string csv_header() const;
  std::string csv_rows() const;

 private:
  struct Row {
    std::vector<Cell> cells;  // one for each column
    std::optional<std::string> divider;
    std::string failure;
  };

  bool holds_numbers(std::size_t column) const;

  std::vector<std::string> columns_;
  std::vector<Row> rows_;
  std::size_t next_column_ = 0;
};

}  // namespace npusim
