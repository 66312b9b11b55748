#include "testbench/workload/rounds.hpp"

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/parse_number.hpp"
#include "base/shape.hpp"

namespace npusim {
namespace {

constexpr std::string_view in_braces = "a number in braces";

// "3", "i", "3*i" or "i*3".
std::optional<std::int64_t> term_value(std::string_view term, std::int64_t round) {
  if (term == "i") return round;
  if (!term.starts_with("i*") && !term.ends_with("*i")) return parse_number<std::int64_t>(term);
  const auto factor =
      parse_number<std::int64_t>(term.substr(term.starts_with("i*") ? 2 : 0, term.size() - 2));
  if (!factor) return std::nullopt;
  return checked_multiply(*factor, round, in_braces);
}

// Of what stands between the braces, if that is a sum of terms with i among them.
std::optional<std::int64_t> formula_value(std::string formula, std::int64_t round) {
  std::erase(formula, ' ');
  if (formula.find('i') == std::string::npos) return std::nullopt;
  std::int64_t sum = 0;
  for (std::string_view rest = formula; !rest.empty();) {
    const std::int64_t sign = rest.front() == '-' ? -1 : 1;
    if (rest.front() == '-' || rest.front() == '+') rest.remove_prefix(1);
    const std::string_view term = rest.substr(0, rest.find_first_of("+-"));
    const auto value = term_value(term, round);
    if (!value) return std::nullopt;
    sum = checked_add(sum, sign * *value, in_braces);
    rest.remove_prefix(term.size());
  }
  return sum;
}

std::string text_in_round(std::string_view text, std::int64_t round) {
  std::string replaced;
  for (std::size_t close = 0; (close = text.find('}')) != std::string_view::npos;
       text.remove_prefix(close + 1)) {
    const std::size_t open = text.rfind('{', close);
    const auto value =
        open == std::string_view::npos
            ? std::nullopt
            : formula_value(std::string(text.substr(open + 1, close - open - 1)), round);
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
