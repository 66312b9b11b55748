#include "testbench/workload/object_keys.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace npusim {

std::optional<std::string> ObjectKeys::next() {
  while (!text_.rest().empty() && !closed()) {
    const char c = text_.rest().front();
    text_.advance(1);
    if (c == '{' || c == '[') ++depth_;
    if (c == '}' || c == ']') --depth_;
    if (c != '"') continue;
    std::string word = rest_of_string();
    text_.skip_any(json_blanks);
    if (depth_ != 1 || !text_.rest().starts_with(':')) continue;
    text_.advance(1);
    text_.skip_any(json_blanks);
    return word;
  }
  return std::nullopt;
}

std::string ObjectKeys::rest_of_string() {
  constexpr std::size_t longest_key = 32;
  const std::string_view ahead = text_.rest().substr(0, longest_key);
  std::string start(ahead.substr(0, ahead.find('"')));
  while (!text_.rest().empty() && !text_.rest().starts_with('"')) {
    text_.advance(text_.rest().starts_with('\\') ? 2 : text_.rest().find_first_of("\"\\"));
  }
  text_.advance(1);
  return start;
}

FirstObject::FirstObject(std::string_view text) {
  constexpr std::size_t most_keys = 1000;
  TextWindow start(text);
  start.skip_any(json_blanks);
  in_list = start.rest().starts_with('[');
  if (in_list) start.advance(1);
  start.skip_any(json_blanks);
  if (!start.rest().starts_with('{')) return;
  ObjectKeys walk(start);
  while (std::optional<std::string> key = walk.next()) {
    const std::string lower = to_lower(*key);
    is_case = lower == "view" || lower == "shape" || lower == "op" || lower == "sequence";
    if (is_case) return;
    if (keys.size() < most_keys) keys.insert(std::move(*key));
  }
  is_open = !walk.closed();
}

bool FirstObject::is_trace() const {
  return !is_case && keys.contains(in_list ? "ph" : "traceEvents");
}

}  // namespace npusim
