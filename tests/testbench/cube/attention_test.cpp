// Attention gives no values to check, so these hold it to the rules and to the size of its work.
#include "tests/testbench/cube/cube_rig.hpp"

namespace npusim::cube_rig {
namespace {

using Attention = CubeTest;

std::string attention_case(const std::string& dtype, const Dims& q, const Dims& v, bool gradient,
                           bool causal, const std::string& mask = "") {
  std::vector inputs{tensor(dtype, q), tensor(dtype, {v[0], v[1], v[2], q[3]}), tensor(dtype, v)};
  if (gradient) inputs.insert(inputs.begin(), tensor(dtype, {q[0], q[1], q[2], v[3]}));
  if (!mask.empty()) inputs.push_back(mask);
  return call(gradient ? "FlashAttentionScoreGrad" : "FlashAttentionScore", inputs,
              causal ? R"(, "causal": 1)" : "");
}

TEST_F(Attention, AnyShapesKeepTheRulesAndRaceNowhere) {
  using draws::one_of;
  EXPECT_TRUE(rc::check([&] {
    const RunOptions options = drawn_cube_chip();
    const auto length = [] {
      return one_of<std::int64_t>({1, draws::between(2, 40), draws::between(41, 300)});
    };
    const Dims v{draws::between(1, 2), draws::between(1, 2), length(), draws::between(1, 40)};
    const Dims q{v[0], v[1] * draws::between(1, 2), length(), draws::between(1, 40)};
    Dims mask{q[0], q[1], q[2], v[2]};
    for (std::int64_t& extent : mask) extent = one_of({extent, std::int64_t{1}});
    const std::string text = attention_case(
        drawn_float(), q, v, one_of({false, true}), one_of({false, true}),
        one_of<std::string>({"", tensor("bool", mask), tensor(drawn_float(), mask)}));
    RC_LOG() << text << '\n';
    RC_ASSERT(run(text, options).error == "");
  }));
}

TEST_F(Attention, TakesAtLeastTheTimeOfItsProducts) {
  const Dims q{1, 24, 1024, 128};
  const double product = 24.0 * 1024 * 1024 * 128;
  EXPECT_THAT(times_the_arithmetic(attention_case("bfloat16", q, q, false, false), 2 * product),
              between(1, 5));
  EXPECT_THAT(times_the_arithmetic(attention_case("bfloat16", q, q, true, false), 5 * product),
              between(1, 5));
  EXPECT_THAT(times_the_arithmetic(attention_case("bfloat16", q, q, false, true), product),
              between(1, 7));
}

TEST_F(Attention, ACausalMaskSavesTheKeysThatNoQueryOfATileSees) {
  const Dims q{1, 24, 2048, 64};
  const auto us = [&](bool causal) {
    return last_kernel(attention_case("float16", q, q, false, causal)).us;
  };
  EXPECT_THAT(us(true) / us(false), between(0.5, 0.7));
}

TEST_F(Attention, TheVectorCoresMakeSeveralPassesOverTheScores) {
  const Dims q{1, 24, 512, 64};
  // Scaling, the maximum, subtracting it, the exponential and the sum, at 64 lanes a cycle.
  EXPECT_GT(last_kernel(attention_case("float16", q, q, false, false))
                .mean_busy_cycles(isa::Pipe::vector),
            5 * 24 * 512 * 512 / 64 / 48);
}

TEST_F(Attention, DecodingReadsTheCacheOnceForAllHeadsOfAGroup) {
  const std::string text =
      attention_case("bfloat16", {6, 32, 1, 128}, {6, 8, 4096, 128}, false, false);
  const double cache_bytes = 2.0 * 6 * 8 * 4096 * 128 * 2;
  EXPECT_THAT(static_cast<double>(last_kernel(text).record.reads.bytes) / cache_bytes,
              between(1, 1.2));
  EXPECT_THAT(times_the_reading(text, cache_bytes), between(1, 3));
}

TEST_F(Attention, RefusalsNameTheirCause) {
  using ::testing::HasSubstr;
  const Dims q{1, 4, 8, 16};
  EXPECT_THAT(run(attention_case("float16", q, {1, 3, 8, 16}, false, false)).error,
              HasSubstr("do not divide"));
  EXPECT_THAT(run(attention_case("float16", q, {2, 4, 8, 16}, false, false)).error,
              HasSubstr("takes q [B, H, S, D]"));
  EXPECT_THAT(run(attention_case("float16", q, q, true, false, "bool[8,7]")).error,
              HasSubstr("the mask [8, 7]"));
  EXPECT_THAT(run(attention_case("float64", q, q, false, false)).error, HasSubstr("not float64"));
  EXPECT_THAT(run(attention_case("float16", q, q, false, false), {.chip = load_chip("910a")}).error,
              HasSubstr("cube core"));
}

}  // namespace
}  // namespace npusim::cube_rig
