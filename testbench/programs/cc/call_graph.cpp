#include "testbench/programs/cc/call_graph.hpp"

#include <set>
#include <string_view>

namespace npusim::cc {
namespace {

// `key` ends with the value's opening quote.
std::string_view value_of(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + key.size());
  return line.substr(0, line.find('"'));
}

// Ours, the compiler's, printf and those of math.h take no structs. An ellipse is a function that
// the file only declares, and its label's second line says where.
bool is_in_library(std::string_view node) {
  const std::string_view symbol = value_of(node, "title: \"");
  const std::string_view place = value_of(node, "\\n");
  return node.ends_with("ellipse }") &&
         (symbol.starts_with("_ZN6npusim") || symbol.starts_with("npusim_") ||
          place.starts_with("<built-in>") || symbol.starts_with("__cxa_") || symbol == "printf" ||
          place.find("/bits/mathcalls") != std::string_view::npos);
}

}  // namespace

std::optional<std::string> call_not_inlined(const std::vector<std::string>& graph) {
  std::set<std::string_view> on_device;
  std::set<std::string_view> in_library;
  for (const std::string_view line : graph) {
    if (value_of(line, "targetname: \"") == "__stack_chk_fail") {
      on_device.insert(value_of(line, "sourcename: \""));
    } else if (is_in_library(line)) {
      in_library.insert(value_of(line, "title: \""));
    }
  }
  for (const std::string_view line : graph) {
    if (on_device.contains(value_of(line, "sourcename: \"")) &&
        !in_library.contains(value_of(line, "targetname: \""))) {
      return std::string(value_of(line, "label: \""));
    }
  }
  return std::nullopt;
}

}  // namespace npusim::cc
