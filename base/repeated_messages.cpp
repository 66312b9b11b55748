#include "base/repeated_messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace npusim {
namespace {

constexpr std::int64_t shown_of_a_kind = 5;
constexpr std::size_t most_kinds = 20;

}  // namespace

std::string message_kind(std::string_view message) {
  // A line that is no JSON is quoted without marks, to the message's end.
  message = message.substr(0, message.find("found: "));
  std::string words;
  while (!(message = trim(message)).empty()) {
    const bool quoted = message.find_first_of("'`\"") == 0;
    const std::size_t end = message.find(' ', quoted ? message.find(message.front(), 1) : 0);
    std::string_view word = message.substr(0, end);
    message.remove_prefix(word.size());
    word = word.substr(0, word.find_last_not_of(",:;") + 1);
    const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; };
    if (std::ranges::all_of(word, is_letter)) words += word;
  }
  return words;
}

bool RepeatedMessages::admit(std::string_view message) {
  const std::string words = message_kind(message);
  if (kinds_.size() < most_kinds && places_.try_emplace(words, kinds_.size()).second) {
    kinds_.emplace_back();
  }
  const bool listed = places_.contains(words);
  Kind& kind = listed ? kinds_[places_.at(words)] : others_;
  kind.last = message;
  return ++kind.seen <= shown_of_a_kind && listed;
}

std::vector<std::string> RepeatedMessages::counts(std::string_view noun) const {
  std::vector<std::string> lines;
  const auto add = [&](std::int64_t count, std::string_view which, const std::string& last) {
    if (count <= 0) return;
    lines.push_back(fmt::format("{} {}; the last: {}", counted(count, fmt::format("more {}", noun)),
                                which, last));
  };
  for (const Kind& kind : kinds_) add(kind.seen - shown_of_a_kind, "of one kind", kind.last);
  add(others_.seen, "of other kinds", others_.last);
  return lines;
}

}  // namespace npusim
