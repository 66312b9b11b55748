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
  const std::vector<Fold> folds = make_folds(by_family(rows).begin()->second);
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
  fit_formula(by_family(rows).begin()->second);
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
  truth.setup_cast_cycles = 900;
  Measurements measurements;
  Runner runner;
  for (const std::int64_t elements : {8, 64, 200, 500, 1000}) {
    for (const Op& op :
         {Op(op::Cast{{elements}, DType::float16}), Op(op::TensorMove{{elements}})}) {
      Case item{.name = "row", .job = Step{op, DType::float32}};
      item.measured.values["us"] = runner.run(item, {.chip = truth}).device_us;
      measurements.workload.cases.push_back(item);
    }
  }
  Validation validation = validate(measurements, {}, {});
  Chip chip = load_chip("910b2");
  chip.fitted_keys = {"firmware.task_start_ns", "setup.cast_cycles", "setup.transpose_cycles"};
  const auto constants = fit_chip(chip, by_family(validation.rows)["910b"], {}, {});

  // The fit cannot tell a cold run from a warm one that starts one miss later.
  EXPECT_NEAR(chip.firmware_task_start_ns, 2500, 1.2 * chip.hbm_latency_ns);
  EXPECT_NEAR(chip.setup_cast_cycles, 900, 150);
  EXPECT_FALSE(constants.at(2).has_effect);
  EXPECT_EQ(constants.at(2).after, constants.at(2).before);
  for (const ValidatedRow& row : validation.rows) {
    EXPECT_NEAR(Trial(row.measured_us, *row.held_out).nearer_us() / row.measured_us, 1, 0.05);
  }
  EXPECT_THROW(fit_chip(chip, {}, {}, {}), Error);
}

TEST(Evidence, FollowsKernelChipAndSize) {
  Chip chip = load_chip("910b3");
  EXPECT_EQ(operator_evidence(chip, find_operator("Transpose"), mib), Evidence::calibrated);
  EXPECT_EQ(operator_evidence(chip, find_operator("Transpose"), 8 * gib), Evidence::extrapolated);
  EXPECT_EQ(operator_evidence(load_chip("910a"), find_operator("TensorMove"), mib),
            Evidence::extrapolated);
  EXPECT_EQ(operator_evidence(chip, find_operator("FusedCopy"), mib), Evidence::unmeasured);
  chip.hbm_gb_per_s *= 2;
  EXPECT_EQ(operator_evidence(chip, find_operator("Transpose"), mib), Evidence::extrapolated);
}

// The file has gained rows since the presets were fitted, so the table may only claim less.
TEST(Evidence, ClaimsOnlyRowsAndSizesThatWereMeasured) {
  const std::string path = "../shared/data/layout_timings.jsonl";
  if (!std::ifstream(path)) GTEST_SKIP() << path << " is absent";
  std::map<std::pair<std::string, std::string_view>, std::multiset<std::int64_t>> sizes;
  for (const Case& item : load_workload(path).cases) {
    if (item.step() == nullptr) continue;
    const auto& [op, dtype] = *item.step();
    sizes[{load_chip(item.chip).family, op_name(op)}].insert(
        byte_size(output_shape(op), output_dtype(op, dtype)));
  }
  for (const Operator& declared : stock_operators()) {
    for (const Coverage& coverage : declared.evidence) {
      SCOPED_TRACE(fmt::format("{} on {}", declared.name, coverage.family));
      const auto& bytes = sizes[{coverage.family, find_operator(declared.name).name}];
      EXPECT_GE(std::ssize(bytes), coverage.rows);
      EXPECT_TRUE(bytes.contains(coverage.least_output_bytes));
      EXPECT_TRUE(bytes.contains(coverage.most_output_bytes));
    }
  }
}

}  // namespace
}  // namespace npusim
