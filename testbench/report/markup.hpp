// Text and numbers as they go into a page or a picture.
#pragma once

#include <string>
#include <string_view>

namespace npusim {

// Stays text in HTML and in SVG, between tags and inside a quoted attribute.
std::string escape_markup(std::string_view text);

// Three significant digits or all whole ones, in groups: "0.0123", "4.56", "12,345".
std::string format_figure(double value);

}  // namespace npusim
