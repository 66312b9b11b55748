// The kernels that use the cube and barriers, against the reference and under --check.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testbench/run/runner.hpp"
#include "testbench/workload/case.hpp"
#include "tests/support/named_ops.hpp"

namespace npusim {
namespace {

class ComputeKernels : public ::testing::Test {
 protected:
  Result run(const Op& op, DType dtype, const std::string& chip,
             const std::vector<std::string>& settings = {}, bool timing_only = false) {
    Case item;
    item.job = Step{op, dtype};
    RunOptions options;
    options.chip = load_chip(chip);
    options.settings = settings;
    options.device = {.timing_only = timing_only, .check = !timing_only};
    return runner_.run(item, options);
  }
  void verify(const Op& op, DType dtype, const std::string& chip,
              const std::vector<std::string>& settings = {}) {
    const Result result = run(op, dtype, chip, settings);
    EXPECT_EQ(result.verified, true) << op_name(op) << " on " << chip << ": " << result.error;
  }

  Runner runner_;
};

TEST_F(ComputeKernels, MatMulHandlesEveryTail) {
  for (const bool mixed : {false, true}) {
    for (const char* chip : {"910b1", "910b2", "910b3", "910b4"}) {
      verify(named::mat_mul(37, 50, 83, mixed), DType::float16, chip);
    }
    verify(named::mat_mul(1, 1, 1, mixed), DType::float16, "910b4");
    // One group takes all tiles: many small ones, then one that needs several vector steps.
    verify(named::mat_mul(140, 300, 150, mixed), DType::float16, "910b2",
           {"cube.cores=1", "cube.l0c_kib=4", "cube.l1_kib=16", "cube.l0ab_kib=4"});
    verify(named::mat_mul(100, 20, 250, mixed), DType::float16, "910b2",
           {"cube.cores=1", "ub.kib=16"});
  }
}

TEST_F(ComputeKernels, ALargeMatMulNearsThePeakOfTheCube) {
  const Result result = run(named::mat_mul(4096, 4096, 4096), DType::float16, "910b2", {}, true);
  const double peak_cycles = 256.0 * 256 * 256 / 24;  // one product of fractals a cycle and core
  ASSERT_TRUE(result.ok()) << result.error;
  EXPECT_THAT(peak_cycles / result.cycles, testing::AllOf(testing::Gt(0.6), testing::Lt(1)));
}

TEST_F(ComputeKernels, SliceTransposeMeetsEitherWay) {
  op::Named both = named::slice_transpose({9, 70, 130}, {1, 2, 3}, {7, 65, 99}, {2, 0, 1});
  verify(both, DType::float16, "910b2");
  verify(both, DType::int8, "910b4");
  EXPECT_THAT(run(both, DType::float16, "910a").error, testing::HasSubstr("use soft sync"));
  both.attributes["sync"] = "soft";
  for (const char* chip : {"910b2", "910b3", "910a", "310p3"}) verify(both, DType::float32, chip);
  EXPECT_EQ(run(both, DType::float16, "910b2").cycles,
            run(both, DType::float16, "910b2", {}, true).cycles);
}

TEST_F(ComputeKernels, ChipsWithoutACubeCoreRefuseMatMul) {
  const Result result = run(named::mat_mul(16, 16, 16), DType::float16, "310p3");
  EXPECT_EQ(result.status, Status::error);
  EXPECT_THAT(result.error, testing::HasSubstr("cube core"));
}

}  // namespace
}  // namespace npusim
