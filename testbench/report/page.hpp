// One self-contained HTML page that works offline. It escapes every string but a chart's SVG.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testbench/report/table.hpp"

namespace npusim {

struct KeyFigure {
  std::string value;
  std::string caption;
};

// Parts appear in the order in which they are added.
class HtmlPage {
 public:
  HtmlPage(std::string_view title, std::string_view subtitle);

  // The conclusion, set off from the rest. Its first sentence is the headline.
  void verdict(const std::vector<std::string>& sentences, bool is_failure = false);
  // Further conclusions, in a box without a headline.
  void remarks(const std::vector<std::string>& sentences);
  void key_figures(const std::vector<KeyFigure>& figures);
  void heading(std::string_view text);
  void paragraph(std::string_view text);
  // Takes what to_svg returns. Buttons save it as SVG or PNG.
  void chart(std::string_view svg, std::string_view caption = "");
  // A click on a title sorts by that column; a long table gets a filter box.
  void table(const Table& table) { body_ += table.html(); }

  std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

}  // namespace npusim
