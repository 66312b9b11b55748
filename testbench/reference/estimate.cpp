#include "testbench/reference/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "testbench/reference/definition.hpp"

namespace npusim::reference {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr double least_float = std::numeric_limits<float>::denorm_min();
constexpr double float_overflow = 0x1.ffffffp127;  // the least that rounds to infinity

// A kernel's formula may take other steps than the reference's, and so round a little more.
constexpr double estimate_margin = 4;

// Times the margin, this covers the most roundings that a term meets in a vector kernel: 256 along
// a row, 15 at each of five levels of tiles, and those of halving the lanes, layers and blocks.
constexpr double longest_chain = 96;

bool is_surely_nan(const Estimate& x) { return std::isnan(x.value) && x.error == 0; }
bool may_be_zero(const Estimate& x) { return x.error > 0 && !(x.error < std::abs(x.value)); }

// A product or quotient that is not finite is sure if the signs of its operands are.
Estimate not_finite(double value, const Estimate& a, const Estimate& b) {
  const bool sure = is_surely_nan(a) || is_surely_nan(b) || (!may_be_zero(a) && !may_be_zero(b));
  return {value, sure ? 0 : unbounded};
}

}  // namespace

Estimate::Estimate(double number) : value(number), error(0) {
  if (!std::isfinite(number)) return;
  error =
      std::abs(number) < float_overflow ? std::abs(static_cast<float>(number) - number) : unbounded;
}

Estimate rounded(double value, double error) {
  if (!std::isfinite(value)) return {value, std::isinf(error) ? unbounded : 0};
  if (!(std::abs(value) + error < float_overflow)) return {value, unbounded};
  return {value, error + float_rounding * std::abs(value) + least_float};
}

Estimate operator+(const Estimate& a, const Estimate& b) {
  return rounded(a.value + b.value, a.error + b.error);
}

Estimate operator*(const Estimate& a, const Estimate& b) {
  const double product = a.value * b.value;
  if (!std::isfinite(product)) return not_finite(product, a, b);
  return rounded(product, std::abs(a.value) * b.error + (std::abs(b.value) + b.error) * a.error);
}

Estimate operator/(const Estimate& a, const Estimate& b) {
  const double quotient = a.value / b.value;
  if (!std::isfinite(quotient)) return not_finite(quotient, a, b);
  if (may_be_zero(b)) return {quotient, unbounded};
  return rounded(quotient,
                 (a.error + std::abs(quotient) * b.error) / (std::abs(b.value) - b.error));
}

Estimate greater_of(const Estimate& a, const Estimate& b) {
  return {std::isnan(b.value) ? b.value : std::max(a.value, b.value), std::max(a.error, b.error)};
}

Estimate through(double (*function)(double), const Estimate& x, double absolute) {
  const double value = function(x.value);
  if (std::isinf(x.error)) return {value, unbounded};
  if (!std::isfinite(value)) return {value, may_be_zero(x) ? unbounded : 0};
  double moved = 0;
  if (x.error > 0) {
    // Outside the domain this is NaN, which leaves the result unbounded.
    moved = std::abs(function(x.value + x.error) - function(x.value - x.error));
  }
  return rounded(value, moved + float_rounding * std::abs(value) + absolute);
}

Estimate exp(const Estimate& x) {
  return through([](double v) { return std::exp(v); }, x);
}
Estimate log(const Estimate& x) {
  return through([](double v) { return std::log(v); }, x);
}
Estimate sqrt(const Estimate& x) {
  return through([](double v) { return std::sqrt(v); }, x);
}

void EstimatedSum::add(const Estimate& term) {
  value_ += term.value;
  error_ += term.error;
  if (std::isfinite(term.value)) magnitudes_ += std::abs(term.value);
  ++terms_;
}

Estimate EstimatedSum::total() const {
  if (magnitudes_ + error_ >= float_overflow / 2) return {value_, unbounded};
  const double chain = std::min(16 + static_cast<double>(terms_) / 16, longest_chain);
  return rounded(value_, error_ + chain * float_rounding * magnitudes_);
}

double slack_of(const Estimate& estimate, DType result) {
  if (std::isinf(estimate.error)) return any_value;
  if (estimate.error == 0) return 0;
  const double size = std::abs(estimate.value);
  const double error = estimate_margin * estimate.error;
  const double step = std::ldexp(2.0, -precision_bits(result));
  const bool half = result == DType::float16;
  const double overflow = std::ldexp(2 - step / 2, half ? 15 : 127);
  if (std::abs(size - overflow) <= error) return any_value;
  return error + step * std::max(size + error, std::ldexp(1.0, half ? -14 : -126));
}

}  // namespace npusim::reference
