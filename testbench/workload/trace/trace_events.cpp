#include "testbench/workload/trace/trace_events.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace npusim {
namespace {

constexpr std::string_view events_key = "traceEvents";
constexpr std::string_view blanks = " \t\n";

// Steps through an object's own keys. It only matches quotes and brackets, so that a flaw in a
// value that nobody reads costs nothing.
class ObjectKeys {
 public:
  // The text stands at the object's brace, and after `next` at the key's value.
  explicit ObjectKeys(TextWindow& text) : text_(text) { text_.advance(1); }

  bool closed() const { return depth_ == 0; }

  std::optional<std::string> next() {
    while (!text_.rest().empty() && !closed()) {
      const char c = text_.rest().front();
      text_.advance(1);
      if (c == '{' || c == '[') ++depth_;
      if (c == '}' || c == ']') --depth_;
      if (c != '"') continue;
      std::string word = rest_of_string();
      text_.skip_any(blanks);
      if (depth_ != 1 || !text_.rest().starts_with(':')) continue;
      text_.advance(1);
      text_.skip_any(blanks);
      return word;
    }
    return std::nullopt;
  }

 private:
  // Its start alone, which is enough for any key that is looked for.
  std::string rest_of_string() {
    std::string start(text_.rest().substr(0, 2 * events_key.size()));
    start.resize(std::min(start.find('"'), start.size()));
    while (!text_.rest().empty() && !text_.rest().starts_with('"')) {
      text_.advance(text_.rest().starts_with('\\') ? 2 : text_.rest().find_first_of("\"\\"));
    }
    text_.advance(1);
    return start;
  }

  TextWindow& text_;
  std::int64_t depth_ = 1;
};

class EventWalk {
 public:
  using Visit = std::function<void(int, const JsonRecord&)>;

  EventWalk(TextWindow& text, const Visit& visit) : text_(text), visit_(visit) {}

  TraceFault walk() {
    for (text_.skip_any(blanks); !text_.rest().empty(); text_.skip_any(blanks), ++trace_) {
      if (trace_ > 0 && !starts_with_trace(text_.rest())) {
        return {text_.line(), "what follows the end of the trace is no trace, and cannot be read"};
      }
      if (!(text_.rest().starts_with('[') ? walk_list() : walk_object())) {
        return {text_.line(), why_stopped() + ", so operators may be missing"};
      }
    }
    return {};
  }

 private:
  std::string why_stopped() const {
    if (in_endless_event_) {
      return fmt::format("an event's brackets do not match within the limit of {}",
                         format_bytes(static_cast<std::int64_t>(text_.bytes_ahead())));
    }
    return text_.rest().empty() ? "the trace is cut short" : "expected a list of events";
  }

  // Both return whether they came to the closing bracket.
  bool walk_object() {
    ObjectKeys keys(text_);
    while (const std::optional<std::string> key = keys.next()) {
      if (*key == events_key && (!text_.rest().starts_with('[') || !walk_list())) return false;
    }
    return keys.closed();
  }

  bool walk_list() {
    text_.advance(1);
    for (text_.skip_any(" \t\n,"); !text_.rest().starts_with(']'); text_.skip_any(" \t\n,")) {
      JsonRecords records = JsonRecords::inside_array(text_.rest());
      std::optional<JsonRecord> event = records.next();
      if (!event || !records.in_array()) return false;
      in_endless_event_ = event->takes_the_rest && !text_.shows_the_end();
      if (in_endless_event_) return false;
      event->line += text_.line() - 1;
      visit_(trace_, *event);
      text_.advance(event->text.data() + event->text.size() - text_.rest().data());
    }
    text_.advance(1);
    return true;
  }

  TextWindow& text_;
  const Visit& visit_;
  int trace_ = 0;
  bool in_endless_event_ = false;
};

}  // namespace

bool starts_with_trace(std::string_view text) {
  TextWindow start(text);
  start.skip_any(blanks);
  const bool bare = start.rest().starts_with('[');
  if (bare) start.advance(1);
  start.skip_any(blanks);
  if (!start.rest().starts_with('{')) return false;
  bool marked = false;
  ObjectKeys keys(start);
  while (const std::optional<std::string> key = keys.next()) {
    // A case may carry any other key as an annotation.
    const std::string lower = to_lower(*key);
    if (lower == "view" || lower == "shape" || lower == "op") return false;
    marked |= *key == (bare ? "ph" : events_key);
  }
  return marked;
}

TraceFault for_each_trace_event(
    TextWindow& text, const std::function<void(int trace, const JsonRecord& event)>& visit) {
  return EventWalk(text, visit).walk();
}

}  // namespace npusim
