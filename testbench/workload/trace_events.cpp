#include "testbench/workload/trace_events.hpp"

#include <fmt/format.h>

#include "testbench/workload/object_keys.hpp"

namespace npusim {
namespace {

class EventWalk {
 public:
  using Visit = std::function<void(int, const JsonRecord&)>;

  EventWalk(TextWindow& text, const Visit& visit) : text_(text), visit_(visit) {}

  TraceFault walk() {
    for (text_.skip_any(json_blanks); !text_.rest().empty();
         text_.skip_any(json_blanks), ++trace_) {
      if (trace_ > 0 && !FirstObject(text_.rest()).is_trace()) {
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
      return fmt::format("an event does not end within the limit of {}",
                         format_bytes(static_cast<std::int64_t>(text_.most_bytes())));
    }
    return text_.rest().empty() ? "the trace is cut short" : "expected a list of events";
  }

  // Both return whether they came to the closing bracket.
  bool walk_object() {
    ObjectKeys keys(text_);
    while (const std::optional<std::string> key = keys.next()) {
      if (*key == "traceEvents" && (!text_.rest().starts_with('[') || !walk_list())) return false;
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
      if (in_endless_event_ && !text_.widen()) return false;
      if (in_endless_event_) continue;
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

TraceFault for_each_trace_event(
    TextWindow& text, const std::function<void(int trace, const JsonRecord& event)>& visit) {
  return EventWalk(text, visit).walk();
}

}  // namespace npusim
