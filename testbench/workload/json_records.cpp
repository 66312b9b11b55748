#include "testbench/workload/json_records.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "testbench/workload/fields.hpp"

namespace npusim {
namespace {

using nlohmann::json;

constexpr auto npos = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\n";

// The place of the quote that closes the string opened at `at`; npos if its line ends first.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == '"') return at;
    if (text[at] == '\\') ++at;
  }
  return npos;
}

json parse_without_repeats(std::string_view text) {
  // With a callback, the library's parser is quadratic in the length of an array of objects.
  if (text.size() > 64 * kib) return json::parse(text);
  std::vector<std::set<std::string>> open_objects;
  return json::parse(text, [&](int, json::parse_event_t event, const json& value) {
    if (event == json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == json::parse_event_t::object_end) open_objects.pop_back();
    if (event == json::parse_event_t::key &&
        !open_objects.back().insert(value.get<std::string>()).second) {
      fail("the key {} is given twice", json_excerpt(value));
    }
    return true;
  });
}

// The library's messages run "[id] parse error at line 1, column 9: syntax error ... - cause".
std::string cause_of(const json::exception& error) {
  std::string_view message = error.what();
  message = message.substr(0, message.find("; last read"));
  const std::size_t dash = message.find(" - ");
  return excerpt(message.substr(dash == npos ? message.find(' ') + 1 : dash + 3));
}

}  // namespace

json JsonRecord::parse() const {
  if (too_deep) fail("the JSON is nested deeper than the limit of {}", max_json_depth);
  if (!text.starts_with('{')) fail("expected a JSON object, and found: {}", excerpt(text));
  // Parsed, each value takes many times its text.
  if (std::ranges::count(text, ',') >= max_json_values) {
    fail("the object holds more than the limit of {} values; a shape may have {} axes",
         max_json_values, max_rank);
  }
  try {
    return parse_without_repeats(text);
  } catch (const json::parse_error& error) {
    if (error.byte > text.size()) fail("the JSON stops before its object is closed");
    const std::size_t fault = error.byte - 1;
    const auto lines = std::ranges::count(text.substr(0, fault), '\n');
    const std::string place = lines > 0 ? fmt::format(" on line {}", line + lines) : "";
    // From the last comma on, so that the key shows.
    const std::size_t comma = fault == 0 ? npos : text.find_last_of(",\n", fault - 1);
    fail("invalid JSON{} near `{}`: {}", place, excerpt(trim(text.substr(comma + 1))),
         cause_of(error));
  } catch (const json::exception& error) {
    fail("invalid JSON: {}", cause_of(error));
  }
}

std::optional<JsonRecord> JsonRecords::next() {
  skip_between_records();
  if (at_ >= text_.size()) return std::nullopt;
  line_ += std::count(text_.begin() + counted_to_, text_.begin() + at_, '\n');
  counted_to_ = at_;

  JsonRecord record{.line = line_};
  std::size_t end = in_array_ || text_[at_] == '{' ? end_of_value(record.too_deep) : npos;
  if (end == npos) end = end_of_broken_record();
  record.text = trim(text_.substr(at_, end - at_));
  at_ = end;
  return record;
}

void JsonRecords::skip_between_records() {
  constexpr std::string_view byte_order_mark = "\uFEFF";  // as left by joining files
  while (at_ < text_.size()) {
    const std::string_view rest = text_.substr(at_);
    if (rest[0] == ',' || blanks.find(rest[0]) != npos) {
      ++at_;
    } else if (rest.starts_with(byte_order_mark)) {
      at_ += byte_order_mark.size();
    } else if (rest[0] == '#' || rest.starts_with("//")) {
      at_ = end_of_line(at_);
    } else if (in_array_ ? rest[0] == ']' : opens_array()) {
      in_array_ = !in_array_;
      ++at_;
    } else {
      return;
    }
  }
}

// A list of other things among JSON Lines is one bad line, and must not swallow the rest.
bool JsonRecords::opens_array() const {
  if (text_[at_] != '[') return false;
  const std::size_t first = text_.find_first_not_of(blanks, at_ + 1);
  const bool spans_the_text = counted_to_ == 0 && trim(text_).ends_with(']');
  return first == npos || text_[first] == '{' || text_[first] == ']' || spans_the_text;
}

// Matches brackets, and leaves the rest of the syntax to the parser. Gives npos if they never
// close.
std::size_t JsonRecords::end_of_value(bool& too_deep) const {
  std::int64_t depth = 0;
  char previous = 0;
  for (std::size_t at = at_; at < text_.size(); ++at) {
    const char c = text_[at];
    if (depth == 0 && at > at_) {
      const bool separator = c == '\n' || c == '{' || c == '#' || c == '/';
      if (separator || c == ',' || (in_array_ && c == ']')) return at;
    }
    if (c == '"') {
      at = end_of_string(text_, at);
      if (at == npos) return npos;
    } else if (c == '{' || c == '[') {
      if (previous == '}') return npos;
      too_deep |= ++depth > max_json_depth;
    } else if (c == '}' || c == ']') {
      if (--depth < 0) return npos;
    } else if (c == '\n' && too_deep) {
      too_deep = text_.find('\n', at_) == at || text_.substr(at_, 2) == "{\n";
      return npos;
    }
    if (c > ' ') previous = c;
  }
  return depth == 0 ? text_.size() : npos;
}

// A broken object reaches to the next line that starts an object of its own level.
std::size_t JsonRecords::end_of_broken_record() const {
  std::size_t end = end_of_line(at_);
  if (text_[at_] != '{') return end;
  const bool pretty = trim(text_.substr(at_, end - at_)).size() == 1;
  const std::size_t level = pretty ? column(at_) : npos;
  for (std::size_t first = 0; (first = text_.find_first_not_of(blanks, end)) != npos;) {
    if (text_[first] == '{' && column(first) <= level) break;
    if (in_array_ && trim(text_.substr(first)) == "]") break;
    end = end_of_line(first);
  }
  return end;
}

std::size_t JsonRecords::end_of_line(std::size_t from) const {
  return std::min(text_.find('\n', from), text_.size());
}

std::size_t JsonRecords::column(std::size_t position) const {
  return position - (text_.rfind('\n', position) + 1);
}

}  // namespace npusim
