// Element types, their conversion, and shapes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/shape.hpp"

namespace npusim {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using enum DType;

// The result, and whether it overflowed.
template <class To, class From>
std::pair<To, bool> converted(DType from, DType to, From value) {
  To result{};
  const bool overflow = convert_elements(from, to, reinterpret_cast<const std::byte*>(&value),
                                         reinterpret_cast<std::byte*>(&result), 1);
  return {result, overflow};
}

std::pair<int, bool> half_bits(double value) {
  return converted<std::uint16_t>(float64, float16, value);
}

TEST(Convert, EveryFiniteHalfSurvivesAndTiesGoToEven) {
  for (int bits = 0; bits < 0x7bff; ++bits) {
    const double low = float16_to_float(bits);
    const double middle = (low + float16_to_float(bits + 1)) / 2;
    ASSERT_EQ(half_bits(-low).first, bits | 0x8000);
    ASSERT_EQ(half_bits(middle).first, bits + bits % 2);
    ASSERT_EQ(half_bits(std::nextafter(middle, 1e9)).first, bits + 1);
  }
  EXPECT_EQ(float16_to_float(0x3c00), 1);
  EXPECT_EQ(float16_to_float(1), 0x1p-24F);
}

TEST(Convert, OverflowSaturates) {
  EXPECT_EQ(half_bits(65520), std::pair(0x7bff, true));
  EXPECT_EQ(half_bits(-std::numeric_limits<double>::infinity()), std::pair(0xfc00, false));
  EXPECT_EQ(half_bits(std::nan("")), std::pair(0x7e00, false));
  EXPECT_EQ(converted<float>(float64, float32, -1e300),
            std::pair(std::numeric_limits<float>::lowest(), true));
  EXPECT_EQ(converted<std::int32_t>(float32, int32, 0x1p31F), std::pair(INT32_MAX, true));
  EXPECT_EQ(converted<std::int32_t>(float32, int32, std::nanf("")), std::pair(0, true));
  EXPECT_EQ(converted<std::uint32_t>(int64, uint32, std::int64_t{-1}), std::pair(0U, true));
}

TEST(Convert, RoundsOnce) {
  EXPECT_EQ(converted<std::int32_t>(float32, int32, 2.5F).first, 2);
  EXPECT_EQ(converted<std::int32_t>(float32, int32, -3.5F).first, -4);
  // Through a double, the last bit would be lost and the tie would go down.
  const std::int64_t just_over_a_tie = (std::int64_t{1} << 62) + (std::int64_t{1} << 54) + 1;
  const std::uint16_t rounded = converted<std::uint16_t>(int64, bfloat16, just_over_a_tie).first;
  EXPECT_EQ(converted<float>(bfloat16, float32, rounded).first, 0x1.02p62F);
  EXPECT_EQ(converted<std::uint8_t>(int32, boolean, 256).first, 1);
}

TEST(Names, TypesAndFormatsGoByTheirAliases) {
  for (const DType dtype : all_dtypes()) EXPECT_EQ(parse_dtype(dtype_name(dtype)), dtype);
  EXPECT_EQ(parse_dtype("torch.Half"), float16);
  EXPECT_EQ(parse_dtype("DT_BF16"), bfloat16);
  EXPECT_EQ(parse_format("format_nd"), Format::nd);
  EXPECT_THAT([] { parse_dtype("flaot32"); }, ThrowsMessage<Error>(HasSubstr("mean 'float32'")));
}

TEST(Views, AreCheckedWithoutOverflow) {
  EXPECT_EQ(least_storage({{3, 4}, {-4, 1}, 8}), 12);
  EXPECT_NO_THROW(validate_view({{3, 0}, {100, 1}}, 0));
  EXPECT_THROW(validate_view({{3, 4}, {-4, 1}, 7}, 12), Error);
  EXPECT_THROW(validate_view({{3, 4}, {4, 1}}, 11), Error);
  EXPECT_THAT([] { validate_view({{5}, {1LL << 62}}, 1); },
              ThrowsMessage<Error>(HasSubstr("64 bits")));
  EXPECT_TRUE(is_contiguous({{2, 1, 3}, {3, 99, 1}, 5}));
  EXPECT_FALSE(is_contiguous({{2, 3}, {1, 2}}));
}

}  // namespace
}  // namespace npusim
