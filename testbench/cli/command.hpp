// A command of the program: its options as data, and the function that does its work.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

struct Option {
  std::string name;   // "--chip"; without dashes, such as "WORKLOAD", it is positional
  std::string value;  // what help calls its value, such as "NAME"; empty for a flag or positional
  std::string help;
  bool required = false;
  bool repeatable = false;
  // If not empty, the value must be joined by "=", and the option alone stands for this value.
  std::string implied;
};

// What the user typed, by Option::name. An option that the command lacks counts as not given.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> given;
  std::vector<std::string> worker_command;  // see BatchOptions

  bool has(std::string_view name) const { return given.contains(name); }
  std::string text(std::string_view name, std::string_view fallback = "") const;
  std::vector<std::string> list(std::string_view name) const;
  // These throw, naming the option, unless it holds such a number.
  std::optional<std::int64_t> integer(std::string_view name, std::int64_t least,
                                      std::int64_t most) const;
  std::optional<double> positive_number(std::string_view name) const;
};

struct Command {
  std::string name;
  std::string summary;  // one line
  std::vector<Option> options;
  std::string footer;  // ends its --help; the place for examples
  // Returns the exit status. What it throws is shown as bad input.
  std::function<int(const Arguments&)> run;
};

// The items of "a, b,c". An empty text is one empty item.
std::vector<std::string> split_list(std::string_view text);

// Throws, naming `what`, unless the text is a whole number in that range.
std::int64_t parse_integer(std::string_view text, std::string_view what, std::int64_t least,
                           std::int64_t most);

// A finite number that is not negative, with or without its unit, as in "2.5%"; else nothing.
std::optional<double> parse_quantity(std::string_view text, std::string_view unit);

}  // namespace npusim
