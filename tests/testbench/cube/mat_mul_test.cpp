// MatMul against the reference, the reference against sums done by hand, and the causes of its
// time.
#include <cmath>

#include "testbench/reference/problem.hpp"
#include "tests/support/named_ops.hpp"
#include "tests/testbench/cube/cube_rig.hpp"

namespace npusim::cube_rig {
namespace {

using MatMul = CubeTest;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Dims drawn_broadcast(Dims shape, std::int64_t least_rank) {
  for (std::int64_t& extent : shape) extent = draws::one_of({extent, extent, std::int64_t{1}});
  shape.erase(shape.begin(), shape.end() - draws::between(least_rank, std::ssize(shape)));
  return shape;
}

std::string drawn_factor(const std::string& dtype, Dims batch, std::int64_t rows,
                         std::int64_t columns) {
  const bool transposed = draws::one_of({false, true});
  if (transposed) std::swap(rows, columns);
  batch.insert(batch.end(), {rows, columns});
  return tensor(dtype, batch) + (transposed ? ".mT" : "");
}

std::string drawn_mat_mul() {
  const auto extent = [] {
    return draws::one_of<std::int64_t>(
        {1, draws::between(2, 40), 16 * draws::between(1, 4), draws::between(41, 170)});
  };
  const std::int64_t m = extent();
  const std::int64_t k = extent();
  const std::int64_t n = extent();
  const Dims batch = draws::one_of<Dims>({{}, {3}, {2, 3}, {2, 1, 2}});
  const Dims left = drawn_broadcast(batch, 0);
  const Dims right = drawn_broadcast(batch, 0);
  Dims result(std::max(left.size(), right.size()), 1);
  for (const Dims& own : {left, right}) {
    std::transform(own.rbegin(), own.rend(), result.rbegin(), result.rbegin(), std::ranges::max);
  }
  result.insert(result.end(), {m, n});
  const std::string dtype = drawn_float();
  std::vector inputs{drawn_factor(dtype, left, m, k), drawn_factor(dtype, right, k, n)};
  if (draws::between(0, 2) > 0) inputs.push_back(tensor(dtype, drawn_broadcast(result, 0)));
  return call(inputs.size() == 3 && draws::between(0, 4) == 0 ? "MatMulBiasRelu" : "MatMul", inputs,
              draws::between(0, 3) == 0 ? result_key(drawn_float(), result) : "");
}

TEST_F(MatMul, AnyOperandsOnAnyCubeGiveTheReferencesValues) {
  EXPECT_TRUE(rc::check([&] {
    const RunOptions options = drawn_cube_chip();
    for (int each = 0; each < 3; ++each) {
      const std::string text = drawn_mat_mul();
      RC_LOG() << text << '\n';
      const Result result = run(text, options);
      RC_ASSERT(result.error == "");
      RC_ASSERT(result.verified.value_or(false));
      RC_ASSERT(result.kernels.size() == 1U);  // nothing was made dense first
    }
  }));
}

TEST_F(MatMul, LongSidesAndManyPatchesAreCovered) {
  for (const char* text :
       {R"({"op": "MatMul", "in": ["bfloat16[1,24]", "bfloat16[150001,24].mT"]})",
        R"({"op": "MatMul", "in": ["float16[3,70001]", "float16[70001,5]"]})",
        R"({"op": "MatMul", "dtype": "float16", "input": [700, 40], "n": 900})",
        R"({"op": "MatMulBiasRelu", "dtype": "float16", "input": [700, 9], "n": 900})"}) {
    const Result result = run(text, {.settings = {"cube.cores=2", "l2.mib=0.25"}});
    EXPECT_EQ(result.verified, true) << text << ": " << result.error;
  }
}

reference::ArrayPtr product_operands(DType dtype, const std::vector<double>& numbers) {
  std::vector<std::byte> bytes(numbers.size() * element_bytes(dtype));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    reference::from_double(numbers[i], dtype, &bytes[i * element_bytes(dtype)]);
  }
  return reference::stored(dtype, bytes);
}

TEST_F(MatMul, TheReferenceTransposesAndBroadcasts) {
  // Two rows (1 2) and (3 4), each times the transpose of (5 6; 7 8), plus a bias for each.
  const op::Named op{"MatMul", {{2, 1, 2}, {2, 2}, {2, 1, 1}}, {{"transpose_b", std::int64_t{1}}}};
  const reference::Definition definition = reference::definition_of(op);
  const auto values =
      definition.values(product_operands(DType::float32, {1, 2, 3, 4, 5, 6, 7, 8, 100, 200}));
  EXPECT_EQ(definition.result, (Dims{2, 1, 2}));
  std::vector<double> sums;
  for (int at = 0; at < 4; ++at) sums.push_back(reference::value_at(*values, at));
  EXPECT_THAT(sums, ElementsAre(117, 123, 239, 253));
}

TEST_F(MatMul, TheToleranceIsTheLastPlaceOfTheResult) {
  // 64 terms of 1.5 · 2 make 192, so a kernel that loses one term gives 189.
  std::vector<double> numbers(64, 1.5);
  numbers.resize(128, 2);
  for (const auto& [dtype, last_place] :
       {std::pair{DType::float16, 0.125}, {DType::bfloat16, 1}, {DType::float32, 0x1p-16}}) {
    const auto allows = reference::tolerance_of(reference::definition_of(named::mat_mul(1, 64, 1)),
                                                product_operands(dtype, numbers), false);
    EXPECT_TRUE(allows(0, 192, 192 + last_place));
    EXPECT_FALSE(allows(0, 192, 192 + std::max(2 * last_place, 0.002)));
    EXPECT_FALSE(allows(0, 192, 189));
  }
}

TEST_F(MatMul, ALongSumMayNotLoseATermButMayDrift) {
  constexpr std::int64_t k = 16384;
  const auto allows = [](const std::vector<double>& numbers, double expected, double actual) {
    return reference::tolerance_of(reference::definition_of(named::mat_mul(1, k, 1)),
                                   product_operands(DType::float32, numbers),
                                   false)(0, expected, actual);
  };
  std::vector<double> numbers(2 * k, 1);
  EXPECT_FALSE(allows(numbers, k, k - 1));
  // In order, float32 rounds all but the first of these away. A better sum is no fault.
  std::fill_n(numbers.begin() + 1, k - 1, 0x1p-25);
  EXPECT_TRUE(allows(numbers, 1, 1 + k * 0x1p-25));
}

TEST_F(MatMul, ALargeOneNearsThePeakOfTheCube) {
  EXPECT_THAT(times_the_arithmetic(call("MatMul", {"float16[3072,2048]", "float16[2048,2048]"}),
                                   3072.0 * 2048 * 2048),
              between(1, 1.6));
  EXPECT_THAT(times_the_arithmetic(call("MatMul", {"float32[1536,1024]", "float32[1024,1024]"}),
                                   1536.0 * 1024 * 1024),
              between(4, 6.4));
}

TEST_F(MatMul, ARowTimesWeightsTakesAboutAsLongAsReadingThem) {
  for (const char* weights : {"bfloat16[8192,2048].mT", "bfloat16[2048,8192]"}) {
    EXPECT_THAT(times_the_reading(call("MatMul", {"bfloat16[1,2048]", weights}), 8192 * 2048 * 2),
                between(1, 2.2));
  }
}

TEST_F(MatMul, MoreWorkIsNoLargeGain) {
  const auto us = [&](const char* op, const std::vector<std::string>& inputs) {
    return last_kernel(call(op, inputs)).us;
  };
  const double thin = us("MatMul", {"float16[64,4096]", "float16[4096,1024]"});
  EXPECT_GT(us("MatMul", {"float16[2,64,4096]", "float16[2,4096,1024]"}), thin);
  EXPECT_GT(us("MatMulBiasRelu", {"float16[64,4096]", "float16[4096,1024]", "float16[1024]"}),
            thin);
  const auto with_rows = [&](std::int64_t m) {
    return us("MatMul", {tensor("float16", {m, 4096}), "float16[4096,4096].mT"});
  };
  for (const std::int64_t m : {128, 256}) EXPECT_GT(with_rows(m + 1), 0.7 * with_rows(m)) << m;
}

TEST_F(MatMul, OnlyABiasThatIsNoRowOrColumnNeedsTheVectorCores) {
  const auto unit = [&](const char* bias) {
    return last_kernel(call("MatMul", {"float16[2,64,32]", "float16[32,48]", bias})).unit;
  };
  EXPECT_EQ(unit("float16[48]"), Unit::cube);
  EXPECT_EQ(unit("float16[2,64,1]"), Unit::cube);
  EXPECT_EQ(unit("float16[64,48]"), Unit::mixed);
}

TEST_F(MatMul, ShortRowsThatAllCoresLoadTakeTurnsOneByOne) {
  // The first input's 84 rows lie in three lines, and some 20 cores each ask for every row.
  const auto us = [&](std::int64_t k) {
    return last_kernel(call("MatMul", {tensor("float16", {84, k}), tensor("float16", {k, 4096})}))
        .us;
  };
  EXPECT_GT(us(8), 2 * us(64));
}

TEST_F(MatMul, RefusalsNameTheirCause) {
  const auto error = [&](const std::vector<std::string>& inputs, const std::string& more = "") {
    return run(call("MatMul", inputs, more)).error;
  };
  EXPECT_THAT(error({"float16[2,4,8]", "float16[3,8,4]"}), HasSubstr("do not broadcast"));
  EXPECT_THAT(error({"float16[4,8]", "float16[8,5]", "float16[4]"}), HasSubstr("the bias [4]"));
  EXPECT_THAT(error({"float16[4,8]", "float16[8]"}), HasSubstr("[k, n], not [8]"));
  EXPECT_THAT(error({"float16[4,8]", "float32[8,4]"}), HasSubstr("one type"));
  EXPECT_THAT(error({"int8[4,8]", "int8[8,4]"}), HasSubstr("int8"));
  EXPECT_THAT(error({"float16[4,8]", "float16[8,4]"}, result_key("int32", {4, 4})),
              HasSubstr("not int32"));
  EXPECT_THAT(error({"float16[4,4]", "float16[4,4]"}, R"(, "transpose_a": 2)"),
              HasSubstr("0 or 1"));
  EXPECT_THAT(error({"float16[4,4]", "float16[4,4]"}, R"(, "chip": "310p3")"),
              HasSubstr("cube core"));
}

}  // namespace
}  // namespace npusim::cube_rig
