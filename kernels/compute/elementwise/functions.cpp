#include "kernels/compute/elementwise/functions.hpp"

#include <array>
#include <limits>
#include <numbers>
#include <span>

namespace npusim::kernels {
namespace {

using isa::Relation;

// 0.5 (1 + tanh(u)) is the sigmoid of 2 u, and 2 u is x (gelu_linear + gelu_cubic x^2).
constexpr double gelu_linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double gelu_cubic = 0.044715 * gelu_linear;

// The coefficients start with that of the highest power.
Vector polynomial(const Vector& x, std::span<const double> coefficients) {
  Vector sum = x * coefficients[0] + coefficients[1];
  for (const double coefficient : coefficients.subspan(2)) sum = std::move(sum) * x + coefficient;
  return sum;
}

// 0 for an even number, 1 for an odd one, and in between for the rest.
Vector oddness(const Vector& x) { return abs(nearest_whole(x * 0.5) * -2 + x); }

// sin(x + shift pi), from the distance to the nearest zero.
Vector shifted_sine(const Vector& x, double shift) {
  // Each part of pi is so short that its product with a moderate number is exact.
  constexpr double pi_first = 3.140625;
  constexpr double pi_second = 0x1.fb4p-11;
  constexpr std::array taylor{-1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1.0};
  Vector turns = nearest_whole(x * std::numbers::inv_pi + shift);
  Vector sign = oddness(turns) * -2 + 1;
  turns = std::move(turns) + -shift;
  Vector rest = x;
  for (const double part : {pi_first, pi_second, std::numbers::pi - pi_first - pi_second}) {
    rest = turns * -part + rest;
  }
  // The limits keep the sine of a huge number finite, and the last term makes that of infinity NaN.
  rest = max(min(std::move(rest), 2), -2);
  rest = x * 0 + rest;
  return polynomial(rest * rest, taylor) * rest * std::move(sign);
}

}  // namespace

Vector sigmoid(Vector x) { return reciprocal(exp(-std::move(x)) + 1); }

Vector tanh(Vector x) { return reciprocal(exp(std::move(x) * 2) + 1) * -2 + 1; }

// Formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7.
Vector erf(const Vector& x) {
  constexpr std::array fit{1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0.0};
  Vector tail = polynomial(reciprocal(abs(x) * 0.3275911 + 1), fit);
  tail = exp(-(x * x)) * tail + -1;
  const Bits negative = compare(Relation::less, x, 0);
  return select(negative, tail, -tail);
}

Vector sin(const Vector& x) { return shifted_sine(x, 0); }
Vector cos(const Vector& x) { return shifted_sine(x, 0.5); }

Vector softplus(const Vector& x) {
  const Vector excess = log(exp(-abs(x)) + 1);
  return max(x, 0) + excess;
}

// exp(b ln |a|), with the signs and the special cases of C's pow.
Vector pow(const Vector& base, const Vector& exponent) {
  Vector power = log(abs(base));
  const Bits unit = is_zero(power);
  power = replaced(unit, 0, power * exponent);
  power = exp(replaced(is_zero(exponent), 0, power));

  // Every float from 2^24 on is even.
  const Vector odd = oddness(min(abs(exponent), 0x1p24));
  // The reciprocal tells the two zeros apart.
  const Bits negative = compare(Relation::less, reciprocal(base) + base, 0);
  const Vector flipped = select(negative, -power, power);
  const Bits endless = compare(Relation::equal, base, -std::numeric_limits<double>::infinity());
  const Vector fractional = sqrt(replaced(endless, 0, min(base, 0))) + power;
  power = select(is_zero(odd), power, fractional);
  return select(compare(Relation::equal, odd, 1), flipped, power);
}

Vector gelu(const Vector& x) { return x / (exp((x * x * -gelu_cubic + -gelu_linear) * x) + 1); }

Vector gelu_slope(const Vector& x) {
  const Vector square = x * x;
  const Vector gate = sigmoid((square * gelu_cubic + gelu_linear) * x);
  const Vector rise = (-gate + 1) * gate;
  return (square * (3 * gelu_cubic) + gelu_linear) * x * rise + gate;
}

Vector swish(const Vector& x) { return x / (exp(-x) + 1); }

Vector swish_slope(const Vector& x) {
  const Vector gate = sigmoid(x);
  return ((-gate + 1) * x + 1) * gate;
}

}  // namespace npusim::kernels
