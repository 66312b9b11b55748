// SliceTranspose, whose cores meet at a barrier, against the reference and under --check.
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

}  // namespace
}  // namespace npusim
