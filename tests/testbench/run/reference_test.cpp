// The reference against values worked out by hand, plain loops, and the chip's own conversions.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <set>

#include "base/convert.hpp"
#include "testbench/reference/checker.hpp"
#include "testbench/reference/definition.hpp"
#include "testbench/reference/footprint.hpp"
#include "testbench/reference/generated.hpp"
#include "testbench/reference/numbers.hpp"
#include "testbench/reference/problem.hpp"
#include "tests/host_rt/planners/random_requests.hpp"
#include "tests/support/bare_host.hpp"
#include "tests/support/named_ops.hpp"

namespace npusim::reference {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum DType;

template <class T>
std::vector<T> read_all(const Elements& elements, std::int64_t count, std::int64_t first = 0) {
  std::vector<T> values(count * elements.item_bytes() / sizeof(T));
  elements.read(first, count, reinterpret_cast<std::byte*>(values.data()));
  return values;
}

ArrayPtr array_of(DType dtype, const std::vector<double>& values) {
  std::vector<std::byte> bytes(values.size() * element_bytes(dtype));
  for (std::size_t i = 0; i < values.size(); ++i) {
    from_double(values[i], dtype, &bytes[i * element_bytes(dtype)]);
  }
  return stored(dtype, bytes);
}

// 1, 2, 3 and so on, so that a zero is padding.
ArrayPtr counting(std::int64_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1);
  return array_of(int32, values);
}

std::vector<int> op_on_counting(const Op& op) {
  const std::int64_t count = element_count(input_shapes(op).front());
  const ArrayPtr source = joined({{counting(count), count}});
  return read_all<int>(*definition_of(op).values(source), element_count(output_shape(op)));
}

