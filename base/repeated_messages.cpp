#include "base/repeated_messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace npusim {
namespace {

constexpr std::int64_t shown_of_a_kind = 5;
constexpr std::size_t most_kinds = 20;

// Its own words. A line that is no JSON is quoted without marks, to the message's end.
std::string kind_of(std::string_view message) {
  message = message.substr(0, message.find("found: "));
  std::string words;
  for (std::size_t at = 0; at < message.size(); ++at) {
    const char c = message[at];
    const bool starts_word = at == 0 || message[at - 1] == ' ';
    if (starts_word && (c == '\'' || c == '`' || c == '"')) {
      at = std::min(message.find(c, at + 1), message.size());
    } else if (std::isalpha(static_cast<unsigned char>(c)) != 0) {
      words += c;
    }
  }
  return words;
}

}  // namespace

bool RepeatedMessages::admit(std::string_view message) {
  const std::string words = kind_of(message);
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
