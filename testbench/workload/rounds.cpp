#include "testbench/workload/rounds.hpp"

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/parse_number.hpp"
#include "base/shape.hpp"

namespace npusim {
namespace {

// Of what stands between the braces.
std::optional<std::int64_t> formula_value(std::string_view formula, std::int64_t round) {
  if (formula == "i") return round;
  const std::size_t sign = formula.find_first_of("+-", 1);
  if (sign == std::string_view::npos || !formula.ends_with("*i")) return std::nullopt;
  formula.remove_suffix(2);
  const auto first = parse_number<std::int64_t>(formula.substr(0, sign));
  const auto step = parse_number<std::int64_t>(formula.substr(sign + 1));
  if (!first || !step) return std::nullopt;
  constexpr std::string_view what = "a number in braces";
  return checked_add(*first, checked_multiply(*step, formula[sign] == '-' ? -round : round, what),
                     what);
}

std::string text_in_round(std::string_view text, std::int64_t round) {
  std::string replaced;
  for (std::size_t close = 0; (close = text.find('}')) != std::string_view::npos;
       text.remove_prefix(close + 1)) {
    const std::size_t open = text.rfind('{', close);
    const auto value = open == std::string_view::npos
                           ? std::nullopt
                           : formula_value(text.substr(open + 1, close - open - 1), round);
    replaced += text.substr(0, value ? open : close + 1);
    if (value) replaced += std::to_string(*value);
  }
  return replaced.append(text);
}

}  // namespace

nlohmann::json in_round(const nlohmann::json& value, std::int64_t round) {
  if (value.is_string()) return text_in_round(value.get_ref<const std::string&>(), round);
  if (!value.is_structured()) return value;
  nlohmann::json copy(value.type());
  for (const auto& [key, part] : value.items()) {
    (value.is_array() ? copy.emplace_back() : copy[text_in_round(key, round)]) =
        in_round(part, round);
  }
  return copy;
}

}  // namespace npusim
