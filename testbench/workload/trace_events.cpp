#include "testbench/workload/trace_events.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace npusim {
namespace {

constexpr std::string_view events_key = "traceEvents";

std::string_view skip_any(std::string_view text, std::string_view characters = " \t\n") {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// Steps through an object's own keys. It only matches quotes and brackets, so that a flaw in a
// value that nobody reads costs nothing.
struct ObjectKeys {
  std::string_view rest;  // starts inside the object, and after `next` at the key's value
  std::int64_t depth = 1;

  bool closed() const { return depth == 0; }

  std::optional<std::string_view> next() {
    while (!rest.empty() && !closed()) {
      const char c = rest.front();
      rest.remove_prefix(1);
      if (c == '{' || c == '[') ++depth;
      if (c == '}' || c == ']') --depth;
      if (c != '"') continue;
      std::size_t end = 0;
      while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
      const std::string_view word = rest.substr(0, end);
      rest = skip_any(rest.substr(std::min(end + 1, rest.size())));
      if (depth == 1 && rest.starts_with(':')) {
        rest = skip_any(rest.substr(1));
        return word;
      }
    }
    return std::nullopt;
  }
};

class EventWalk {
 public:
  using Visit = std::function<void(int, const JsonRecord&)>;

  EventWalk(std::string_view text, const Visit& visit)
      : rest_(skip_any(text)), counted_to_(text.data()), visit_(visit) {}

  TraceFault walk() {
    for (; !rest_.empty(); ++trace_) {
      if (!starts_with_trace(rest_)) {
        return {line(), "what follows the end of the trace is no trace, and cannot be read"};
      }
      if (!(rest_.starts_with('[') ? walk_list() : walk_object())) {
        return {line(), rest_.empty() ? "the trace is cut short, so operators may be missing"
                                      : "expected a list of events, so operators may be missing"};
      }
      rest_ = skip_any(rest_);
    }
    return {};
  }

 private:
  // Both return whether they came to the closing bracket.
  bool walk_object() {
    ObjectKeys keys{rest_.substr(1)};
    while (const std::optional<std::string_view> key = keys.next()) {
      if (*key != events_key) continue;
      rest_ = keys.rest;
      if (!rest_.starts_with('[') || !walk_list()) return false;
      keys.rest = rest_;
    }
    rest_ = keys.rest;
    return keys.closed();
  }

  bool walk_list() {
    const std::int64_t lines_before = line() - 1;
    JsonRecords records(rest_);
    rest_ = skip_any(rest_.substr(1));
    while (!rest_.starts_with(']')) {
      std::optional<JsonRecord> event = records.next();
      if (!event || !records.in_array()) return false;
      event->line += lines_before;
      visit_(trace_, *event);
      rest_.remove_prefix(event->text.data() + event->text.size() - rest_.data());
      rest_ = skip_any(rest_, " \t\n,");
    }
    rest_.remove_prefix(1);
    return true;
  }

  // Of the start of `rest_`.
  std::int64_t line() {
    line_ += std::count(counted_to_, rest_.data(), '\n');
    counted_to_ = rest_.data();
    return line_;
  }

  std::string_view rest_;
  const char* counted_to_;
  std::int64_t line_ = 1;
  int trace_ = 0;
  const Visit& visit_;
};

}  // namespace

bool starts_with_trace(std::string_view text) {
  text = skip_any(text);
  const bool bare = text.starts_with('[');
  if (bare) text = skip_any(text.substr(1));
  if (!text.starts_with('{')) return false;
  bool marked = false;
  ObjectKeys keys{text.substr(1)};
  while (const std::optional<std::string_view> key = keys.next()) {
    // A case may carry any other key as an annotation.
    const std::string lower = to_lower(*key);
    if (lower == "view" || lower == "shape" || lower == "op") return false;
    marked |= *key == (bare ? "ph" : events_key);
  }
  return marked;
}

TraceFault for_each_trace_event(
    std::string_view text, const std::function<void(int trace, const JsonRecord& event)>& visit) {
  return EventWalk(text, visit).walk();
}

}  // namespace npusim
