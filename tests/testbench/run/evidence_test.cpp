#include "testbench/run/evidence.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "host_rt/kernel_table.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/studies/validate/measurements.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

TEST(Evidence, BelongsToTheStockRegistration) {
  Runner runner;
  const auto evidence = [&] {
    const Case item{.job = Step{op::Transpose{{64, 64}, {1, 0}}, DType::float16}};
    return runner.run(item, {}).kernels.at(0).evidence;
  };
  const std::string stock_only = describe_registered_kernels();
  EXPECT_THAT(stock_only, ::testing::HasSubstr("\nCast stock 0\n"));
  EXPECT_EQ(evidence(), Evidence::calibrated);
  EXPECT_EQ(describe_registered_kernels(), stock_only);

  Kernel own = *std::ranges::find(stock_kernels(), "Transpose", &Kernel::name);
  own.variants.push_back({.key = 99, .vector = own.variants.front().vector});
  register_kernel(own);
  EXPECT_EQ(evidence(), Evidence::unmeasured);
  EXPECT_THAT(describe_registered_kernels(),
              ::testing::ContainsRegex("\nTranspose registered [0-9,]+,99,10000,[0-9,]+\n"));

  unregister_kernel("Transpose");
  EXPECT_EQ(evidence(), Evidence::calibrated);
  EXPECT_EQ(describe_registered_kernels(), stock_only);
}

TEST(Evidence, DoesNotComeWithAFamilysName) {
  Chip chip = load_chip("910a");
  chip.family = "910b";
  EXPECT_EQ(operator_evidence(chip, find_operator("Transpose"), 7, mib), Evidence::extrapolated);
}

TEST(Evidence, FollowsKernelKeyChipAndSize) {
  using enum Evidence;
  Chip chip = load_chip("910b3");
  const Operator& transpose = find_operator("Transpose");
  EXPECT_EQ(operator_evidence(chip, transpose, 7, mib), calibrated);
  EXPECT_EQ(operator_evidence(chip, transpose, 10, mib), unmeasured);
  EXPECT_EQ(operator_evidence(chip, transpose, 7, 8 * gib), extrapolated);
  EXPECT_EQ(operator_evidence(load_chip("910a"), find_operator("TensorMove"), 0, mib),
            extrapolated);
  EXPECT_EQ(operator_evidence(chip, find_operator("FusedCopy"), 1, mib), unmeasured);
  chip.hbm_gb_per_s *= 2;
  EXPECT_EQ(operator_evidence(chip, transpose, 7, mib), extrapolated);
}

TEST(Evidence, BelongsToTheUnitAndTheModeThatRan) {
  using enum Evidence;
  Runner runner;
  const auto evidence = [&](const Op& op, DType dtype, LaunchMode mode = LaunchMode::eager) {
    return runner.run({.job = Step{op, dtype}}, {.mode = mode}).kernels.at(0).evidence;
  };
  const op::Transpose turn{{64, 64}, {1, 0}};
  EXPECT_EQ(evidence(turn, DType::float16, LaunchMode::graph), extrapolated);
  EXPECT_EQ(evidence(turn, DType::float64), unmeasured);
  EXPECT_EQ(evidence(op::Cast{{1}, DType::uint64}, DType::int32), extrapolated);
  EXPECT_EQ(evidence(op::TensorMove{{1000}}, DType::float32), unmeasured);
}

TEST(Evidence, BelongsToTheStrategyThatWasMeasured) {
  using enum Evidence;
  const std::vector<std::pair<const char*, Evidence>> table{
      {R"({"op": "ReduceSum", "in": ["float32[84]"]})", calibrated},
      {R"({"op": "ReduceSum", "in": ["int32[84]"]})", unmeasured},
      {R"({"op": "ReduceSum", "in": ["float32[4000000]"]})", unmeasured},
      {R"({"op": "ReduceMean", "in": ["float32[96,50000]"], "axis": 1})", unmeasured},
      {R"({"op": "SoftmaxV2", "in": ["float32[2,50000]"]})", unmeasured},
      {R"({"op": "Mul", "in": ["float32[4096]", "float32[4096]"]})", calibrated},
      {R"({"op": "Mul", "in": ["int64[4096]", "int64[4096]"]})", unmeasured},
      {R"({"op": "Sub", "in": ["int64[4096]", "int64[4096]"]})", extrapolated},
      {R"({"op": "MatMul", "in": ["float16[64,64]", "float16[64,64]"]})", calibrated},
      {R"({"op": "MatMul", "in": ["float16[2,64,64]", "float16[2,64,64]"]})", extrapolated},
      {R"({"op": "MatMul", "in": ["float16[4096,8,8]", "float16[4096,8,8]"]})", unmeasured}};
  Runner runner;
  for (const auto& [text, evidence] : table) {
    const Result result =
        runner.run(parse_workload(text, "case").cases.at(0), {.device = {.timing_only = true}});
    EXPECT_EQ(result.kernels.at(0).evidence, evidence) << text;
  }
}

// The file may gain rows, so the operators may only claim less.
TEST(Evidence, ClaimsOnlyRowsSizesAndKeysThatWereMeasured) {
  const std::string path = "../shared/data/layout_timings.jsonl";
  if (!std::ifstream(path)) GTEST_SKIP() << path << " is absent";
  struct Measured {
    std::multiset<std::int64_t> sizes;
    std::set<std::uint64_t> keys;
  };
  std::map<std::pair<std::string, std::string_view>, Measured> found;
  std::vector<Case> rows = load_workload(path).cases;
  for (const Case& item : load_workload("../shared/data/compute_timings.jsonl").cases) {
    if (item.step() != nullptr) rows.push_back(item);
  }
  std::ranges::copy(load_workload("../shared/data/950_timings.jsonl").cases,
                    std::back_inserter(rows));
  // Only the profile has reductions.
  Measurements profile = load_measurements("../shared/data/kernel_details.csv");
  for (Case& item : profile.workload.cases) {
    item.chip = "910b3";
    if (op_name(item.step()->op).starts_with("Reduce")) rows.push_back(item);
  }
  for (const Case& item : rows) {
    if (!item.measured.unit.empty()) continue;
    const Chip chip = load_chip(item.chip);
    const auto [op, dtype] =
        item.step() != nullptr ? *item.step()
                               : make_plan(find_planner("cann"), *item.request(), chip).steps.at(0);
    const Operator& declared = operator_of(op);
    Measured& measured = found[{chip.family, declared.name}];
    measured.sizes.insert(byte_size(output_shape(op), output_dtype(op, dtype)));
    const LaunchMode mode = item.mode.value_or(LaunchMode::eager);
    measured.keys.insert(
        declared.kernels.at(0).tile({op, dtype, chip, chip.vector_cores, mode}).key);
  }
  for (const Operator& declared : stock_operators()) {
    for (const Coverage& coverage : declared.evidence) {
      SCOPED_TRACE(fmt::format("{} on {}", declared.name, coverage.family));
      const auto& [sizes, keys] = found[{coverage.family, find_operator(declared.name).name}];
      EXPECT_GE(std::ssize(sizes), coverage.rows);
      EXPECT_TRUE(sizes.contains(coverage.least_output_bytes));
      EXPECT_TRUE(sizes.contains(coverage.most_output_bytes));
      EXPECT_THAT(coverage.keys, ::testing::IsSubsetOf(keys));
    }
  }
}

}  // namespace
}  // namespace npusim
