#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/run/evidence.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/studies/validate/fit.hpp"
#include "testbench/studies/validate/report.hpp"

namespace npusim {
namespace {

using testing::HasSubstr;
using testing::Not;

Validation validate_text(const std::string& text) {
  return validate({.workload = parse_workload(text, "m.jsonl")}, {}, {});
}

TEST(Score, TakesTheNearerStateOrOneForAll) {
  const Score score = score_trials({{10, {11, 5}}, {10, {20, 8}}, {10, {13, 6}}});
  EXPECT_NEAR(score.nearer.median, 20, 1e-9);
  EXPECT_NEAR(score.nearer.p90, 28, 1e-9);
  EXPECT_NEAR(score.warm.median, 40, 1e-9);
  EXPECT_NEAR(score.one_state().median, 30, 1e-9);
}

TEST(Score, KeepsAStatedState) {
  const Trial trial{10, {20, 10}, L2State::cold};
  const Score score = score_trials({trial});
  EXPECT_EQ(score.nearer.median, 100);
  EXPECT_EQ(score.warm.median, 100);
  EXPECT_EQ(fit_loss({trial}), fit_loss({{10, {20, 20}}}));
}

TEST(Folds, KeepEqualSizesOfAKernelTogetherAndHoldOutEachRowOnce) {
  std::vector<ValidatedRow> rows;
  rows.reserve(40);
  for (int i = 0; i < 40; ++i) rows.push_back({.kernel = i % 2 ? "A" : "B", .elements = i % 7});
  std::multiset<const ValidatedRow*> held;
  const std::vector<Fold> folds = make_folds(by_group(rows).begin()->second);
  ASSERT_EQ(folds.size(), 5U);
  for (const Fold& fold : folds) {
    EXPECT_EQ(fold.training.size() + fold.held_out.size(), rows.size());
    for (const ValidatedRow* out : fold.held_out) {
      held.insert(out);
      for (const ValidatedRow* in : fold.training) {
        EXPECT_FALSE(in->kernel == out->kernel && in->elements == out->elements);
      }
    }
  }
  for (const ValidatedRow& row : rows) EXPECT_EQ(held.count(&row), 1U);
}

TEST(Formula, RecoversALaunchCostAndABandwidth) {
  std::vector<ValidatedRow> rows;
  for (std::int64_t bytes = 1000; bytes < 2'000'000'000; bytes *= 4) {
    rows.push_back({.chip = load_chip("910b2"),
                    .elements = bytes,
                    .moved_bytes = bytes,
                    .measured_us = 3 + static_cast<double>(bytes) / 900e3});
  }
  fit_formula(by_group(rows).begin()->second);
  for (const ValidatedRow& row : rows) {
    EXPECT_NEAR(Trial(row.measured_us, *row.formula_held_out).nearer_us() / row.measured_us, 1,
                0.02);
  }
}

TEST(Validate, ReportsEveryRowAndWhyItSkipsOne) {
  const Validation validation = validate_text(
      R"({"name": "<b>", "op": "TensorMove", "dtype": "int8", "input": [65536], "measured_us": 5,)"
      R"( "measured_blocks": 7, "chip": "910b3", "assumed": "luck"})"
      "\n"
      R"({"name": "unmeasured", "op": "TensorMove", "dtype": "int8", "input": [8]})"
      "\n"
      R"({"name": "bad", "op": "Nothing", "measured_us": 1})");
  ASSERT_EQ(validation.rows.size(), 1U);
  EXPECT_GT(validation.rows[0].simulated.cold_us, validation.rows[0].simulated.warm_us);
  EXPECT_EQ(validation.rows[0].moved_bytes, 2 * 65536);
  EXPECT_EQ(validation.status.code(), ExitStatus::bad_input);

  const std::string text = report_text(validation, {});
  for (const char* part :
       {"910b3", "luck", "no measured_us", "m.jsonl, line 3", " / 7", "1 row "}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(report_html(validation, {}),
              testing::AllOf(HasSubstr("<svg"), Not(HasSubstr("<b>"))));
  const std::string lines = report_json(validation);
  const auto first = nlohmann::json::parse(lines.substr(0, lines.find('\n')));
  EXPECT_EQ(first["cold_us"], validation.rows[0].simulated.cold_us);
  EXPECT_EQ(first["counters"]["blocks"]["measured"], 7);
}

TEST(Fit, RecoversTheConstantsOfTheChipThatWasMeasured) {
  Chip truth = load_chip("910b2");
  truth.firmware_task_start_ns = 2500;
  truth.l2_turn_ns = 70;
  Measurements measurements;
  Runner runner;
  for (const std::int64_t elements : {8, 500, 2000, 4000, 8000, 12000, 16000}) {
    Case item{.name = "row", .job = Step{op::Cast{{elements}, DType::float16}, DType::float32}};
    item.l2 = L2State::warm;
    item.measured.values["us"] = runner.run(item, {.chip = truth}).device_us;
    measurements.workload.cases.push_back(item);
  }
  Validation validation = validate(measurements, {}, {});
  Chip chip = load_chip("910b2");
  chip.fitted_keys = {"firmware.task_start_ns", "l2.turn_ns", "ai_cpu.start_us"};
  const auto constants = fit_chip(chip, by_group(validation.rows)["910b"], {}, {});

  EXPECT_NEAR(chip.firmware_task_start_ns, 2500, 100);
  EXPECT_NEAR(chip.l2_turn_ns, 70, 5);
  EXPECT_FALSE(constants.at(2).has_effect);
  EXPECT_EQ(constants.at(2).after, constants.at(2).before);
  for (const ValidatedRow& row : validation.rows) {
    EXPECT_NEAR(row.held_out->warm_us / row.measured_us, 1, 0.05);
    EXPECT_EQ(row.held_out_parts.at("blocks"), row.counters.at("blocks"));
  }
  EXPECT_THROW(fit_chip(chip, {}, {}, {}), Error);
}

TEST(Parts, AreScoredWhereTheyWereRecorded) {
  const Parts whole{
      {"blocks", 4}, {"scalar_us", 1}, {"vector_us", 2}, {"mte2_us", 4}, {"mte3_us", 0.5}};
  const Parts only_blocks{{"blocks", 8}};
  const Parts none{{"us", 3}};
  const Parts predicted{{"blocks", 4}, {"scalar_us", 5}, {"vector_us", 1}, {"mte2_us", 4}};
  const PartsScore score =
      score_parts({{whole, predicted}, {only_blocks, predicted}, {none, predicted}});
  EXPECT_EQ(score.rows, 2);
  EXPECT_EQ(score.same_blocks, 50);
  EXPECT_EQ(score.same_busiest_pipe, 0);
  EXPECT_THAT(score.median_errors, ::testing::ElementsAre(400, 50, 0, 100));
  EXPECT_EQ(score_parts({{only_blocks, predicted}}).same_busiest_pipe, std::nullopt);
}

}  // namespace
}  // namespace npusim