std::uint64_t bits_of(double value, DType dtype) {
  std::uint64_t bits = 0;
  from_double(value, dtype, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

std::int64_t position_of(const View& view, std::int64_t index) {
  std::int64_t position = view.offset;
  for (std::size_t axis = view.shape.size(); axis-- > 0; index /= view.shape[axis]) {
    position += index % view.shape[axis] * view.strides[axis];
  }
  return position;
}

TEST(ReferenceNumbers, RoundToNearestEvenAndSaturate) {
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(bits_of(1.5, float16), 0x3e00);
  EXPECT_EQ(bits_of(2049, float16), 0x6800);
  EXPECT_EQ(bits_of(2051, float16), 0x6802);
  EXPECT_EQ(bits_of(1e9, float16), 0x7bff);
  EXPECT_EQ(bits_of(-infinity, float16), 0xfc00);
  EXPECT_EQ(bits_of(std::ldexp(1, -25), float16), 0);
  EXPECT_EQ(bits_of(std::ldexp(3, -25), float16), 2);
  EXPECT_EQ(bits_of(-std::nan(""), bfloat16), 0xffc0);
  // Through float32 this would round twice, and end on the even neighbour.
  EXPECT_EQ(bits_of(257 + std::ldexp(1, -30), bfloat16), 0x4381);
  EXPECT_EQ(bits_of(2.5, int8), 2);
  EXPECT_EQ(bits_of(-3.5, int8), 0xfc);
  EXPECT_EQ(bits_of(-1000, int8), 0x80);
  EXPECT_EQ(bits_of(-1, uint16), 0);
  EXPECT_EQ(bits_of(infinity, uint64), ~std::uint64_t{0});
  EXPECT_EQ(bits_of(std::nan(""), int32), 0);
  EXPECT_EQ(bits_of(1e-300, boolean), 1);
  EXPECT_EQ(bits_of(-0.0, boolean), 0);
}

TEST(ReferenceCast, AgreesWithTheChipForEveryPairOfTypes) {
  constexpr std::int64_t count = 1500;
  for (const DType from : all_dtypes()) {
    for (const DType to : all_dtypes()) {
      if (!is_castable(from) || !is_castable(to)) continue;
      const ArrayPtr source = random_numbers(from, Seed::source);
      for (const FloatOverflow overflow : {FloatOverflow::infinite, FloatOverflow::largest}) {
        CastMode mode = pytorch_cast;
        mode.overflows_to_infinity = overflow == FloatOverflow::infinite;
        std::vector<std::byte> by_chip(count * element_bytes(to));
        convert_elements(from, to, read_all<std::byte>(*source, count).data(), by_chip.data(),
                         count, mode);
        EXPECT_TRUE(read_all<std::byte>(*converted(source, to, overflow), count) == by_chip)
            << dtype_name(from) << " to " << dtype_name(to);
      }
    }
  }
}

TEST(GeneratedData, LooksRandomAndShowsAnOffsetCutTo32Bits) {
  const ArrayPtr data = random_bits(uint8, Seed::source);
  const auto head = read_all<std::uint8_t>(*data, 4096);
  EXPECT_EQ(std::set(head.begin(), head.end()).size(), 256);
  EXPECT_NE(head, read_all<std::uint8_t>(*data, 4096, std::int64_t{1} << 32));
  EXPECT_NE(head, read_all<std::uint8_t>(*random_bits(uint8, Seed::destination), 4096));

  const auto flags = read_all<std::uint8_t>(*random_bits(boolean, Seed::source), 4096);
  EXPECT_THAT(flags, ::testing::Each(::testing::Le(1)));
  EXPECT_NEAR(std::accumulate(flags.begin(), flags.end(), 0), 2048, 200);
}

TEST(GeneratedData, BytesCanBeReadFromInsideAnElement) {
  const ArrayPtr data = random_bits(complex128, Seed::source);
  const auto whole = read_all<std::byte>(*data, 4);
  std::vector<std::byte> part(41);
  data->read_bytes(5, part);
  EXPECT_EQ(part, std::vector(whole.begin() + 5, whole.begin() + 46));
}

TEST(GeneratedData, LongSumsOfAddendsStayExactInANarrowType) {
  constexpr std::int64_t terms = 50000;
  int sum = 0;
  int addends = 0;
  for (const std::int8_t value :
       read_all<std::int8_t>(*random_addends(int8, Seed::source, terms), terms)) {
    sum += value;
    addends += std::abs(value);
    ASSERT_LT(std::abs(sum), 127);
  }
  EXPECT_GT(addends, 100);
}

TEST(ReferenceView, EqualsAPlainLoopEvenAcross32Bits) {
  EXPECT_TRUE(rc::check([] {
    TensorLayout layout = random_requests::request(6000).src;
    if (random_requests::one_in(2)) {
      layout.view.offset += (std::int64_t{1} << 32) - layout.storage_elements / 2;
    }
    const ArrayPtr source = random_bits(layout.dtype, Seed::source);
    const std::int64_t count = element_count(layout.view.shape);
    const std::int64_t first = random_requests::between(0, count - 1);
    std::vector<std::byte> plain((count - first) * source->item_bytes());
    for (std::int64_t i = first; i < count; ++i) {
      source->read(position_of(layout.view, i), 1, &plain[(i - first) * source->item_bytes()]);
    }
    const bool same =
        read_all<std::byte>(*viewed(source, layout.view), count - first, first) == plain;
    RC_ASSERT(same);
  }));
}

TEST(ReferenceOps, LayoutOperators) {
  EXPECT_THAT(op_on_counting(op::Transpose{{2, 3}, {1, 0}}), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(op_on_counting(op::Slice{{3, 3}, {1, 1}, {2, 1}}), ElementsAre(5, 8));
  EXPECT_THAT(op_on_counting(op::StridedSlice{{7}, {1}, {99}, {2}}), ElementsAre(2, 4, 6));
  EXPECT_THAT(op_on_counting(op::StridedSlice{{7}, {-1}, {-99}, {-3}}), ElementsAre(7, 4, 1));
  EXPECT_THAT(op_on_counting(op::BroadcastTo{{2, 1}, {2, 2, 2}}),
              ElementsAre(1, 1, 2, 2, 1, 1, 2, 2));
  EXPECT_THAT(op_on_counting(op::AsStrided{{2, 2}, {-1, 2}, 1}), ElementsAre(2, 4, 1, 3));
  EXPECT_THAT(op_on_counting(named::slice_transpose({2, 3}, {0, 1}, {2, 2}, {1, 0})),
              ElementsAre(2, 5, 3, 6));
}

TEST(ReferenceOps, TransDataPadsWithZerosAndUndoesItself) {
  using enum Format;
  EXPECT_THAT(op_on_counting(op::TransData{{1, 3, 1, 2}, {1, 2, 1, 2, 2}, nchw, nc1hwc0}),
              ElementsAre(1, 3, 2, 4, 5, 0, 6, 0));
  const auto fractals = op_on_counting(op::TransData{{2, 3}, {2, 1, 16, 2}, nd, fractal_nz});
  EXPECT_THAT(std::vector(&fractals[0], &fractals[6]), ElementsAre(1, 2, 4, 5, 0, 0));
  EXPECT_THAT(std::vector(&fractals[32], &fractals[36]), ElementsAre(3, 0, 6, 0));
  EXPECT_THAT(op_on_counting(op::TransData{{1, 1, 2, 3}, {1, 2, 1, 2, 2}, nhwc, nc1hwc0}),
              ElementsAre(1, 2, 4, 5, 3, 0, 6, 0));
  EXPECT_THAT(op_on_counting(op::TransData{{1, 3, 2}, {1, 2, 2, 1, 2}, ncl, nc1hwc0}),
              ElementsAre(1, 3, 2, 4, 5, 0, 6, 0));
  EXPECT_THAT(op_on_counting(op::TransData{{1, 3, 2, 1, 2}, {1, 2, 2, 1, 2, 2}, ncdhw, ndc1hwc0}),
              ElementsAre(1, 5, 2, 6, 9, 0, 10, 0, 3, 7, 4, 8, 11, 0, 12, 0));
  // Two filters, of two depths and one channel: each depth has a fractal of its own.
  const auto deep =
      op_on_counting(op::TransData{{2, 2, 1, 1, 1}, {2, 1, 16, 2}, ndhwc, fractal_z_3d});
  EXPECT_THAT(std::vector(&deep[0], &deep[6]), ElementsAre(1, 0, 3, 0, 0, 0));
  EXPECT_THAT(std::vector(&deep[32], &deep[38]), ElementsAre(2, 0, 4, 0, 0, 0));

  for (const op::TransData& pack :
       {op::TransData{{17, 2, 3, 5}, {12, 2, 16, 4}, nhwc, fractal_z},
        op::TransData{{2, 3, 2, 1, 5}, {2, 3, 2, 2, 1, 4}, ndhwc, ndc1hwc0},
        op::TransData{{17, 5, 2, 1, 3}, {12, 2, 16, 4}, ncdhw, fractal_z_3d},
        op::TransData{{2, 5, 2, 3}, {2, 2, 2, 3, 4}, nchw, nc1hwc0},
        op::TransData{{17, 5, 2, 3}, {12, 2, 16, 4}, nchw, fractal_z},
        op::TransData{{3, 17, 5}, {3, 2, 2, 16, 4}, nd, fractal_nz}}) {
    const std::int64_t count = element_count(pack.input);
    const auto packed = read_all<std::byte>(*definition_of(pack).values(counting(count)),
                                            element_count(pack.output));
    const op::TransData unpack{pack.output, pack.input, pack.to_format, pack.format};
    EXPECT_EQ(read_all<int>(*definition_of(unpack).values(stored(int32, packed)), count),
              read_all<int>(*counting(count), count));
  }
}

TEST(ReferenceOps, SumsAndTheirTolerance) {
  EXPECT_THAT(op_on_counting(named::reduce_sum({3, 2})), ElementsAre(9, 12));

  const Op product = named::mat_mul(2, 2, 2, true);
  const ArrayPtr operands = array_of(float16, {1, 2, 3, 4, 5, 6, 7, 8, 1, -30});
  EXPECT_THAT(read_all<float>(*converted(definition_of(product).values(operands), float32), 4),
              ElementsAre(20, 0, 44, 20));

  const Tolerance for_users = tolerance_of(definition_of(product), operands, false);
  EXPECT_TRUE(for_users(2, 44, 44.03125));
  EXPECT_FALSE(for_users(2, 44, 44.25));
  EXPECT_FALSE(for_users(2, 44, std::nan("")));
  EXPECT_FALSE(tolerance_of(definition_of(product), operands, true)(2, 44, 44.03125));
  EXPECT_FALSE(tolerance_of(definition_of(op::TensorMove{{4}}), operands, false));
}

// A destination in device memory that already holds the right result.
class CheckedCopy {
 public:
  CheckedCopy(test::BareHost& host, const TensorLayout& dst) : memory_(host.device.memory()) {
    const std::int64_t bytes = dst.storage_elements * element_bytes(dst.dtype);
    const Fill before = [data = random_bits(dst.dtype, Seed::destination)](
                            std::int64_t offset, std::span<std::byte> out) {
      data->read_bytes(offset, out);
    };
    allocation = {.name = "the destination",
                  .address = host.allocate(bytes, before),
                  .elements = dst.storage_elements,
                  .bytes = (bytes + 63) / 32 * 32,
                  .before = before,
                  .dtype = dst.dtype};
    const ArrayPtr source = random_bits(dst.dtype, Seed::source);
    result_.footprint = Footprint(dst.view);
    result_.values = viewed(source, result_.footprint.in_same_order(dense_view(dst.view.shape)));
    for (std::int64_t i = 0; i < element_count(dst.view.shape); ++i) {
      memory_.write(address_of(position_of(dst.view, i)), read_all<std::byte>(*source, 1, i));
    }
  }

  DeviceAddress address_of(std::int64_t position) const {
    return allocation.address + position * element_bytes(allocation.dtype);
  }

  void flip(std::int64_t position) {
    std::byte first{};
    memory_.read(address_of(position), {&first, 1});
    first ^= std::byte{1};
    memory_.write(address_of(position), {&first, 1});
  }

  std::string check() const {
    return check_allocation(memory_, allocation, result_).value_or(Mismatch{}).message;
  }

  Allocation allocation;

 private:
  DeviceMemory memory_;
  Expectation result_;
};

TEST(Checker, FindsAnyOneChangedElementInOrAroundAView) {
  test::BareHost host(load_chip("910b2"));
  EXPECT_TRUE(rc::check([&] {
    const TensorLayout shaped = random_requests::request(1500).src;
    const TensorLayout dst = random_requests::window(shaped.view.shape, shaped.dtype);
    CheckedCopy copy(host, dst);
    RC_ASSERT(copy.check().empty());

    const std::int64_t position = random_requests::between(0, dst.storage_elements);
    bool inside = false;
    for (std::int64_t i = 0; i < element_count(dst.view.shape); ++i) {
      inside = inside || position_of(dst.view, i) == position;
    }
    copy.flip(position);
    RC_ASSERT(copy.check().starts_with(inside ? "1 wrong element" : "stray writes changed 1 "));
  }));
}

TEST(Checker, NamesCoordinatesInAFlippedViewWhoseAxesInterleave) {
  test::BareHost host(load_chip("910b2"));
  CheckedCopy copy(host, {int16, {{3, 2}, {-2, 3}, 4}, 9});
  EXPECT_EQ(copy.check(), "");
  copy.flip(3);
  copy.flip(7);
  copy.flip(1);
  EXPECT_THAT(copy.check(), AllOf(HasSubstr("2 wrong elements"), HasSubstr("at [2, 1], should be"),
                                  HasSubstr("at storage index 1,")));
}

TEST(Checker, FindsAMissingWriteInAHugeStorageAndKeepsScratchBytesBounded) {
  test::BareHost host(load_chip("910b2"));
  CheckedCopy copy(host, {float32, {{3}, {gib}, 5}, 3 * gib});
  copy.allocation.scratch_bytes = 8;
  copy.flip(3 * gib + 1);
  EXPECT_EQ(copy.check(), "");
  copy.flip(3 * gib + 2);
  EXPECT_THAT(copy.check(), HasSubstr("past the end"));

  host.device.memory().set_fill(copy.allocation.address, copy.allocation.before);
  EXPECT_THAT(copy.check(), HasSubstr("3 wrong elements in the result; the first, at [0]"));
}

}  // namespace
}  // namespace npusim::reference
