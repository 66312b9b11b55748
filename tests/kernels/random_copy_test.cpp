// Properties over random views, formats and chips. The device checks for races as they run.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "kernels/lib/strided/copy_plan.hpp"
#include "tests/kernels/kernel_rig.hpp"
#include "tests/support/draws.hpp"

namespace npusim::test {
namespace {

using draws::between;
using draws::one_of;

Chip random_small_chip() {
  const auto setting = [](const char* key, auto value) { return fmt::format("{}={}", key, value); };
  std::vector<std::string> settings{setting("vector.cores", one_of({1, 2, 3, 7})),
                                    "cube.cores=0",
                                    "l2.mib=1",
                                    setting("ub.kib", one_of({16, 17, 48, 192, 2048})),
                                    setting("l2.line_bytes", one_of({128, 512, 2048})),
                                    setting("dma.max_dims", one_of({2, 2, 3, 5}))};
  for (const std::string& line : settings) RC_LOG() << line << ' ';
  const std::string preset = one_of({"910b2", "910a", "310p3", "950pr"});
  RC_LOG() << preset << '\n';
  if (preset == "950pr") settings.emplace_back("ub.reserved_bytes=256");
  return chip_with(preset, settings);
}

DType random_element_type() {
  using enum DType;
  return one_of({uint8, float16, float32, int64, complex128});
}

Dims random_extents(std::int64_t rank, std::int64_t most_elements) {
  Dims shape;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const std::int64_t extent =
        one_of({between(1, 5), between(1, 70), 16 * between(1, 8), between(1, 3000)});
    shape.insert(shape.begin() + between(0, axis), std::min(extent, most_elements));
    most_elements /= std::min(extent, most_elements);
  }
  return shape;
}

// Axes nest in any order, with gaps, steps and reversals. Those of a source may also repeat
// elements or overlap.
View random_layout(const Dims& shape, bool is_source) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  for (std::int64_t k = 1; k < std::ssize(order); ++k) {
    if (between(0, is_source ? 1 : 5) == 0) std::swap(order[k], order[between(0, k)]);
  }
  const std::int64_t odds = is_source ? 5 : 11;
  View view{shape, Dims(shape.size()), between(0, 9)};
  std::int64_t stride = 1;
  for (const std::size_t axis : order) {
    if (is_source && between(0, odds) == 0) continue;
    if (between(0, odds) == 0) stride = one_of({2 * stride, stride + between(1, 40)});
    if (is_source && between(0, 2 * odds) == 0) stride = between(1, stride);
    view.strides[axis] = between(0, odds) == 0 ? -stride : stride;
    if (view.strides[axis] < 0) view.offset += (shape[axis] - 1) * stride;
    stride *= shape[axis];
  }
  return view;
}

std::string describe_view(const View& view) {
  return fmt::format("{} {} +{}", format_dims(view.shape), format_dims(view.strides), view.offset);
}

TEST(RandomCopies, EveryStrategyIsExactOnEveryChip) {
  EXPECT_TRUE(rc::check([] {
    KernelRig rig(random_small_chip());
    const DType dtype = random_element_type();
    const Dims shape =
        random_extents(between(1, 5), one_of({300, 3000, 30000}) / element_bytes(dtype));
    op::FusedCopy copy{random_layout(shape, true),
                       random_layout(shape, false),
                       {.blocks = between(0, 7), .tile_bytes = one_of({0, 0, 200, 4096})}};
    RC_LOG() << dtype_name(dtype) << describe_view(copy.src) << " to " << describe_view(copy.dst)
             << ", blocks " << copy.tuning.blocks << ", tile " << copy.tuning.tile_bytes << '\n';
    for (const kernels::Strategy strategy : kernels::all_strategies) {
      copy.tuning.variant = static_cast<std::int64_t>(strategy);
      const Tiling tiling = tile_op(copy, dtype, rig.host.device.chip());
      if (tiling.key != static_cast<std::uint64_t>(strategy)) continue;
      RC_LOG() << tiling.strategy << format_dims(tiling.tile_shape) << '\n';
      RC_ASSERT(rig.copy_error(copy, dtype, copy.src, copy.dst) == std::string());
    }
  }));
}

