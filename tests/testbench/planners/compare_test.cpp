// Comparisons of planners: their arithmetic, their rows and their words.
#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/studies/compare/comparison.hpp"
#include "testbench/studies/compare/report.hpp"

namespace npusim {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Compare : public ::testing::Test {
 protected:
  Comparison run() const { return compare_planners(workload, options, {}); }

  Workload workload = parse_workload(R"json(
{"name": "sliced", "dtype": "float16", "shape": [12,64,80], "strides": [80,2880,1], "storage": 184320, "count": 3}
{"name": "=twin, \"quoted\"", "dtype": "float16", "shape": [12,64,80], "strides": [80,2880,1], "storage": 184320}
{"name": "weight", "dtype": "float16", "shape": [64,64], "strides": [1,64], "matmul_operand": true}
{"name": "move", "op": "TensorMove", "dtype": "int8", "input": [4096], "count": 2}
{"name": "broken", "dtype": "float16", "shape": [4], "strides": [1], "storage": 3}
)json",
                                     "views");
  CompareOptions options{.planners = {"cann", "cann-no-white-list", "fused"},
                         .run = {.chip = load_chip("910b2"), .device = {.timing_only = true}}};
};

TEST_F(Compare, SharedSimulationsEqualSeparateRuns) {
  const Comparison comparison = run();
  Runner runner;
  for (const ComparedView& view : comparison.views) {
    for (std::size_t planner = 0; planner < options.planners.size(); ++planner) {
      options.run.planner = options.planners[planner];
      const Result alone = runner.run(view.item, options.run);
      EXPECT_EQ(view.outcomes[planner].figures.device_us, alone.device_us);
      EXPECT_EQ(view.outcomes[planner].plan, alone.plan);
      EXPECT_EQ(view.outcomes[planner].error, alone.error);
    }
  }
}

TEST_F(Compare, TotalsWeighByCountAndLeaveOutOperandsAndFailures) {
  const Comparison comparison = run();
  const auto us = [&](std::size_t view) {
    return comparison.views[view].outcomes[0].figures.device_us;
  };
  EXPECT_DOUBLE_EQ(comparison.totals[0].device_us, 4 * us(0) + 2 * us(3));
  EXPECT_EQ(comparison.totals[0].launches, 4 * 2 + 2);
  EXPECT_EQ(comparison.totals[2].launches, 4 + 2);
  EXPECT_GE(comparison.totals[0].workspace_bytes, 12 * 64 * 80 * 2);
  EXPECT_EQ(comparison.totals[2].workspace_bytes, 0);
  EXPECT_EQ(comparison.exit_code(), ExitStatus::bad_input);
  EXPECT_THAT(verdict_sentences(comparison), Contains(HasSubstr("leave out 1 case that failed")));
  EXPECT_THAT(verdict_sentences(comparison), Contains(HasSubstr("leave out 1 matmul operand,")));

  options.counted_only = true;
  EXPECT_EQ(run().views.size(), 4);
  EXPECT_EQ(verdict_sentences(run()), verdict_sentences(comparison));

  options.matmul_operands = true;
  EXPECT_DOUBLE_EQ(run().totals[0].device_us, 4 * us(0) + us(2) + 2 * us(3));
}

TEST_F(Compare, SplitsTheGainAndMarksUnmeasuredKernels) {
  const Comparison comparison = run();
  const Chip& chip = *options.run.chip;
  const Gain& gain = comparison.totals[2].gain;
  EXPECT_NEAR(gain.us(), comparison.totals[0].device_us - comparison.totals[2].device_us, 1e-9);
  EXPECT_NEAR(gain.launches_us,
              4 * ((chip.firmware_task_start_ns + chip.firmware_block_start_ns) / 1e3 +
                   chip.to_us(chip.scalar_entry_cycles)),
              1e-9);
  EXPECT_GT(gain.bytes_us, 0);
  EXPECT_NEAR(gain.unmeasured_us, gain.us(), 1e-9);
  EXPECT_EQ(comparison.totals[1].gain.us(), 0);
  ASSERT_EQ(comparison.losing_views(5).size(), 2);
  EXPECT_EQ(comparison.losing_views(1).front()->item.name, "sliced");
  EXPECT_THAT(verdict_sentences(comparison).front(),
              ::testing::MatchesRegex("fused takes .*x faster."));
}

TEST_F(Compare, QueuedTimeIsTheSlowerOfHostAndDevice) {
  options.run.chip->host_launch_us = 1000;
  EXPECT_EQ(run().totals[0].queued_us, 10 * 1000);
  options.run.chip->host_launch_us = 0;
  const Figures total = run().totals[0];
  EXPECT_EQ(total.queued_us, total.device_us);
}

TEST_F(Compare, RowsShareTheirKeysAndKeepNamesAsText) {
  options.step_us = 1000;
  const Comparison comparison = run();
  const nlohmann::ordered_json rows = comparison_rows(comparison);
  ASSERT_EQ(rows.size(), (5 + 1) * 3);
  for (const auto& row : rows) EXPECT_EQ(row.size(), rows[0].size());
  EXPECT_EQ(rows[0]["steps"], "Slice + Transpose");
  EXPECT_DOUBLE_EQ(rows[0]["device_step_share"].get<double>(),
                   3 * rows[0]["device_us"].get<double>() / 1000);
  EXPECT_EQ(rows[2]["over_best"], 1.0);
  EXPECT_EQ(rows[12]["status"], "error");
  EXPECT_TRUE(rows[12]["device_us"].is_null());
  EXPECT_EQ(rows[15]["kind"], "total");

  const std::string csv = comparison_csv(comparison);
  EXPECT_EQ(std::ranges::count(csv, '\n'), rows.size() + 1);
  EXPECT_THAT(csv, HasSubstr(R"(view,"'=twin, ""quoted""",cann,ok,1,)"));
}

TEST_F(Compare, SaysWhenADefaultStorageChangedAPlan) {
  workload = parse_workload(R"({"dtype": "int8", "shape": [4, 8], "strides": [16, 1]})", "rows");
  options.planners = {"as-strided", "cann"};
  const std::vector<Outcome> outcomes = run().views.front().outcomes;
  EXPECT_THAT(outcomes[0].notes, ::testing::IsEmpty());
  EXPECT_THAT(outcomes[1].notes, Contains(HasSubstr("it would be Slice")));
}

TEST_F(Compare, SaysSoWhenNothingNeedsACopy) {
  workload = load_workload("float16[4,8]");
  EXPECT_THAT(verdict_sentences(run()), ::testing::ElementsAre("cann finds nothing to copy."));
}

TEST_F(Compare, RefusesUnknownAndRepeatedPlanners) {
  options.planners = {"cann", "bets"};
  EXPECT_THAT([&] { run(); }, ThrowsMessage<Error>(HasSubstr("'best'")));
  options.planners = {"fused", "fused"};
  EXPECT_THAT([&] { run(); }, ThrowsMessage<Error>(HasSubstr("twice")));
}

}  // namespace
}  // namespace npusim
