// The reference for MatMul.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/vector_clones.hpp"
#include "testbench/reference/estimate.hpp"
#include "testbench/reference/numbers.hpp"
#include "testbench/reference/stock_definitions.hpp"

namespace npusim::reference {
namespace {

// The operands as views of the source: [batch..., m, k], [batch..., k, n], [batch..., m, n].
struct Matrices {
  explicit Matrices(const op::Named& op) : relu(op.name == "MatMulBiasRelu") {
    left = dense_view(op.input(0));
    right = dense_view(op.input(1), element_count(left.shape));
    const std::int64_t bias_offset = right.offset + element_count(right.shape);
    for (auto [view, key] : {std::pair{&left, "transpose_a"}, {&right, "transpose_b"}}) {
      if (op.attribute<std::int64_t>(key) == 0) continue;
      std::swap(view->shape.back(), view->shape.end()[-2]);
      std::swap(view->strides.back(), view->strides.end()[-2]);
    }
    m = left.shape.end()[-2];
    k = left.shape.back();
    n = right.shape.back();
    batch.assign(std::max(left.shape.size(), right.shape.size()) - 2, 1);
    for (const Dims& shape : {left.shape, right.shape}) {
      std::transform(shape.rbegin() + 2, shape.rend(), batch.rbegin(), batch.rbegin(),
                     [](std::int64_t own, std::int64_t so_far) { return own == 1 ? so_far : own; });
    }
    left = broadcast(left, batched(m, k));
    right = broadcast(right, batched(k, n));
    if (op.inputs.size() == 3)
      bias = broadcast(dense_view(op.input(2), bias_offset), batched(m, n));
  }

  Dims batched(std::int64_t rows, std::int64_t columns) const {
    Dims shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  }

  // Some rows of one matrix of the batch.
  View rows_of(const View& all, std::int64_t matrix, std::int64_t first, std::int64_t rows) const {
    View part{{rows, all.shape.back()}, {all.strides.end() - 2, all.strides.end()}, all.offset};
    part.offset += first * part.strides[0];
    for (std::size_t axis = batch.size(); axis-- > 0; matrix /= batch[axis]) {
      part.offset += matrix % batch[axis] * all.strides[axis];
    }
    return part;
  }

  bool relu;
  std::int64_t m = 0, k = 0, n = 0;
  Dims batch;
  View left, right;
  std::optional<View> bias;
};

// Reads the matrix along its shorter stride, and gives it in row-major order.
std::vector<float> matrix_floats(const Array& source, const View& matrix) {
  constexpr std::int64_t piece = 4096;
  const std::size_t along = matrix.strides[1] <= 1 ? 1 : 0;
  const Dims places{matrix.shape[1], 1};
  std::vector<float> values(element_count(matrix.shape));
  std::vector<std::byte> stored(piece * source.item_bytes());
  std::vector<float> wide(piece);
  for (std::int64_t line = 0; line < matrix.shape[1 - along]; ++line) {
    for (std::int64_t done = 0; done < matrix.shape[along]; done += piece) {
      const std::int64_t count = std::min(piece, matrix.shape[along] - done);
      const std::int64_t step = matrix.strides[along];  // 1, or 0 where it is broadcast
      const std::int64_t distinct = step == 0 ? 1 : count;
      source.read(matrix.offset + line * matrix.strides[1 - along] + done * step, distinct,
                  stored.data());
      cast_elements(source.dtype(), stored.data(), DType::float32,
                    reinterpret_cast<std::byte*>(wide.data()), distinct, FloatOverflow::infinite);
      for (std::int64_t i = 0; i < count; ++i) {
        values[line * places[1 - along] + (done + i) * places[along]] = wide[i * step];
      }
    }
  }
  return values;
}

NPUSIM_VECTOR_CLONES void add_multiple(float* __restrict sums, float factor, const float* row,
                                       std::int64_t count) {
  // At -O2, only a loop of a fixed length becomes vector code.
  constexpr std::int64_t block = 32;
  std::int64_t done = 0;
  for (; done + block <= count; done += block) {
#pragma GCC unroll 32
    for (std::int64_t i = 0; i < block; ++i) sums[done + i] += factor * row[done + i];
  }
  for (; done < count; ++done) sums[done] += factor * row[done];
}

// The float32 sums. Keeps one second matrix, and a band of rows of the result.
class Product final : public Elements {
 public:
  Product(Matrices op, ArrayPtr source)
      : Elements(DType::float32), op_(std::move(op)), source_(std::move(source)) {}

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    while (count > 0) {
      if (first < band_first_ || first >= band_first_ + std::ssize(sums_)) compute(first / op_.n);
      const std::int64_t held = std::min(count, band_first_ + std::ssize(sums_) - first);
      std::memcpy(out, &sums_[first - band_first_], held * sizeof(float));
      out += held * sizeof(float);
      first += held;
      count -= held;
    }
  }

