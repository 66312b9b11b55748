// The reference for MatMul.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "testbench/reference/numbers.hpp"
#include "testbench/reference/stock_definitions.hpp"
#include "testbench/reference/vector_clones.hpp"

namespace npusim::reference {
namespace {

std::vector<float> floats(const ArrayPtr& source, std::int64_t first, std::int64_t count) {
  constexpr std::int64_t piece = 4096;
  const ElementsPtr as_floats = converted(source, DType::float32);
  std::vector<float> values(count);
  for (std::int64_t done = 0; done < count; done += piece) {
    as_floats->read(first + done, std::min(piece, count - done),
                    reinterpret_cast<std::byte*>(&values[done]));
  }
  return values;
}

NPUSIM_VECTOR_CLONES void add_multiple(float* __restrict sums, float factor, const float* row,
                                       std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) sums[i] += factor * row[i];
}

struct Matrices {
  std::int64_t m, k, n;
  bool bias_relu;
};

// Keeps the second matrix and the bias, and a band of rows of the result.
class Product final : public Elements {
 public:
  Product(const Matrices& op, ArrayPtr source)
      : Elements(source->dtype()), op_(op), source_(std::move(source)) {}

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    const std::int64_t band_elements = band_rows * op_.n;
    for (std::int64_t at = first; at < first + count; ++at, out += item_bytes()) {
      if (at / band_elements != band_) compute(at / band_elements);
      double sum = sums_[at % band_elements];
      if (op_.bias_relu) sum = std::max(sum + right_[op_.k * op_.n + at % op_.n], 0.0);
      from_double(sum, dtype(), out);
    }
  }

 private:
  static constexpr std::int64_t band_rows = 16;

  void compute(std::int64_t band) const {
    const auto [m, k, n, bias_relu] = op_;
    if (right_.empty()) right_ = floats(source_, m * k, (k + (bias_relu ? 1 : 0)) * n);
    const std::int64_t rows = std::min(band_rows, m - band * band_rows);
    const std::vector<float> left = floats(source_, band * band_rows * k, rows * k);
    sums_.assign(rows * n, 0);
    for (std::int64_t inner = 0; inner < k; ++inner) {
      for (std::int64_t row = 0; row < rows; ++row) {
        add_multiple(&sums_[row * n], left[row * k + inner], &right_[inner * n], n);
      }
    }
    band_ = band;
  }

  Matrices op_;
  ArrayPtr source_;
  mutable std::vector<float> right_;
  mutable std::vector<float> sums_;
  mutable std::int64_t band_ = -1;
};

double epsilon(DType dtype) { return std::ldexp(2.0, -precision_bits(dtype)); }

// k roundings in float32, then up to two in float16, the last perhaps to a subnormal number.
double mat_mul_slack(const Matrices& op, const Array& source, std::int64_t number) {
  const auto [m, k, n, bias_relu] = op;
  const std::int64_t row = number / n;
  const std::int64_t column = number % n;
  const double bias = bias_relu ? value_at(source, (m + n) * k + column) : 0;
  double sum = 0;
  double magnitudes = 0;
  for (std::int64_t inner = 0; inner < k; ++inner) {
    const double term =
        value_at(source, row * k + inner) * value_at(source, m * k + inner * n + column);
    sum += term;
    magnitudes += std::abs(term);
  }
  return static_cast<double>(k) * epsilon(DType::float32) * magnitudes +
         2 * epsilon(DType::float16) * (std::abs(sum) + std::abs(bias)) + std::ldexp(1.0, -24);
}

}  // namespace

Definition mat_mul(const op::Named& op) {
  const Matrices sides{op.input(0)[0], op.input(0)[1], op.input(1)[1], op.inputs.size() == 3};
  return {
      .inputs = op.inputs,
      .result = {sides.m, sides.n},
      .values = [=](const ArrayPtr& source) { return std::make_shared<Product>(sides, source); },
      .addends = sides.k,
      .slack = std::bind_front(mat_mul_slack, sides)};
}

}  // namespace npusim::reference
