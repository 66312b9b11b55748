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

bool is_filler(char c) { return c == ',' || c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

std::size_t end_of_line(std::string_view text, std::size_t from) {
  return std::min(text.find('\n', from), text.size());
}

// The last place of the string opened at `at`. No string outlasts its line.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  bool escaped = false;
  for (++at; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == '"' && !escaped) return at;
    escaped = text[at] == '\\' && !escaped;
  }
  return at - 1;
}

bool starts_with_key(std::string_view text) {
  text.remove_prefix(std::ranges::find_if_not(text, is_filler) - text.begin());
  return text.starts_with('"') && trim(text.substr(end_of_string(text, 0) + 1)).starts_with(':');
}

struct Extent {
  enum class Kind : std::uint8_t { matched, unmatched, too_deep };
  Kind kind;
  std::size_t size;  // of the record if matched, else up to where that showed
};

// Of the record that starts the text. A stray brace must not pass half an object off as a whole
// one, so the rest of an object's line belongs to it, and so does a key that follows it.
Extent match_brackets(std::string_view text, bool in_array) {
  using enum Extent::Kind;
  std::string closers;
  std::size_t last = 0;  // blanks and commas aside
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (closers.empty()) {
      if (c == '\n' || (in_array && (c == ',' || c == ']'))) break;
      if (text[last] == '}' && (c == '{' || c == '#' || c == '/')) break;
    } else if (c == '}' || c == ']') {
      if (c != closers.back()) return {unmatched, at};
      closers.pop_back();
    }
    if (c == '"') at = end_of_string(text, at);
    if (c == '{' || c == '[') closers += c == '{' ? '}' : ']';
    if (closers.size() > max_json_depth) return {too_deep, at};
    if (!is_filler(c)) last = at;
  }
  const bool own_line = !in_array && text.substr(0, last).find('\n') == npos;
  const bool closed_early = text[0] == '{' && !own_line && starts_with_key(text.substr(last + 1));
  return {closers.empty() && !closed_early ? matched : unmatched, last + 1};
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

json parse_object(const JsonRecord& record) {
  const std::string_view text = record.text;
  // The parser would take it for the end of the text.
  if (text.find('\0') != npos)
    fail("found a zero byte, as in binary data or UTF-16 without a byte-order mark");
  if (!text.starts_with('{')) fail("expected a JSON object, and found: {}", excerpt(text));
  if (record.too_deep) fail("the JSON is nested deeper than the limit of {}", max_json_depth);
  record.refuse_many_values();
  try {
    return parse_without_repeats(text);
  } catch (const json::parse_error& error) {
    if (error.byte > text.size()) fail("the JSON stops before its object is closed");
    const std::size_t fault = error.byte - 1;
    const auto lines = std::ranges::count(text.substr(0, fault), '\n');
    const std::string place = lines > 0 ? fmt::format(" on line {}", record.line + lines) : "";
    // From the last comma on, so that the key shows.
    const std::size_t comma = fault == 0 ? npos : text.find_last_of(",\n", fault - 1);
    fail("invalid JSON{} near `{}`: {}", place, excerpt(trim(text.substr(comma + 1))),
         cause_of(error));
  } catch (const json::exception& error) {
    fail("invalid JSON: {}", cause_of(error));
  }
}

}  // namespace

// Parsed, each value takes many times its text.
void JsonRecord::refuse_many_values() const {
  if (std::ssize(text) < max_json_values || std::ranges::count(text, ',') < max_json_values) return;
  fail("the object holds more than the limit of {} values; a shape may have {} axes",
       max_json_values, max_rank);
}

json JsonRecord::parse() const try { return parse_object(*this); } catch (const Error& error) {
  if (takes_the_rest) fail("{}; nothing after it can be read", error.what());
  const auto more_lines = std::ranges::count(text, '\n');
  if (more_lines == 0) throw;
  fail("{}; lines {} to {} are left out", error.what(), line, line + more_lines);
}

std::optional<JsonRecord> JsonRecords::next() {
  skip_between_records();
  if (at_ >= text_.size()) return std::nullopt;
  line_ += std::count(text_.begin() + counted_to_, text_.begin() + at_, '\n');
  counted_to_ = at_;

  const std::string_view rest = text_.substr(at_);
  const Extent extent = match_brackets(rest, in_array_);
  const bool matched = extent.kind == Extent::Kind::matched;
  const bool takes_the_rest = !matched && !is_json_lines();
  const std::size_t size = matched          ? extent.size
                           : takes_the_rest ? rest.size()
                                            : end_of_line(rest, 0);
  at_ += size;
  return JsonRecord{.text = trim(rest.substr(0, size)),
                    .line = line_,
                    .too_deep = extent.kind == Extent::Kind::too_deep && extent.size < size,
                    .takes_the_rest = takes_the_rest};
}

void JsonRecords::skip_between_records() {
  constexpr std::string_view byte_order_mark = "\uFEFF";  // as left by joining files
  while (at_ < text_.size()) {
    const std::string_view rest = text_.substr(at_);
    if (is_filler(rest[0])) {
      ++at_;
    } else if (rest.starts_with(byte_order_mark)) {
      at_ += byte_order_mark.size();
    } else if (rest[0] == '#' || rest.starts_with("//")) {
      at_ = end_of_line(text_, at_);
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
  const std::string_view inside = trim(text_.substr(at_ + 1));
  const bool spans_the_text = counted_to_ == 0 && inside.ends_with(']');
  return inside.empty() || inside[0] == '{' || inside[0] == ']' || spans_the_text;
}

// Whether the next line, if there is one, starts an object in its first column, outside any array.
bool JsonRecords::is_json_lines() const {
  JsonRecords after(text_, end_of_line(text_, at_));
  after.skip_between_records();
  return !in_array_ && !after.in_array_ &&
         (after.at_ == text_.size() || text_.substr(after.at_ - 1).starts_with("\n{"));
}

}  // namespace npusim
