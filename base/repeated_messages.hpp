// Keeps messages of one kind from filling a terminal: the first few are shown, and the rest
// counted.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

// Equal for messages that differ only in their numbers, their files and what they quote.
std::string message_kind(std::string_view message);

class RepeatedMessages {
 public:
  // Whether to show this one.
  bool admit(std::string_view message);

  // A line for each kind of which some were held back, with the last of them. `noun` is "error".
  std::vector<std::string> counts(std::string_view noun) const;

 private:
  struct Kind {
    std::int64_t seen = 0;
    std::string last;
  };

  std::map<std::string, std::size_t> places_;
  std::vector<Kind> kinds_;
  Kind others_;  // of the kinds past the limit
};

}  // namespace npusim
