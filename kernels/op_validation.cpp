// validate_op: what makes each operator's parameters sensible.
#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/units.hpp"
#include "kernels/op.hpp"
#include "kernels/op_views.hpp"

namespace npusim {
namespace {

// Leaves kernels room to round sizes up without overflow.
constexpr std::int64_t max_tensor_bytes = std::int64_t{1} << 60;
constexpr std::int64_t fractal_rows = 16;

void check_shape(const Dims& shape, std::string_view name, DType dtype) {
  if (shape.size() > max_rank) {
    fail("{} has {} axes, and the limit is {}", name, shape.size(), max_rank);
  }
  std::int64_t bytes = element_bytes(dtype);
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail("{} shape {} has a negative extent", name, format_dims(shape));
    if (extent > max_tensor_bytes / bytes) {
      fail("{} shape {} is too large for any memory", name, format_dims(shape));
    }
    bytes *= std::max<std::int64_t>(extent, 1);
  }
}

void check_length(const Dims& values, std::string_view name, std::size_t rank) {
  if (values.size() != rank) {
    fail("{} needs one entry for each of the {} axes, and has {}", name, rank, values.size());
  }
}

// A step of a plan counts from its base, so a view may reach below element 0.
void check_view(const View& view, std::string_view name, DType dtype) {
  check_shape(view.shape, name, dtype);
  check_length(view.strides, "strides", view.shape.size());
  if (element_count(view.shape) == 0) return;
  const auto [first, last] = reach(view);
  const std::int64_t limit = max_tensor_bytes / element_bytes(dtype);
  if (first < -limit || last > limit) {
    fail("offset {} and strides {} reach beyond any memory", view.offset,
         format_dims(view.strides));
  }
}

void check_perm(const Dims& perm, std::size_t rank) {
  check_length(perm, "perm", rank);
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::is_permutation(perm.begin(), perm.end(), axes.begin())) {
    fail("perm {} must name each axis from 0 to {} once", format_dims(perm), rank - 1);
  }
}

void check_copy(const View& src, const View& dst, DType dtype) {
  check_view(src, "src", dtype);
  check_view(dst, "dst", dtype);
  const std::int64_t count = element_count(dst.shape);
  if (src.shape != dst.shape && (count != 1 || element_count(src.shape) != 1)) {
    fail("src shape {} differs from dst shape {}", format_dims(src.shape), format_dims(dst.shape));
  }
  for (std::size_t axis = 0; count > 0 && axis < dst.shape.size(); ++axis) {
    if (dst.shape[axis] > 1 && dst.strides[axis] == 0) {
      fail("dst addresses one element twice: axis {} has stride 0", axis);
    }
  }
}

// The storage shape of a plain tensor in a private format.
Dims blocked_shape(const Dims& plain, std::string_view name, Format format, std::int64_t c0) {
  if (format == Format::fractal_nz) {
    if (plain.size() < 2) fail("{} {} needs two axes for FRACTAL_NZ", name, format_dims(plain));
    Dims shape(plain.begin(), plain.end() - 2);
    shape.insert(shape.end(), {ceil_div(plain.back(), c0),
                               ceil_div(plain[plain.size() - 2], fractal_rows), fractal_rows, c0});
    return shape;
  }
  if (plain.size() != 4) {
    fail("{} {} needs the four axes N, C, H and W for {}", name, format_dims(plain),
         format_name(format));
  }
  const std::int64_t c1 = ceil_div(plain[1], c0);
  if (format == Format::nc1hwc0) return {plain[0], c1, plain[2], plain[3], c0};
  return {c1 * plain[2] * plain[3], ceil_div(plain[0], fractal_rows), fractal_rows, c0};
}

void check(const op::Transpose& transpose, DType dtype) {
  check_shape(transpose.input, "input", dtype);
  check_perm(transpose.perm, transpose.input.size());
}

void check(const op::Slice& slice, DType dtype) {
  check_shape(slice.input, "input", dtype);
  check_length(slice.offsets, "offsets", slice.input.size());
  check_length(slice.size, "size", slice.input.size());
  check_shape(slice.size, "size", dtype);
  for (std::size_t axis = 0; axis < slice.input.size(); ++axis) {
    const std::int64_t offset = slice.offsets[axis];
    if (offset < 0) fail("offsets {} has a negative entry", format_dims(slice.offsets));
    if (slice.size[axis] > slice.input[axis] - offset) {
      fail("offsets {} and size {} pass the end of input {} on axis {}", format_dims(slice.offsets),
           format_dims(slice.size), format_dims(slice.input), axis);
    }
  }
}

void check(const op::StridedSlice& slice, DType dtype) {
  check_shape(slice.input, "input", dtype);
  check_length(slice.begin, "begin", slice.input.size());
  check_length(slice.end, "end", slice.input.size());
  check_length(slice.step, "step", slice.input.size());
  if (std::ranges::find(slice.step, 0) != slice.step.end()) {
    fail("step {} cannot hold a 0", format_dims(slice.step));
  }
}