// Random destinations seldom have the narrow rows that call for patches.
TEST(RandomCopies, NarrowRowsKeepTheirGapsOnEveryChip) {
  int patched = 0;
  EXPECT_TRUE(rc::check([&] {
    KernelRig rig(random_small_chip());
    const DType dtype = random_element_type();
    Dims shape = random_extents(between(1, 3), one_of({300, 3000}) / element_bytes(dtype));
    shape.push_back(one_of({1, 1, 2, 3, 7}));
    View dst{shape, Dims(shape.size(), 1), between(0, 9)};
    for (std::size_t axis = shape.size() - 1; axis-- > 0;) {
      const std::int64_t gap = axis + 2 == shape.size() ? between(1, 9) : one_of({0, 0, 1, 5, 300});
      dst.strides[axis] = dst.strides[axis + 1] * shape[axis + 1] + gap;
    }
    op::FusedCopy copy{random_layout(shape, true),
                       dst,
                       {.blocks = between(0, 7), .tile_bytes = one_of({0, 0, 200, 4096})}};
    RC_LOG() << dtype_name(dtype) << describe_view(copy.src) << " to " << describe_view(dst)
             << ", blocks " << copy.tuning.blocks << ", tile " << copy.tuning.tile_bytes << '\n';
    for (const auto strategy : {kernels::Strategy::interleave, kernels::Strategy::patch}) {
      copy.tuning.variant = static_cast<std::int64_t>(strategy);
      RC_ASSERT(rig.copy_error(copy, dtype, copy.src, dst) == std::string());
      patched += rig.tiling.strategy == "patch" ? 1 : 0;
    }
  }));
  EXPECT_GT(patched, 20);
}

// The place of each element of a plain tensor in a private format, and that format's shape.
struct Blocked {
  Dims shape;
  Dims places;
};

Blocked blocked(const Dims& plain, Format format, std::int64_t c0) {
  const auto [n, c, h, w] = std::tuple(plain[0], plain[1], plain[2], plain[3]);
  Blocked result;
  if (format == Format::nc1hwc0) result.shape = {n, ceil_div(c, c0), h, w, c0};
  if (format == Format::fractal_z)
    result.shape = {ceil_div(c, c0) * h * w, ceil_div(n, 16), 16, c0};
  if (format == Format::fractal_nz) result.shape = {n, c, ceil_div(w, c0), ceil_div(h, 16), 16, c0};
  const Dims strides = dense_strides(result.shape);
  for (std::int64_t flat = 0; flat < n * c * h * w; ++flat) {
    const auto [i, j, y, x] =
        std::tuple(flat / (c * h * w), flat / (h * w) % c, flat / w % h, flat % w);
    Dims index{i, j, x / c0, y / 16, y % 16, x % c0};
    if (format == Format::nc1hwc0) index = {i, j / c0, y, x, j % c0};
    if (format == Format::fractal_z) index = {(j / c0 * h + y) * w + x, i / 16, i % 16, j % c0};
    result.places.push_back(
        std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0}));
  }
  return result;
}

// The same for an image of [n, c, d, h, w], whose plain tensor may have its channels last.
Blocked blocked_image(const Dims& image, bool channels_last, Format format, std::int64_t c0) {
  const auto [n, c, d, h, w] = std::tuple(image[0], image[1], image[2], image[3], image[4]);
  const std::int64_t c1 = ceil_div(c, c0);
  const bool filters = format == Format::fractal_z || format == Format::fractal_z_3d;
  Blocked result{filters ? Dims{d * c1 * h * w, ceil_div(n, 16), 16, c0}
                         : Dims{n, d, c1, h, w, c0}};
  if (format == Format::nc1hwc0) result.shape.erase(result.shape.begin() + 1);
  for (std::int64_t flat = 0; flat < element_count(image); ++flat) {
    const std::int64_t i = flat / (c * d * h * w);
    const std::int64_t j = channels_last ? flat % c : flat / (d * h * w) % c;
    const std::int64_t voxel = (channels_last ? flat / c : flat) % (d * h * w);
    const std::int64_t row = (voxel / (h * w) * c1 + j / c0) * h * w + voxel % (h * w);
    result.places.push_back((filters ? row * round_up(n, 16) + i : i * d * c1 * h * w + row) * c0 +
                            j % c0);
  }
  return result;
}

