// A real number, with a bound on how far float32 arithmetic may stray from it. A formula that is
// written with these gives both the right value and its tolerance.
#pragma once

#include <cstdint>

#include "base/dtype.hpp"

namespace npusim::reference {

// The relative error of one rounding to float32.
inline constexpr double float_rounding = 0x1p-24;

struct Estimate {
  // A number that a kernel can hold only as a float32.
  Estimate(double number = 0);  // NOLINT(google-explicit-constructor)
  Estimate(double number, double bound) : value(number), error(bound) {}

  double value;
  double error;  // infinite once a step may have overflowed, or may have divided by zero
};

Estimate operator+(const Estimate& a, const Estimate& b);
Estimate operator*(const Estimate& a, const Estimate& b);
Estimate operator/(const Estimate& a, const Estimate& b);
inline Estimate operator-(const Estimate& x) { return {-x.value, x.error}; }
inline Estimate operator-(const Estimate& a, const Estimate& b) { return a + -b; }

// NaN if either is.
Estimate greater_of(const Estimate& a, const Estimate& b);
inline Estimate lesser_of(const Estimate& a, const Estimate& b) { return -greater_of(-a, -b); }

// A function that only rises or only falls, and that a kernel may miss by `absolute` besides a few
// roundings.
Estimate through(double (*function)(double), const Estimate& x, double absolute = 0);
Estimate exp(const Estimate& x);
Estimate log(const Estimate& x);
Estimate sqrt(const Estimate& x);

// The result of one step that may be off by `error` before it is rounded.
Estimate rounded(double value, double error);

// Of terms that are added as a tree, in which none passes through more than a few hundred sums.
class EstimatedSum {
 public:
  void add(const Estimate& term);
  Estimate total() const;
  Estimate mean() const { return total() * (1 / static_cast<double>(terms_)); }

 private:
  double value_ = 0, error_ = 0, magnitudes_ = 0;
  std::int64_t terms_ = 0;
};

// For Definition::slack, of a result of that type.
double slack_of(const Estimate& estimate, DType result);

}  // namespace npusim::reference
