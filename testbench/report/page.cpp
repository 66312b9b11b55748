#include "testbench/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/embedded_file.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "testbench/report/markup.hpp"

namespace npusim {

std::span<const EmbeddedFile> page_assets();

namespace {

constexpr std::size_t rows_without_filter = 12;

std::string_view asset(std::string_view name) {
  return std::ranges::find(page_assets(), name, &EmbeddedFile::name)->text;
}

std::string element(std::string_view tag, std::string_view text) {
  return text.empty() ? "" : fmt::format("<{0}>{1}</{0}>", tag, escape_markup(text));
}

std::string cell_markup(const HtmlCell& cell, bool compact) {
  std::string attributes;
  if (cell.number && std::isfinite(*cell.number))
    attributes = fmt::format(R"( data-number="{}")", *cell.number);
  if (compact && !cell.detail.empty())
    attributes += fmt::format(R"( title="{}")", escape_markup(cell.detail));
  return fmt::format("<td{}>{}{}</td>", attributes,
                     cell.strong ? element("strong", cell.text) : escape_markup(cell.text),
                     compact ? "" : element("small", cell.detail));
}

bool holds_numbers(const HtmlTable& table, std::size_t column) {
  return std::ranges::any_of(table.rows, [&](const std::vector<HtmlCell>& row) {
    return column < row.size() && row[column].number;
  });
}

}  // namespace

HtmlCell figure_cell(double value, std::string_view suffix) {
  return {format_figure(value) + std::string(suffix), value};
}

HtmlCell bytes_cell(double bytes) {
  return {format_bytes(static_cast<std::int64_t>(std::min(bytes, 9e18))), bytes};
}

HtmlPage::HtmlPage(std::string_view title, std::string_view subtitle)
    : title_(escape_markup(title)),
      body_(fmt::format("<header>{}{}</header>\n", element("h1", title), element("p", subtitle))) {}

void HtmlPage::verdict(const std::vector<std::string>& sentences) {
  body_ += R"(<section class="verdict">)";
  for (const std::string& sentence : sentences) body_ += element("p", sentence);
  body_ += "</section>\n";
}

void HtmlPage::key_figures(const std::vector<KeyFigure>& figures) {
  body_ += R"(<section class="figures">)";
  for (const auto& [value, caption] : figures) {
    body_ += fmt::format("<div>{}{}</div>", element("strong", value), element("span", caption));
  }
  body_ += "</section>\n";
}

void HtmlPage::heading(std::string_view text) { body_ += element("h2", text) + "\n"; }

void HtmlPage::paragraph(std::string_view text) { body_ += element("p", text) + "\n"; }

void HtmlPage::chart(std::string_view svg, std::string_view caption) {
  body_ += fmt::format("<figure>{}{}</figure>\n", svg, element("figcaption", caption));
}

void HtmlPage::table(const HtmlTable& table) {
  body_ += fmt::format(R"(<section class="table{}">)", table.compact ? " compact" : "");
  if (table.rows.size() > rows_without_filter) {
    body_ +=
        fmt::format(R"(<input type="search" aria-label="Filter" placeholder="Filter {} rows">)",
                    table.rows.size());
  }
  body_ += "<div><table><thead><tr>";
  for (std::size_t column = 0; column < table.titles.size(); ++column) {
    body_ += fmt::format("<th{}><button>{}</button></th>",
                         holds_numbers(table, column) ? R"( class="number")" : "",
                         escape_markup(table.titles[column]));
  }
  body_ += "</tr></thead><tbody>\n";
  for (const std::vector<HtmlCell>& row : table.rows) {
    body_ += "<tr>";
    for (const HtmlCell& cell : row) body_ += cell_markup(cell, table.compact);
    body_ += "</tr>\n";
  }
  body_ += "</tbody></table></div></section>\n";
}

void HtmlPage::titled_table(std::string_view title, const HtmlTable& cells) {
  if (cells.rows.empty()) return;
  heading(title);
  table(cells);
}

std::string HtmlPage::html() const {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}<footer>Written by npusim {}.</footer>
<script>
{}</script>
</body>
</html>
)",
                     title_, asset("page.css"), body_, version(), asset("page.js"));
}

}  // namespace npusim
