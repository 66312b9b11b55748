#include "testbench/programs/cc/diagnostics.hpp"

#include <fmt/ranges.h>

#include <regex>
#include <set>
#include <sstream>

namespace npusim::cc {
namespace {

constexpr std::size_t longest_message = 1000;

std::set<std::string> names_in(const std::string& messages, const char* pattern) {
  const std::regex expression(pattern);
  std::set<std::string> names;
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error: ") == std::string::npos) continue;
    line.resize(std::min(line.size(), longest_message));
    std::smatch found;
    if (!std::regex_search(line, found, expression)) continue;
    for (std::size_t group = 1; group < found.size(); ++group) {
      if (found[group].matched) names.insert(found[group]);
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> what_is_lacking(const std::string& messages) {
  std::vector<std::string> sentences;
  const auto say = [&](const char* pattern, fmt::format_string<std::string> sentence) {
    const std::set<std::string> names = names_in(messages, pattern);
    if (names.empty()) return;
    sentences.push_back(fmt::format(sentence, fmt::format("{}", fmt::join(names, ", "))) +
                        "; docs/writing-kernels.md lists what is supported");
  };
  say(R"('(\w+)' (?:is not a member of|in namespace) '(?:AscendC|ge|gert|ops|platform_ascendc)\b)"
      R"(|'(?:AscendC|ge|gert|ops)::(\w+)' has not been declared)"
      R"(|(?:AscendC|gert|ops|platform_ascendc)::.* has no member named '(\w+)')",
      "npusim lacks {}");
  say(R"('((?:[A-Z]|acl|__cube__|__BLOCK_LOCAL__)\w*)'(?: was not declared| does not name a| has not been declared))"
      R"(|implicit declaration of function '(acl\w+)')",
      "if {} is from Ascend C or AscendCL, npusim lacks it");
  say(R"(fatal error: (?!aclrtlaunch_)(\S+): No such file)",
      "if {} is one of the vendor's headers, npusim lacks it");
  say(R"(no matching function for call to '(?:AscendC::)?([A-Z]\w*)[<(].*AscendC::)",
      "if that is one of the vendor's forms of {}, npusim lacks it");
  for (const std::string& header : names_in(messages, R"(fatal error: (aclrtlaunch_\w+\.h): No)")) {
    sentences.push_back(header +
                        " is made from an extern \"C\" kernel in the same command; in steps, use "
                        "--launch-headers, and in CMake, ascendc_library");
  }
  return sentences;
}

}  // namespace npusim::cc