 private:
  static constexpr std::int64_t band_rows = 32;
  static constexpr std::int64_t strip_columns = 256;  // of a band, which fit the host's first cache

  void compute(std::int64_t wanted_row) const {
    const std::int64_t k = op_.k;
    const std::int64_t n = op_.n;
    const std::int64_t matrix = wanted_row / op_.m;
    const std::int64_t first = wanted_row % op_.m / band_rows * band_rows;
    const std::int64_t rows = std::min(band_rows, op_.m - first);
    if (const View right = op_.rows_of(op_.right, matrix, 0, k); right != right_view_) {
      right_ = matrix_floats(*source_, right);
      right_view_ = right;
    }
    const std::vector<float> left =
        matrix_floats(*source_, op_.rows_of(op_.left, matrix, first, rows));
    sums_.assign(rows * n, 0);
    for (std::int64_t column = 0; column < n; column += strip_columns) {
      for (std::int64_t inner = 0; inner < k; ++inner) {
        for (std::int64_t row = 0; row < rows; ++row) {
          add_multiple(&sums_[row * n + column], left[row * k + inner], &right_[inner * n + column],
                       std::min(strip_columns, n - column));
        }
      }
    }
    if (op_.bias) {
      add_multiple(sums_.data(), 1,
                   matrix_floats(*source_, op_.rows_of(*op_.bias, matrix, first, rows)).data(),
                   rows * n);
    }
    if (op_.relu) {
      for (float& sum : sums_) sum = std::max(sum, 0.0F);
    }
    band_first_ = (matrix * op_.m + first) * n;
  }

  Matrices op_;
  ArrayPtr source_;
  mutable View right_view_;
  mutable std::vector<float> right_;
  mutable std::vector<float> sums_;
  mutable std::int64_t band_first_ = 0;
};

// How far two float32 sums of the same terms may lie apart. A bound for all data would grow as the
// square of their number, so this adds them up in order, as the cube does, and sees what is lost.
class RoundedSum {
 public:
  void add(double term) {
    exact_ += term;
    fused_ = static_cast<float>(fused_ + term);
    unfused_ += static_cast<float>(term);
    drift_ = std::max({drift_, std::abs(fused_ - exact_), std::abs(unfused_ - exact_)});
    squares_ += exact_ * exact_ + term * term;
  }
  double exact() const { return exact_; }
  // The second part is for other orders: seven deviations or more, if roundings are independent.
  double spread() const { return 2 * drift_ + 4 * float_rounding * std::sqrt(squares_); }

 private:
  double exact_ = 0, drift_ = 0, squares_ = 0;
  float fused_ = 0, unfused_ = 0;  // a host may or may not round each product
};

// That of the float32 sum, then a rounding to the result's type, perhaps to a subnormal number.
double mat_mul_slack(const Matrices& op, DType result, const Array& source, std::int64_t number) {
  const std::int64_t matrix = number / op.n / op.m;
  const std::int64_t row = number / op.n % op.m;
  const auto column_of = [&](View rows) {
    rows.offset += number % op.n * rows.strides[1];
    rows.shape[1] = 1;
    rows.strides[1] = 0;
    return matrix_floats(source, rows);
  };
  const std::vector<float> left = matrix_floats(source, op.rows_of(op.left, matrix, row, 1));
  const std::vector<float> right = column_of(op.rows_of(op.right, matrix, 0, op.k));
  RoundedSum sum;
  for (std::int64_t inner = 0; inner < op.k; ++inner) sum.add(double{left[inner]} * right[inner]);
  if (op.bias) sum.add(column_of(op.rows_of(*op.bias, matrix, row, 1))[0]);
  const int least_exponent = result == DType::float16 ? -24 : -126;
  return sum.spread() + std::ldexp(std::abs(sum.exact()), 1 - precision_bits(result)) +
         std::ldexp(1.0, least_exponent);
}

}  // namespace

Definition mat_mul(const op::Named& op) {
  const Matrices sides(op);
  const auto stated = op.result ? std::optional(op.result->dtype) : std::nullopt;
  return {
      .inputs = op.inputs,
      .result = sides.batched(sides.m, sides.n),
      .values = [=](const ArrayPtr& source) { return std::make_shared<Product>(sides, source); },
      .result_dtype = stated,
      .addends = sides.k,
      .slack =
          [=](const Array& source, std::int64_t number) {
            return mat_mul_slack(sides, stated.value_or(source.dtype()), source, number);
          }};
}

}  // namespace npusim::reference
