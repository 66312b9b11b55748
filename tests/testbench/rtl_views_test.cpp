// Whole kernels through the RTL units: the right bytes, in the model's time.
#include <gtest/gtest.h>

#include <string>
#include <tuple>

#include "testbench/run/runner.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

// Transpositions of each element size, rows at odd addresses, gathers, a broadcast and a scatter.
constexpr std::string_view rtl_sample = R"(
{"dtype": "float16", "shape": [255, 130], "strides": [1, 255]}
{"dtype": "uint8", "shape": [3, 200, 96], "strides": [19200, 1, 200]}
{"dtype": "float32", "shape": [64, 72], "strides": [1, 64]}
{"dtype": "float16", "shape": [2, 4, 48, 64], "strides": [12288, 64, 256, 1]}
{"dtype": "uint8", "shape": [40, 997], "strides": [1031, 1], "offset": 3}
{"dtype": "int64", "shape": [300, 3], "strides": [7, 2], "offset": 1}
{"dtype": "bfloat16", "shape": [50, 33], "strides": [0, 1]}
{"dtype": "int16", "shape": [30, 21], "strides": [21, 1], "dst": {"shape": [30, 21], "strides": [50, 2]}}
)";

class RtlViews : public testing::TestWithParam<std::tuple<std::string, std::string>> {};

TEST_P(RtlViews, VerifyAndAgreeWithinThreePercent) {
  const auto& [chip, planner] = GetParam();
  const RunOptions model{
      .chip = load_chip(chip), .settings = {"vector.cores=4"}, .planner = planner};
  RunOptions rtl = model;
  rtl.rtl_cores = {0, 1, 3};
  Runner runner;
  // Added up: in kernels this short, one tie between two pipes for memory can be worth 3%.
  double rtl_us = 0;
  double model_us = 0;
  for (const Case& item : parse_workload(rtl_sample, "sample").cases) {
    const Result result = runner.run(item, rtl);
    SCOPED_TRACE(result.name);
    ASSERT_EQ(result.verified, true) << result.error;
    rtl_us += result.device_us;
    model_us += runner.run(item, model).device_us;
  }
  EXPECT_NEAR(rtl_us, model_us, 0.03 * model_us);
}

INSTANTIATE_TEST_SUITE_P(Sample, RtlViews,
                         testing::Combine(testing::Values("910b2", "910a", "310p3"),
                                          testing::Values("cann", "fused")),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::get<1>(test.param);
                         });

}  // namespace
}  // namespace npusim
