// Convolutions give no values to check, so these hold them to the rules and to the size of their
// work.
#include "tests/testbench/cube/cube_rig.hpp"

namespace npusim::cube_rig {
namespace {

using Convolution = CubeTest;

// The forward pass, then the gradients of x and of the weight.
std::vector<std::string> convolution_cases(const std::string& dtype, const Dims& x,
                                           const Dims& weight, const Dims& y, bool bias = false) {
  const auto more = [&](const Dims& result) {
    return result_key(dtype, result) + fmt::format(R"(, "groups": {})", x[1] / weight[1]);
  };
  std::vector forward{tensor(dtype, x), tensor(dtype, weight)};
  if (bias) forward.push_back(tensor(dtype, {y[1]}));
  return {call("Conv2D", forward, more(y)),
          call("Conv2DBackpropInput", {tensor(dtype, y), tensor(dtype, weight)}, more(x)),
          call("Conv2DBackpropFilter", {tensor(dtype, x), tensor(dtype, y)}, more(weight))};
}

TEST_F(Convolution, AnyShapesKeepTheRulesAndWriteAllOfTheResult) {
  using draws::one_of;
  EXPECT_TRUE(rc::check([&] {
    const RunOptions options = drawn_cube_chip();
    const auto groups = one_of<std::int64_t>({1, 1, 2, 7, 24});
    const auto channels = [&] { return one_of<std::int64_t>({1, draws::between(1, 48 / groups)}); };
    Dims weight{groups * channels(), channels()};
    Dims x{draws::between(1, 3), groups * weight[1]};
    Dims y{x[0], weight[0]};
    const std::int64_t axes = draws::between(1, 3);
    for (std::int64_t axis = 0; axis < axes; ++axis) {
      weight.push_back(draws::between(1, 6 - axes));
      x.push_back(weight.back() + draws::between(0, axes == 1 ? 300 : 24 / axes / (axes - 1)));
      y.push_back((x.back() + draws::between(0, 2) - weight.back()) / draws::between(1, 3) + 1);
    }
    for (const std::string& text :
         convolution_cases(drawn_float(), x, weight, y, one_of({false, true}))) {
      RC_LOG() << text << '\n';
      const Result result = run(text, options);
      RC_ASSERT(result.error == "");
      // The weight's gradient is written once for each share of the images.
      const std::int64_t written = result.kernels.back().record.writes.bytes;
      RC_ASSERT(written > 0);
      RC_ASSERT(written % result.output_bytes == 0);
    }
  }));
}

TEST_F(Convolution, TakesAtLeastTheTimeOfItsProducts) {
  const auto expect_times = [&](const Dims& x, const Dims& weight, const Dims& y) {
    const std::int64_t filter = element_count(weight) / weight[0];
    const auto multiplications = static_cast<double>(element_count(y) * filter);
    for (const std::string& text : convolution_cases("float16", x, weight, y)) {
      EXPECT_THAT(times_the_arithmetic(text, multiplications), between(1, 6)) << text;
    }
  };
  expect_times({24, 128, 28, 28}, {128, 128, 3, 3}, {24, 128, 28, 28});
  expect_times({24, 128, 56, 56}, {256, 128, 3, 3}, {24, 256, 28, 28});
  expect_times({24, 3, 224, 224}, {768, 3, 16, 16}, {24, 768, 14, 14});
}

TEST_F(Convolution, ADepthwiseOneTakesAFewTimesAsLongAsMovingItsImages) {
  const Dims images{8, 144, 56, 56};
  for (const std::string& text : convolution_cases("float16", images, {144, 1, 3, 3}, images)) {
    EXPECT_THAT(times_the_reading(text, 2.0 * 2 * 8 * 144 * 56 * 56), between(1, 6)) << text;
  }
}

TEST_F(Convolution, RefusalsNameTheirCause) {
  using ::testing::HasSubstr;
  const auto error = [&](const std::vector<std::string>& inputs, const std::string& more) {
    return run(call("Conv2D", inputs, more)).error;
  };
  const std::vector<std::string> fitting{"float16[1,6,9]", "float16[4,6,3]"};
  const std::string y = result_key("float16", {1, 4, 7});
  EXPECT_THAT(error(fitting, ""), HasSubstr("needs result"));
  EXPECT_THAT(error(fitting, y + R"(, "groups": 4)"), HasSubstr("must divide the channels"));
  EXPECT_THAT(error(fitting, y + R"(, "groups": 2)"), HasSubstr("[O, C / groups, ...]"));
  EXPECT_THAT(error(fitting, result_key("float16", {4, 7})), HasSubstr("one rank"));
  EXPECT_THAT(error({fitting[0], fitting[1], "float16[6]"}, y), HasSubstr("the bias must be [4]"));
  EXPECT_THAT(error({"int32[1,6,9]", "int32[4,6,3]"}, y), HasSubstr("not int32"));
}

}  // namespace
}  // namespace npusim::cube_rig