void check(const op::BroadcastTo& broadcast, DType dtype) {
  const auto& [input, output] = broadcast;
  check_shape(input, "input", dtype);
  check_shape(output, "output", dtype);
  const auto grows = [](std::int64_t from, std::int64_t to) { return from == 1 || from == to; };
  if (input.size() > output.size() ||
      !std::equal(input.rbegin(), input.rend(), output.rbegin(), grows)) {
    fail("input {} does not broadcast to output {}", format_dims(input), format_dims(output));
  }
}

void check(const op::AsStrided& strided, DType dtype) {
  check_view(source_view(strided), "size", dtype);
}

void check(const op::ViewCopy& copy, DType dtype) { check_copy(copy.src, copy.dst, dtype); }
void check(const op::TensorMove& move, DType dtype) { check_shape(move.input, "input", dtype); }
void check(const op::DeviceCopy& copy, DType dtype) { check_shape(copy.input, "input", dtype); }

void check(const op::Cast& cast, DType dtype) {
  for (const auto& [type, name] : {std::pair{dtype, "dtype"}, {cast.to_dtype, "to_dtype"}}) {
    if (!is_castable(type)) {
      fail("Cast takes bool, integers and 16-, 32- and 64-bit floats, but {} is {}", name,
           dtype_name(type));
    }
    check_shape(cast.input, "input", type);
  }
}

void check(const op::TransData& trans, DType dtype) {
  using enum Format;
  check_shape(trans.input, "input", dtype);
  check_shape(trans.output, "output", dtype);
  const bool packs = is_private(trans.to_format);
  const Format plain = packs ? trans.format : trans.to_format;
  const Format blocked = packs ? trans.to_format : trans.format;
  if ((plain != nd && plain != nchw) ||
      (blocked != nc1hwc0 && blocked != fractal_z && blocked != fractal_nz)) {
    fail(
        "TransData converts between ND or NCHW and NC1HWC0, FRACTAL_Z or FRACTAL_NZ, but format is "
        "{} and to_format is {}",
        format_name(trans.format), format_name(trans.to_format));
  }
  const Dims& stored = packs ? trans.output : trans.input;
  const std::string_view stored_name = packs ? "output" : "input";
  if (stored.empty() || stored.back() == 0) {
    fail("{} {} must end with C0, which is at least 1", stored_name, format_dims(stored));
  }
  const Dims& origin = packs ? trans.input : trans.output;
  const Dims expected = blocked_shape(origin, packs ? "input" : "output", blocked, stored.back());
  if (stored != expected) {
    fail("{} is {}, but {} in {} has the shape {}", stored_name, format_dims(stored),
         format_dims(origin), format_name(blocked), format_dims(expected));
  }
}

void check(const op::FusedCopy& copy, DType dtype) {
  check_copy(copy.src, copy.dst, dtype);
  const auto& [blocks, tile_bytes, variant] = copy.tuning;
  if (blocks < 0 || tile_bytes < 0 || variant < 0) {
    fail("tuning cannot be negative, but has blocks {}, tile_bytes {} and variant {}", blocks,
         tile_bytes, variant);
  }
}

void check(const op::MatMul& product, DType dtype) {
  if (dtype != DType::float16) fail("MatMul takes float16, but dtype is {}", dtype_name(dtype));
  if (product.m < 1 || product.k < 1 || product.n < 1) {
    fail("m, k and n must be at least 1, but are {}, {} and {}", product.m, product.k, product.n);
  }
  check_shape({product.m, product.k}, "the [m, k]", dtype);
  check_shape({product.k, product.n}, "the [k, n]", dtype);
  check_shape({product.m, product.n}, "the [m, n]", dtype);
}

void check(const op::ReduceSum& sum, DType dtype) {
  using enum DType;
  check_shape(sum.input, "input", dtype);
  if (sum.input.empty()) fail("input needs an axis to sum over");
  if (dtype != float32 && dtype != float16 && dtype != bfloat16 && dtype != int32 &&
      dtype != int16 && dtype != int8) {
    fail("ReduceSum takes float32, float16, bfloat16, int32, int16 or int8, but dtype is {}",
         dtype_name(dtype));
  }
}

void check(const op::SliceTranspose& both, DType dtype) {
  check(op::Slice{both.input, both.offsets, both.size}, dtype);
  check_perm(both.perm, both.size.size());
}

}  // namespace

void validate_op(const Op& op, DType dtype) {
  if (element_bytes(dtype) == 0) {
    fail("{} cannot take dtype {}, which has no element size", op_name(op), dtype_name(dtype));
  }
  std::visit([dtype](const auto& chosen) { check(chosen, dtype); }, op);
}

}  // namespace npusim
