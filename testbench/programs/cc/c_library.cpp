#include "testbench/programs/cc/c_library.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "testbench/programs/cc/tokens.hpp"

namespace npusim::cc {
namespace {

std::string_view plain_name(std::string_view name) {
  constexpr std::string_view builtin = "__builtin_";
  return name.starts_with(builtin) ? name.substr(builtin.size()) : name;
}

}  // namespace

std::string hook_for(std::string_view name) {
  constexpr std::array hooked{"memcpy", "memmove", "memset", "memcmp"};
  name = plain_name(name);
  return std::ranges::count(hooked, name) > 0 ? fmt::format("npusim_{}", name) : "";
}

void refuse_unhooked_calls(std::string_view text, std::span<const std::string_view> tokens) {
  // With va_start, a caller passes its structs straight from where they lie.
  std::set<std::string_view> unhooked{
      "atof",    "atoi",    "atol",    "bcmp",     "bcopy",   "bsearch", "bzero",  "frexp",
      "frexpf",  "memchr",  "mempcpy", "modf",     "modff",   "qsort",   "sincos", "sincosf",
      "sprintf", "sscanf",  "strcat",  "snprintf", "strchr",  "strcmp",  "strcpy", "strlen",
      "strncat", "strncmp", "strncpy", "strnlen",  "strrchr", "strstr",  "strtol", "va_start"};
  std::vector<std::string_view> called;
  bool is_on_device = false;
  int depth = 0;  // in braces and parentheses
  for (std::size_t at = 1; at + 2 < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    const std::string_view next = tokens[at + 1];
    is_on_device = is_on_device || token == "__aicore__" || token == "__global__";
    if (!is_on_device) continue;
    depth += token == "{" || token == "(" ? 1 : token == "}" || token == ")" ? -1 : 0;
    // A constructor's initialisers may have braces too.
    if (depth < 0 ||
        (depth == 0 && (token == ";" || (token == "}" && next != "," && next != "{")))) {
      is_on_device = false;
      depth = 0;
    } else if (token == "new" && tokens[at - 1] != "operator") {
      // A function's result would go straight into place.
      fail("{}: npusim lacks `new` in a kernel; assign the value", place_of(text, token));
    } else if ((next == "(" && depth == 0) || (next == "=" && tokens[at + 2] == "[")) {
      unhooked.erase(token);  // the kernel has its own function, or lambda
    } else if (next == "(") {
      called.push_back(token);
    }
  }
  for (const std::string_view name : called) {
    if (!unhooked.contains(plain_name(name))) continue;
    fail("{}: a kernel cannot call {}, which is in the host's C library", place_of(text, name),
         plain_name(name));
  }
}

}  // namespace npusim::cc
