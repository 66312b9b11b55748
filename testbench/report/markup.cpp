#include "testbench/report/markup.hpp"

#include <algorithm>
#include <cmath>

#include "base/escape.hpp"

namespace npusim {

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string element(std::string_view tag, std::string_view text) {
  return text.empty() ? "" : fmt::format("<{0}>{1}</{0}>", tag, escape_markup(text));
}

std::vector<std::string> wrap_words(std::string_view text, std::size_t columns) {
  std::vector<std::string> lines;
  while (text.size() > columns) {
    std::size_t space = text.rfind(' ', columns);
    if (space == std::string_view::npos) space = text.find(' ');
    if (space == std::string_view::npos) break;
    lines.emplace_back(text.substr(0, space));
    text.remove_prefix(space + 1);
  }
  lines.emplace_back(text);
  return lines;
}

std::string format_figure(double value) {
  if (value == 0) return "0";
  if (!std::isfinite(value)) return "-";
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value))));
  std::string text = fmt::format("{:.{}f}", std::abs(value), std::clamp(2 - magnitude, 0, 6));
  for (std::size_t end = std::min(text.find('.'), text.size()); end > 3; end -= 3) {
    text.insert(end - 3, ",");
  }
  return value < 0 ? "-" + text : text;
}

std::string percent_text(double part, double whole) {
  if (whole == 0) return "-";
  return part == 0 ? "0%" : fmt::format("{:.1f}%", 100 * part / whole);
}

std::string duration_text(double us) {
  return std::abs(us) < 1e3 ? format_figure(us) + " us" : format_figure(us / 1e3) + " ms";
}

void add_remark(std::string& sentence, std::string_view remark) {
  sentence.insert(sentence.size() - 1, fmt::format(" ({})", remark));
}

void append(Sentences& sentences, const Sentences& more) {
  sentences.insert(sentences.end(), more.begin(), more.end());
}

}  // namespace npusim
