#include "testbench/cli/output_paths.hpp"

#include <filesystem>
#include <map>
#include <optional>

#include "base/error.hpp"

namespace npusim {
namespace {

// Empty for what any number of options may share.
std::optional<std::filesystem::path> file_behind(const std::string& path) {
  if (path.empty() || path == "-") return std::nullopt;
  std::error_code unreadable;
  auto file = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreadable);
  if (unreadable || file == "/dev/null") return std::nullopt;
  return file;
}

}  // namespace

bool is_standard_output(std::string_view path) { return path == "-" || path == "/dev/stdout"; }

void refuse_shared_paths(const Command& command, const Arguments& arguments) {
  std::map<std::filesystem::path, std::string_view> users;
  for (const Option& option : command.options) {
    if (option.name.starts_with('-')) continue;
    if (const auto file = file_behind(arguments.text(option.name)))
      users.emplace(*file, option.name);
  }
  std::string_view printer = arguments.has("--json") ? "--json" : "";
  for (const Option& option : command.options) {
    const bool output = option.value == "FILE" || option.value.starts_with("OUT");
    if (!output || !arguments.has(option.name)) continue;
    const std::string path = arguments.text(option.name);
    if (path.empty()) fail("{} needs the name of a file", option.name);
    if (is_standard_output(path)) {
      if (!printer.empty()) {
        fail("{} and {} would both write to standard output", printer, option.name);
      }
      printer = option.name;
    }
    if (const auto file = file_behind(path)) {
      const auto [user, added] = users.emplace(*file, option.name);
      if (!added) fail("{} and {} name the same file, {}", user->second, option.name, path);
    }
  }
}

}  // namespace npusim
