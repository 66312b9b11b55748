// Text and numbers as they go into a table, a page or a picture.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

namespace npusim {

// Stays text in HTML and in SVG, between tags and inside a quoted attribute.
std::string escape_markup(std::string_view text);

// The text, escaped, between tags; nothing for no text.
std::string element(std::string_view tag, std::string_view text);

// Breaks at spaces. Only a line of one word can be longer than `columns`.
std::vector<std::string> wrap_words(std::string_view text, std::size_t columns);

// Three significant digits or all whole ones, in groups: "0.0123", "4.56", "12,345".
std::string format_figure(double value);

// "4.56 us", "12.3 ms".
std::string duration_text(double us);

// "12.3%"; "-" of nothing.
std::string percent_text(double part, double whole);
// Of 0.123, "12.3%".
inline std::string share_text(double share) { return percent_text(share, 1); }

// "1.25x".
inline std::string factor_text(double factor) { return fmt::format("{:.2f}x", factor); }

using Sentences = std::vector<std::string>;

// Adds one, formatted.
template <class... Args>
void say(Sentences& sentences, fmt::format_string<Args...> format, Args&&... args) {
  sentences.push_back(fmt::format(format, std::forward<Args>(args)...));
}
// Puts the remark in brackets at the end of the sentence.
void add_remark(std::string& sentence, std::string_view remark);
void append(Sentences& sentences, const Sentences& more);

// "a", "a and b", "a, b and c".
template <class Words>
std::string listed(const Words& words) {
  std::string text;
  std::size_t left = words.size();
  for (const std::string& word : words) {
    --left;
    text += word + (left > 1 ? ", " : left == 1 ? " and " : "");
  }
  return text;
}

}  // namespace npusim
