// One self-contained HTML page that works offline. It escapes every string but a chart's SVG.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

struct HtmlCell {
  std::string text;
  std::optional<double> number;  // if set, the cell is aligned right and sorts by it
  std::string detail;            // smaller, under the text
  bool strong = false;
};

// The number by format_figure, followed by the suffix.
HtmlCell figure_cell(double value, std::string_view suffix = "");
HtmlCell bytes_cell(double bytes);

struct HtmlTable {
  std::vector<std::string> titles;  // with their units
  std::vector<std::vector<HtmlCell>> rows;
  bool compact = false;  // one line a row: details show when the pointer rests on their cell
};

struct KeyFigure {
  std::string value;
  std::string caption;
};

// Parts appear in the order in which they are added.
class HtmlPage {
 public:
  HtmlPage(std::string_view title, std::string_view subtitle);

  // The conclusion, set off from the rest. Its first sentence is the headline.
  void verdict(const std::vector<std::string>& sentences);
  void key_figures(const std::vector<KeyFigure>& figures);
  void heading(std::string_view text);
  void paragraph(std::string_view text);
  // Takes what to_svg returns.
  void chart(std::string_view svg, std::string_view caption = "");
  // A click on a title sorts by that column; a long table gets a filter box.
  void table(const HtmlTable& table);
  // Under a heading; nothing if it has no rows.
  void titled_table(std::string_view title, const HtmlTable& cells);

  std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

}  // namespace npusim
