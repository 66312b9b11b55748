#include "testbench/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/escape.hpp"
#include "base/repeated_messages.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "testbench/report/markup.hpp"

namespace npusim {
namespace {

constexpr std::size_t rows_without_filter = 12;

using Texts = std::vector<std::string>;

Texts texts_of(const std::vector<Cell>& cells) {
  Texts texts(cells.size());
  std::ranges::transform(cells, texts.begin(), &Cell::text);
  return texts;
}

std::string cell_markup(const Cell& cell, bool compact) {
  std::string attributes;
  if (cell.number && std::isfinite(*cell.number))
    attributes = fmt::format(R"( data-number="{}")", *cell.number);
  if (compact && !cell.detail.empty())
    attributes += fmt::format(R"( title="{}")", escape_markup(cell.detail));
  return fmt::format("<td{}>{}{}</td>", attributes,
                     cell.strong ? element("strong", cell.text) : escape_markup(cell.text),
                     compact ? "" : element("small", cell.detail));
}

}  // namespace

Cell figure_cell(double value, std::string_view suffix) {
  return {format_figure(value) + std::string(suffix), value};
}

Cell fixed_cell(double value, int decimals, std::string_view suffix) {
  return {fmt::format("{:.{}f}{}", value, decimals, suffix), value};
}

Cell count_cell(double count) { return fixed_cell(count, 0); }

Cell percent_cell(double part, double whole) {
  return {percent_text(part, whole), whole == 0 ? 0 : part / whole};
}

Cell bytes_cell(double bytes) {
  return {format_bytes(static_cast<std::int64_t>(std::min(bytes, 9e18))), bytes};
}

Table::Table(std::string heading, std::string remark)
    : title(std::move(heading)), note(std::move(remark)) {}

void Table::next_row() {
  rows_.push_back({std::vector<Cell>(columns_.size())});
  next_column_ = 0;
}

void Table::add(std::string_view column, Cell cell) {
  while (next_column_ < columns_.size() && columns_[next_column_] != column) ++next_column_;
  if (next_column_ == columns_.size()) {
    columns_.emplace_back(column);
    for (Row& row : rows_) row.cells.emplace_back();
  }
  rows_.back().cells[next_column_++] = std::move(cell);
}

void Table::mark_failure(std::string cause) { rows_.back().failure = std::move(cause); }

void Table::divide(std::string label) {
  next_row();
  rows_.back().divider = std::move(label);
}

bool Table::holds_numbers(std::size_t column) const {
  return std::ranges::any_of(rows_,
                             [&](const Row& row) { return row.cells[column].number.has_value(); });
}

std::string Table::text() const {
  if (empty()) return "";
  RepeatedMessages failures;
  std::vector<std::reference_wrapper<const Row>> rows;
  for (const Row& row : rows_) {
    if (row.failure.empty() || failures.admit(row.failure)) rows.emplace_back(row);
  }
  const std::int64_t left_out = std::ssize(rows_) - std::ssize(rows);
  const auto width_of = [](const std::string& text) { return display_width(printable(text)); };
  Texts rule;
  std::vector<bool> flush_right;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    std::size_t width = width_of(columns_[i]);
    for (const Row& row : rows) width = std::max(width, width_of(row.cells[i].text));
    rule.emplace_back(width, '-');
    flush_right.push_back(holds_numbers(i));
  }
  const auto labelled = [](const Row& row) { return row.divider && !row.divider->empty(); };
  const std::string indent = std::ranges::any_of(rows_, labelled) ? "  " : "";
  const auto aligned = [&](const Texts& cells) {
    std::string line = indent;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(rule[i].size() - width_of(cells[i]), ' ');
      line += (flush_right[i] ? padding + cells[i] : cells[i] + padding) + "  ";
    }
    return line.erase(line.find_last_not_of(' ') + 1);
  };

  Texts lines{title, note};
  std::erase(lines, "");
  lines.insert(lines.end(), {aligned(columns_), aligned(rule)});
  for (const Row& row : rows) {
    lines.push_back(labelled(row) ? *row.divider
                                  : aligned(row.divider ? rule : texts_of(row.cells)));
  }
  if (left_out > 0)
    lines.push_back(fmt::format("and {} that failed", counted(left_out, "more row")));
  std::string text;
  for (const std::string& line : lines) text += printable(line) + '\n';
  return text + '\n';
}

std::string Table::html() const {
  if (empty()) return "";
  std::string html = fmt::format(R"({}{}<section class="table{}">)", element("h2", title),
                                 element("p", note), compact ? " compact" : "");
  const auto divided = [](const Row& row) { return row.divider.has_value(); };
  const std::size_t sortable = std::ranges::find_if(rows_, divided) - rows_.begin();
  if (sortable > rows_without_filter) {
    html += fmt::format(R"(<input type="search" aria-label="Filter" placeholder="Filter {} rows">)",
                        sortable);
  }
  html += "<div><table><thead><tr>";
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    html += fmt::format("<th{}><button>{}</button></th>",
                        holds_numbers(i) ? R"( class="number")" : "", escape_markup(columns_[i]));
  }
  html += "</tr></thead><tbody>\n";
  for (const Row& row : rows_) {
    if (row.divider) {
      html += fmt::format(R"(</tbody><tbody><tr><td class="divider" colspan="{}">{}</td>)",
                          columns_.size(), escape_markup(*row.divider));
    } else {
      html += "<tr>";
      for (const Cell& cell : row.cells) html += cell_markup(cell, compact);
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div></section>\n";
}

std::string Table::csv_header() const { return csv_row(columns_); }

std::string Table::csv_rows() const {
  std::string text;
  for (const Row& row : rows_) text += row.divider ? "" : csv_row(texts_of(row.cells));
  return text;
}

}  // namespace npusim
