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

// Every plain tensor here is [n, c, d, p], or [n, d, p, c] with its channels last, where p is the
// plane. With c cut into c1 blocks of c0, it is stored as:
//   NC1HWC0, NDC1HWC0         [n, d, c1, p, c0]
//   FRACTAL_Z, FRACTAL_Z_3D   [d, c1, p, n padded to 16, c0]
//   FRACTAL_NZ of [..., M, N] [batch, c1, n padded to 16, c0], with n = M, c = N and d = p = 1
struct Blocking {
  Blocking(const Dims& plain, Format plain_format, Format format, std::int64_t block)
      : c0(block), n_outermost(format == Format::nc1hwc0 || format == Format::ndc1hwc0) {
    if (format == Format::fractal_nz) {
      n = plain[plain.size() - 2];
      c = plain.back();
    } else {
      channels_last = plain_format == Format::nhwc || plain_format == Format::ndhwc;
      n = plain.front();
      c = channels_last ? plain.back() : plain[1];
      if (plain.size() == 5) d = plain[channels_last ? 1 : 2];
      p = element_count(plain) / (n * c * d);
    }
    channels_last = channels_last || d * p == 1;
    c1 = ceil_div(c, c0);
    padded_n = n_outermost ? n : round_up(n, fractal);
  }

  // `image` counts n through all batches, and `place` p through all depths.
  std::int64_t stored_at(std::int64_t image, std::int64_t at_c, std::int64_t place) const {
    const std::int64_t outer = n_outermost ? image : image / n;
    const std::int64_t plane_row = ((outer * d + place / p) * c1 + at_c / c0) * p + place % p;
    return (n_outermost ? plane_row : plane_row * padded_n + image % n) * c0 + at_c % c0;
  }

  std::int64_t channel_stride() const { return channels_last ? 1 : d * p; }

  // The plain elements in one stored row of c0.
  Row plain_row(std::int64_t row) const {
    const auto take = [&row](std::int64_t extent) {
      return std::exchange(row, row / extent) % extent;
    };
    std::int64_t at_n = n_outermost ? 0 : take(padded_n);
    const std::int64_t at_p = take(p);
    const std::int64_t at_c = take(c1) * c0;
    const std::int64_t place = take(d) * p + at_p;
    if (n_outermost) at_n = take(n);
    if (at_n >= n) return {};
    return {
        (row * n + at_n) * c * d * p + at_c * channel_stride() + place * (channels_last ? c : 1),
        std::min(c0, c - at_c)};
  }

  std::int64_t c0;
  bool n_outermost;
  bool channels_last = false;
  std::int64_t c1 = 1, n = 1, padded_n = 1, c = 1, d = 1, p = 1;
};

ElementsPtr packed(const Blocking& blocking, const ArrayPtr& source) {
  Dims offsets(blocking.c0);
  for (std::int64_t i = 0; i < blocking.c0; ++i) offsets[i] = i * blocking.channel_stride();
  return std::make_shared<Rows>(source, std::move(offsets),
                                [blocking](std::int64_t row) { return blocking.plain_row(row); });
}

// A row of the result is all channels of one place, or all places of one channel.
ElementsPtr unpacked(const Blocking& blocking, const ArrayPtr& source) {
  const bool along_c = blocking.channels_last;
  const std::int64_t places = blocking.d * blocking.p;
  const std::int64_t width = along_c ? blocking.c : places;
  const std::int64_t rows_in_image = along_c ? places : blocking.c;
  Dims offsets(width);
  for (std::int64_t i = 0; i < width; ++i) {
    offsets[i] = along_c ? blocking.stored_at(0, i, 0) : blocking.stored_at(0, 0, i);
  }
  return std::make_shared<Rows>(source, std::move(offsets), [=](std::int64_t row) {
    const std::int64_t image = row / rows_in_image;
    const std::int64_t at = row % rows_in_image;
    return Row{along_c ? blocking.stored_at(image, 0, at) : blocking.stored_at(image, at, 0),
               width};
  });
}

}  // namespace

Definition trans_data(const op::TransData& op) {
  const auto values = [op](const ArrayPtr& source) -> ElementsPtr {
    if (element_count(op.output) == 0) return source;
    if (is_private(op.to_format)) {
      return packed({op.input, op.format, op.to_format, op.output.back()}, source);
    }
    return unpacked({op.output, op.to_format, op.format, op.input.back()}, source);
  };
  return {{op.input}, op.output, values};
}

}  // namespace npusim::reference
