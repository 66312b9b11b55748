#include "testbench/workload/expression/expression_text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.hpp"

namespace npusim {
namespace {

bool continues_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

std::int64_t negated(std::int64_t value) { return checked_multiply(value, -1, "the number"); }

// Rounds down, as Python does.
std::int64_t floor_quotient(std::int64_t dividend, std::int64_t divisor) {
  if (divisor == 0) fail("it divides by 0");
  if (divisor == -1) return negated(dividend);
  return dividend / divisor - (dividend % divisor != 0 && (dividend < 0) != (divisor < 0) ? 1 : 0);
}

}  // namespace

void ExpressionText::skip_blanks() {
  do {
    if (rest_.starts_with('#')) skip(std::min(rest_.find('\n'), rest_.size()));
    skip(std::min(rest_.find_first_not_of(" \t\r\n\\"), rest_.size()));
  } while (rest_.starts_with('#'));
}

bool ExpressionText::at_end() {
  skip_blanks();
  return rest_.empty();
}

bool ExpressionText::sees(std::string_view token) { return !at_end() && rest_.starts_with(token); }

bool ExpressionText::accept(std::string_view token) {
  if (!sees(token)) return false;
  skip(token.size());
  return true;
}

void ExpressionText::expect(std::string_view token) {
  if (!accept(token)) fail("expected '{}'", token);
}

bool ExpressionText::accept_word(std::string_view wanted) {
  return ExpressionText(*this).dotted_word() == wanted && accept(wanted);
}

std::string_view ExpressionText::word() {
  if (at_end() || std::isdigit(static_cast<unsigned char>(rest_.front())) != 0) return {};
  const std::string_view found(rest_.begin(), std::ranges::find_if_not(rest_, continues_word));
  skip(found.size());
  return found;
}

std::string_view ExpressionText::dotted_word() {
  skip_blanks();
  const std::string_view start = rest_;
  if (word().empty()) return {};
  while (rest_.size() > 1 && rest_[0] == '.' && continues_word(rest_[1])) {
    skip(1);
    word();
  }
  return start.substr(0, start.size() - rest_.size());
}

std::optional<std::string_view> ExpressionText::quoted_text() {
  if (!sees("\"") && !sees("'")) return std::nullopt;
  const std::size_t end = rest_.find(rest_.front(), 1);
  if (end == std::string_view::npos) fail("the quote is never closed");
  const std::string_view text = rest_.substr(1, end - 1);
  skip(end + 1);
  return text;
}

bool ExpressionText::sees_tuple() {
  ExpressionText ahead = *this;
  if (!ahead.accept("(")) return false;
  if (ahead.sees(")")) return true;
  int open = 1;
  for (const char c : ahead.rest_) {
    if (c == '(') ++open;
    if (c == ')' && --open == 0) break;
    if (c == ',' && open == 1) return true;
  }
  return false;
}

void ExpressionText::for_each_item(std::string_view closer,
                                   const std::function<std::size_t()>& read) {
  while (!accept(closer)) {
    if (read() > max_list_length) {
      fail("the list is too long; the limit is {} items, and a shape's {} axes", max_list_length,
           max_rank);
    }
    if (accept(closer)) break;
    if (!accept(",")) fail("expected ',' or '{}'", closer);
  }
}

Dims ExpressionText::integers(std::string_view closer) {
  Dims numbers;
  for_each_item(closer, [&] {
    const Dims more = accept("*") ? integer_list() : Dims{integer()};
    numbers.insert(numbers.end(), more.begin(), more.end());
    return numbers.size();
  });
  return numbers;
}

bool ExpressionText::sees_list() {
  ExpressionText ahead = *this;
  if (ahead.accept_word("torch.Size") || ahead.accept_word("torch.tensor")) ahead.accept("(");
  return ahead.sees("[") || ahead.sees_tuple();
}

Dims ExpressionText::integer_list() {
  Dims joined;
  do {
    if (!sees_list()) fail("expected a list of numbers in its place, such as (2, 8)");
    const bool wrapped = !dotted_word().empty() && accept("(");
    const std::string_view closer = accept("(") || !accept("[") ? ")" : "]";
    const Dims part = nested([&] { return integers(closer); });
    joined.insert(joined.end(), part.begin(), part.end());
    if (wrapped) expect(")");
  } while (accept("+"));
  return joined;
}

std::int64_t ExpressionText::integer() {
  std::int64_t sum = product();
  while (sees("+") || sees("-")) {
    const bool subtracts = rest_.front() == '-';
    skip(1);
    const std::int64_t term = product();
    sum = checked_add(sum, subtracts ? negated(term) : term, "the sum");
  }
  return sum;
}

std::int64_t ExpressionText::product() {
  std::int64_t value = factor();
  while (true) {
    if (accept("//")) {
      value = floor_quotient(value, factor());
    } else if (accept("*")) {
      value = checked_multiply(value, factor(), "the product");
    } else if (sees("/")) {
      fail("'/' gives no whole number; write '//'");
    } else {
      return value;
    }
  }
}

std::int64_t ExpressionText::factor() {
  if (accept("-")) return negated(nested([&] { return factor(); }));
  if (accept("+")) return nested([&] { return factor(); });
  const std::int64_t base = plain_number();
  if (!accept("**")) return base;
  const std::int64_t exponent = nested([&] { return factor(); });
  if (exponent < 0 || exponent > 63) fail("the exponent is {}, and must be from 0 to 63", exponent);
  std::int64_t power = 1;
  for (std::int64_t i = 0; i < exponent; ++i) power = checked_multiply(power, base, "the power");
  return power;
}

std::int64_t ExpressionText::plain_number() {
  accept_word("torch.tensor");
  if (accept("(")) {
    const std::int64_t value = nested([&] { return integer(); });
    expect(")");
    return value;
  }
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
  if (error == std::errc::result_out_of_range) fail("the number does not fit in 64 bits");
  if (error == std::errc{}) {
    skip(end - rest_.data());
    return value;
  }
  const std::string_view name = ExpressionText(*this).dotted_word();
  if (name.empty() || name == "None" || name == "True" || name == "False") {
    fail("expected a whole number");
  }
  fail("'{}' has no value here; write the number in its place", excerpt(name));
}

}  // namespace npusim