void assert_packs_and_unpacks(DType dtype, const Dims& plain, Format plain_format, Format format,
                              const Blocked& expected) {
  KernelRig rig(random_small_chip());
  const std::int64_t size = element_bytes(dtype);
  const auto& [stored, places] = expected;
  RC_PRE(byte_size(stored, dtype) < 256 * kib);
  RC_LOG() << dtype_name(dtype) << format_dims(plain) << format_name(format) << format_dims(stored)
           << '\n';

  const Bytes tensor = random_bytes(byte_size(plain, dtype), 1);
  Bytes zero_padded(byte_size(stored, dtype));
  Bytes junk_padded = random_bytes(std::ssize(zero_padded), 2);
  for (std::size_t flat = 0; flat < places.size(); ++flat) {
    std::memcpy(&zero_padded[places[flat] * size], &tensor[flat * size], size);
    std::memcpy(&junk_padded[places[flat] * size], &tensor[flat * size], size);
  }
  const Bytes packed = rig.run(op::TransData{plain, stored, plain_format, format}, dtype, tensor,
                               random_bytes(std::ssize(zero_padded), 3));
  RC_ASSERT(first_difference(packed, zero_padded) == std::string());
  const Bytes unpacked = rig.run(op::TransData{stored, plain, format, plain_format}, dtype,
                                 junk_padded, random_bytes(std::ssize(tensor), 4));
  RC_ASSERT(first_difference(unpacked, tensor) == std::string());
}

TEST(RandomCopies, TransDataPadsWithZerosAndComesBack) {
  EXPECT_TRUE(rc::check([] {
    const DType dtype = random_element_type();
    const Format format = one_of({Format::nc1hwc0, Format::fractal_z, Format::fractal_nz});
    const Dims plain = random_extents(4, one_of({100, 2000}) / element_bytes(dtype));
    assert_packs_and_unpacks(dtype, plain, Format::nchw, format,
                             blocked(plain, format, one_of({16, 16, 8, 32, 3, 200})));
  }));
}

TEST(RandomCopies, TransDataTakesChannelsLastAndOneToThreeSpatialAxes) {
  EXPECT_TRUE(rc::check([] {
    using enum Format;
    const DType dtype = random_element_type();
    const Format from = one_of({nhwc, ncl, ncdhw, ndhwc});
    const std::size_t rank = format_name(from).size();
    const Format format =
        rank == 5 ? one_of({ndc1hwc0, fractal_z_3d}) : one_of({nc1hwc0, fractal_z});
    const Dims plain = random_extents(rank, one_of({100, 4000}) / element_bytes(dtype));
    const bool channels_last = from == nhwc || from == ndhwc;
    Dims image = plain;
    if (channels_last) std::rotate(image.begin() + 1, image.end() - 1, image.end());
    image.insert(image.begin() + 2, 5 - rank, 1);
    assert_packs_and_unpacks(
        dtype, plain, from, format,
        blocked_image(image, channels_last, format, one_of({16, 16, 8, 32, 3, 200})));
  }));
}

TEST(RandomCopies, CastChangesOnlyItsOutput) {
  EXPECT_TRUE(rc::check([] {
    KernelRig rig(random_small_chip());
    const std::int64_t count = one_of({between(0, 40), between(0, 300), between(0, 20000)});
    const std::int64_t skew = between(0, 5);
    const bool widens = between(0, 1) == 0;
    // Small numbers differ between the two types only in their zero bytes.
    const Bytes narrow = random_bytes(skew + count + 40, 1);
    Bytes wide(narrow.size() * 8);
    for (std::size_t i = 0; i < narrow.size(); ++i) wide[i * 8] = narrow[i];
    const Bytes& converted = widens ? wide : narrow;
    const std::int64_t size = widens ? 8 : 1;
    const Bytes before = random_bytes(std::ssize(converted), 2);
    Bytes expected = before;
    std::copy_n(converted.begin() + skew * size, count * size, expected.begin() + skew * size);

    const Bytes after =
        rig.run(op::Cast{{count}, widens ? DType::int64 : DType::uint8},
                widens ? DType::uint8 : DType::int64, widens ? narrow : wide, before, skew);
    RC_ASSERT(first_difference(after, expected) == std::string());
  }));
}

}  // namespace
}  // namespace npusim::test
