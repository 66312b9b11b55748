// Steps through a JSON object's own keys. It only matches quotes and brackets, so that a flaw in a
// value that nobody reads costs nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "testbench/workload/text_window.hpp"

namespace npusim {

inline constexpr std::string_view json_blanks = " \t\n";

class ObjectKeys {
 public:
  // The text stands at the object's brace, and after `next` at the key's value.
  explicit ObjectKeys(TextWindow& text) : text_(text) { text_.advance(1); }

  bool closed() const { return depth_ == 0; }
  // A long key is cut short.
  std::optional<std::string> next();

 private:
  std::string rest_of_string();

  TextWindow& text_;
  std::int64_t depth_ = 1;
};

// What the object that starts a text, alone or in a list, tells of that text.
struct FirstObject {
  explicit FirstObject(std::string_view text);

  bool is_trace() const;

  bool in_list = false;
  bool is_case = false;  // it may then have any other key as a remark
  bool is_open = false;  // the text ends inside it
  std::set<std::string, std::less<>> keys;
};

}  // namespace npusim
