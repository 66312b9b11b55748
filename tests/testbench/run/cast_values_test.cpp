// The values of the Cast operator, from the kernel and from the reference.
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "host_rt/executor.hpp"
#include "testbench/reference/numbers.hpp"
#include "testbench/run/runner.hpp"

namespace npusim {
namespace {

class CastValues : public ::testing::Test {
 protected:
  using enum DType;
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  template <class To, class From>
  void expect(DType from, const std::vector<From>& values, DType to, const std::vector<To>& wanted,
              const char* chip = "910b2") {
    SCOPED_TRACE(std::string(dtype_name(from)) + " to " + std::string(dtype_name(to)));
    const Dims shape{std::ssize(values)};
    const auto bytes = std::as_bytes(std::span(values));
    Runtime runtime(load_chip(chip));
    const Tensor source = runtime.tensor({.dtype = from, .shape = shape});
    source.storage().write(0, bytes);
    Executor executor(runtime);
    const Tensor result = executor.keep(executor.run(op::Cast{shape, to}, {source}));
    executor.launch(runtime.stream());
    runtime.synchronize();
    std::vector<To> got(values.size());
    result.data().read(0, std::as_writable_bytes(std::span(got)));
    EXPECT_EQ(got, wanted) << "from the kernel";

    std::vector<To> expected(values.size());
    reference::cast_elements(
        from, bytes.data(), to, reinterpret_cast<std::byte*>(expected.data()), shape[0],
        runtime.chip().vector_has_infinity_mode ? reference::FloatOverflow::infinite
                                                : reference::FloatOverflow::largest);
    EXPECT_EQ(expected, wanted) << "from the reference";
  }
};

TEST_F(CastValues, FloatsTruncateAndIntegersWrap) {
  expect<std::int32_t, float>(float32, {2.7F, -2.7F, 3.5F, -0.9F}, int32, {2, -2, 3, 0});
  expect<std::int8_t, float>(float32, {300.5F, -129.5F}, int8, {44, 127});
  expect<std::uint8_t, float>(float32, {-1.5F, 256, 3e9F}, uint8, {255, 0, 0});
  expect<std::int8_t, std::int32_t>(int32, {300, -300, 128}, int8, {44, -44, -128});
  expect<std::int32_t, std::int64_t>(int64, {0x100000005, -0x80000001LL}, int32, {5, INT32_MAX});
  expect<std::int64_t, std::uint64_t>(uint64, {UINT64_MAX}, int64, {-1});
}

TEST_F(CastValues, FloatsBeyondEveryIntegerSaturateFirst) {
  const std::vector<double> far{1e30, -infinity, std::nan("")};
  expect<std::int32_t>(float64, far, int32, {INT32_MAX, INT32_MIN, 0});
  expect<std::int64_t>(float64, far, int64, {INT64_MAX, INT64_MIN, 0});
  expect<std::int16_t>(float64, far, int16, {-1, 0, 0});
  expect<std::uint64_t>(float64, far, uint64, {UINT64_MAX, 1ULL << 63, 0});
  expect<std::uint8_t>(float64, far, boolean, {1, 1, 1});
}

TEST_F(CastValues, FloatsOverflowToInfinityWhereTheChipCan) {
  const std::vector<double> large{65519, 65520, -1e300, infinity, std::nan("")};
  expect<std::uint16_t>(float64, large, float16, {0x7bff, 0x7c00, 0xfc00, 0x7c00, 0x7e00});
  expect<std::uint16_t, std::int32_t>(int32, {70000}, float16, {0x7c00});
  expect<std::uint32_t, double>(float64, {1e39}, float32, {0x7f800000});
  for (const char* chip : {"910a", "310p3"}) {
    expect<std::uint16_t>(float64, large, float16, {0x7bff, 0x7bff, 0xfbff, 0x7c00, 0x7e00}, chip);
    expect<std::int8_t, std::int32_t>(int32, {300}, int8, {44}, chip);
  }
}

TEST_F(CastValues, HalvesAreRoundedFromFloat32) {
  expect<std::uint16_t, double>(float64, {0x1.002000001p0}, float16, {0x3c00});
  expect<std::uint16_t, std::int32_t>(int32, {0x40400001}, bfloat16, {0x4e80});
}

// Any bits, bits that are mostly equal, and numbers around each power of two.
std::vector<std::byte> awkward_elements(DType dtype, std::int64_t count) {
  const std::int64_t size = element_bytes(dtype);
  std::vector<std::byte> elements(count * size);
  std::mt19937_64 dice(1);
  for (std::int64_t i = 0; i < count; ++i) {
    std::uint64_t bits = dice();
    if (i % 4 == 1) bits = static_cast<std::int64_t>(bits) >> dice() % 64;
    std::memcpy(&elements[i * size], &bits, size);
    if (i % 4 < 2) continue;
    const double fraction = i % 4 == 2 ? 1 : 1 + static_cast<double>(dice() % 8192) / 8192;
    reference::from_double(
        std::ldexp(bits % 2 == 0 ? fraction : -fraction, static_cast<int>(dice() % 100) - 30),
        dtype, &elements[i * size]);
  }
  return elements;
}

TEST_F(CastValues, TheVectorLoopsAgreeWithTheDefinition) {
  constexpr std::int64_t count = 2003;
  const auto types = {boolean, int8,   uint8,   int16,    uint16,  int32,  uint32,
                      int64,   uint64, float16, bfloat16, float32, float64};
  for (const DType from : types) {
    const std::vector<std::byte> source = awkward_elements(from, count);
    for (const DType to : types) {
      for (const bool infinite : {true, false}) {
        if (from == to) continue;
        SCOPED_TRACE(std::string(dtype_name(from)) + " to " + std::string(dtype_name(to)));
        const auto overflow =
            infinite ? reference::FloatOverflow::infinite : reference::FloatOverflow::largest;
        std::vector<std::byte> wanted(count * element_bytes(to));
        for (std::int64_t i = 0; i < count; ++i) {
          reference::cast_element(from, &source[i * element_bytes(from)], to,
                                  &wanted[i * element_bytes(to)], overflow);
        }
        std::vector<std::byte> got(wanted.size());
        reference::cast_elements(from, source.data(), to, got.data(), count, overflow);
        EXPECT_TRUE(got == wanted) << "from the reference";
        CastMode mode = pytorch_cast;
        mode.overflows_to_infinity = infinite;
        convert_elements(from, to, source.data(), got.data(), count, mode);
        EXPECT_TRUE(got == wanted) << "from the model";
      }
    }
  }
}

TEST_F(CastValues, ANumberTakesTheOperatorsTypeLikewise) {
  std::int32_t value = 0;
  scalar_operand(2.7, int32).buffer.read(0, std::as_writable_bytes(std::span(&value, 1)));
  EXPECT_EQ(value, 2);
}

TEST_F(CastValues, EveryPlannerGivesThemOnEitherKindOfChip) {
  const CopyRequest request{.src = {float32, {{64, 64}, {1, 64}}, 4096},
                            .dst = TensorLayout{float16, {{64, 64}, {128, 1}}, 8192}};
  Runner runner;
  for (const char* chip : {"910b2", "910a"}) {
    for (const char* planner : {"cann", "fused"}) {
      const Result result =
          runner.run({.job = request}, {.chip = load_chip(chip), .planner = planner});
      EXPECT_EQ(result.verified, true) << chip << ' ' << planner << ": " << result.error;
    }
  }
}

}  // namespace
}  // namespace npusim
