#include "testbench/workload/expression/call_arguments.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace npusim {
namespace {

// In the order of CallArgument's kinds.
constexpr auto argument_kinds =
    std::to_array<std::string_view>({"None", "True or False", "one number", "a list of numbers",
                                     "a type", "a memory format", "a text", "a tensor"});
static_assert(argument_kinds.size() == std::variant_size_v<decltype(CallArgument::value)>);

}  // namespace

std::vector<CallArgument>::const_iterator CallArguments::find(std::string_view name) const {
  return std::ranges::find_if(left_, [&](const CallArgument& argument) {
    return argument.keyword.empty() || argument.keyword == name ||
           (name == "dim" && argument.keyword == "axis");
  });
}

bool CallArguments::has_keyword(std::string_view name) const {
  return std::ranges::count(left_, name, &CallArgument::keyword) > 0;
}

std::string_view CallArguments::spelling(std::initializer_list<std::string_view> names) const {
  const auto* given = std::ranges::find_if(names, [&](auto name) { return has_keyword(name); });
  return given == names.end() ? *names.begin() : *given;
}

std::optional<CallArgument> CallArguments::take(std::string_view name,
                                                const decltype(CallArgument::value)& like,
                                                Absent absent) {
  const auto found = find(name);
  if (found == left_.end() && absent == Absent::refused) fail("{} is missing", name);
  if (found == left_.end()) return std::nullopt;
  CallArgument argument = *found;
  left_.erase(found);
  if (argument.value.index() == like.index()) return argument;
  if (absent == Absent::allowed && std::holds_alternative<CallArgument::None>(argument.value)) {
    return std::nullopt;
  }
  fail("{} must be {}, not {}", name, argument_kinds.at(like.index()),
       argument_kinds.at(argument.value.index()));
}

Dims CallArguments::spread(std::string_view name) {
  if (!has_positional() || holds<Dims>(name)) return list(name);
  Dims values;
  while (has_positional()) values.push_back(integer(name));
  return values;
}

void CallArguments::refuse_axis() const {
  if (has_keyword("axis")) fail("it takes dim, not axis");
}

void CallArguments::finish() const {
  if (left_.empty()) return;
  const std::string& keyword = left_.front().keyword;
  if (keyword.empty()) fail("it has an argument too many");
  fail("the keyword {} is unknown, or given twice", excerpt(keyword));
}

}  // namespace npusim
