// The reference for TransData: one row of the result at a time, from the formats' definitions.
#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "base/units.hpp"
#include "testbench/reference/stock_definitions.hpp"

namespace npusim::reference {
namespace {

constexpr std::int64_t fractal = 16;

// A row's first `valid` elements are gathered from `base`; the rest is zero padding.
struct Row {
  std::int64_t base = 0;
  std::int64_t valid = 0;
};

class Rows final : public Elements {
 public:
  using RowAt = std::function<Row(std::int64_t)>;

  Rows(ArrayPtr source, Dims offsets, RowAt row_at)
      : Elements(source->dtype()),
        source_(std::move(source)),
        pattern_(std::move(offsets)),
        row_at_(std::move(row_at)) {}

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    const std::int64_t width = std::ssize(pattern_.offsets);
    std::memset(out, 0, count * item_bytes());
    for (const std::int64_t end = first + count; first < end;) {
      const Row row = row_at_(first / width);
      const std::int64_t column = first % width;
      const std::int64_t piece = std::min(end - first, width - column);
      const std::int64_t valid = std::min(piece, row.valid - column);
      if (valid > 0) source_->gather(row.base, pattern_, column, valid, out);
      first += piece;
      out += piece * item_bytes();
    }
  }

 private:
  ArrayPtr source_;
  Pattern pattern_;
  RowAt row_at_;
};

// Every plain tensor here is [batch, n, c, p], with c cut into c1 blocks of c0:
//   NC1HWC0     [N, C, H, W] is [1, N, C, HW],  stored as [n, c1, p, c0]
//   FRACTAL_Z   [N, C, H, W] is [1, N, C, HW],  stored as [c1, p, n padded to 16, c0]
//   FRACTAL_NZ  [..., M, N]  is [batch, M, N, 1], stored as [batch, c1, n padded to 16, c0]
struct Blocking {
  Blocking(const Dims& plain, Format format, std::int64_t block) : c0(block) {
    const bool matrix = format == Format::fractal_nz;
    const std::size_t first = matrix ? plain.size() - 2 : 0;
    n = plain[first];
    c = plain[first + 1];
    p = matrix ? 1 : plain[2] * plain[3];
    c1 = ceil_div(c, c0);
    n_outermost = format == Format::nc1hwc0;
    padded_n = n_outermost ? n : round_up(n, fractal);
  }

  std::int64_t stored_at(std::int64_t batch, std::int64_t at_n, std::int64_t at_c,
                         std::int64_t at_p) const {
    const std::int64_t row = n_outermost ? (at_n * c1 + at_c / c0) * p + at_p
                                         : ((batch * c1 + at_c / c0) * p + at_p) * padded_n + at_n;
    return row * c0 + at_c % c0;
  }

  // The plain elements in one stored row of c0.
  Row plain_row(std::int64_t row) const {
    const auto take = [&row](std::int64_t extent) {
      return std::exchange(row, row / extent) % extent;
    };
    std::int64_t at_n = n_outermost ? 0 : take(padded_n);
    const std::int64_t at_p = take(p);
    const std::int64_t at_c = take(c1) * c0;
    if (n_outermost) at_n = take(n);
    if (at_n >= n) return {};
    return {((row * n + at_n) * c + at_c) * p + at_p, std::min(c0, c - at_c)};
  }

  std::int64_t c0, c1, n, padded_n, c, p;
  bool n_outermost;
};

ElementsPtr packed(const Blocking& blocking, const ArrayPtr& source) {
  Dims offsets(blocking.c0);
  for (std::int64_t i = 0; i < blocking.c0; ++i) offsets[i] = i * blocking.p;
  return std::make_shared<Rows>(source, std::move(offsets),
                                [blocking](std::int64_t row) { return blocking.plain_row(row); });
}

// A row of the result is `width` elements along its last axis: p, or c where p is 1.
ElementsPtr unpacked(const Blocking& blocking, const ArrayPtr& source) {
  const bool along_c = blocking.p == 1;
  const std::int64_t width = along_c ? blocking.c : blocking.p;
  Dims offsets(width);
  for (std::int64_t i = 0; i < width; ++i) {
    offsets[i] = along_c ? blocking.stored_at(0, 0, i, 0) : blocking.stored_at(0, 0, 0, i);
  }
  return std::make_shared<Rows>(source, std::move(offsets), [=](std::int64_t row) {
    const std::int64_t at_c = along_c ? 0 : row % blocking.c;
    if (!along_c) row /= blocking.c;
    return Row{blocking.stored_at(row / blocking.n, row % blocking.n, at_c, 0), width};
  });
}

}  // namespace

Definition trans_data(const op::TransData& op) {
  const auto values = [op](const ArrayPtr& source) -> ElementsPtr {
    if (element_count(op.output) == 0) return source;
    if (is_private(op.to_format)) return packed({op.input, op.to_format, op.output.back()}, source);
    return unpacked({op.output, op.format, op.input.back()}, source);
  };
  return {{op.input}, op.output, values};
}

}  // namespace npusim::reference
