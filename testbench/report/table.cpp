#include "testbench/report/table.hpp"

#include <algorithm>
#include <utility>

#include "base/escape.hpp"

namespace npusim {
namespace {

using Cells = std::vector<std::string>;

// Counts code points, by leaving out the bytes that continue one.
std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string line_of(const Cells& cells, const std::vector<Column>& columns,
                    const std::vector<std::size_t>& widths) {
  std::string line;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string padding(widths[i] - width_of(cells[i]), ' ');
    line += (columns[i].align == Align::left ? cells[i] + padding : padding + cells[i]) + "  ";
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line + '\n';
}

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

void Table::add_row(Cells cells) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

void Table::add_rule() { rows_.emplace_back(); }

std::string Table::text() const {
  Cells titles;
  Cells rule;
  std::vector<std::size_t> widths;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    std::size_t width = width_of(titles.emplace_back(printable(columns_[i].title)));
    for (const Cells& row : rows_) width = std::max(width, row.empty() ? 0 : width_of(row[i]));
    widths.push_back(width);
    rule.emplace_back(width, '-');
  }
  std::string text = line_of(titles, columns_, widths) + line_of(rule, columns_, widths);
  for (const Cells& row : rows_) text += line_of(row.empty() ? rule : row, columns_, widths);
  return text;
}

Table text_table(const HtmlTable& cells, std::size_t first) {
  std::vector<Column> columns;
  for (std::size_t column = first; column < cells.titles.size(); ++column) {
    const bool numbers = std::ranges::any_of(
        cells.rows, [&](const auto& row) { return row[column].number.has_value(); });
    columns.push_back({cells.titles[column], numbers ? Align::right : Align::left});
  }
  Table table(columns);
  for (const std::vector<HtmlCell>& row : cells.rows) {
    Cells texts;
    for (std::size_t column = first; column < row.size(); ++column) {
      texts.push_back(row[column].text);
    }
    table.add_row(std::move(texts));
  }
  return table;
}

}  // namespace npusim
