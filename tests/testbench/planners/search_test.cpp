// Every planner on the simulated chips, the lower bound, and the planners that search.
#include "testbench/run/search.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "npu_model/chip/chip_file.hpp"
#include "testbench/run/lower_bound.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/workload/workload.hpp"
#include "tests/host_rt/planners/random_requests.hpp"

namespace npusim {
namespace {

void check_a_few(int rounds, const std::function<void()>& property) {
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess = std::max(parameters.maxSuccess * rounds / 100, 1);
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

class PlannersOnChip : public ::testing::TestWithParam<std::string> {};

TEST_P(PlannersOnChip, AreByteExactAndNoneBeatsBestOrTheBound) {
  register_search_planners();
  Runner runner;
  RunOptions options{.chip = load_chip(GetParam()), .device = {.check = true}};
  check_a_few(8, [&] {
    const CopyRequest request = random_requests::request(20'000);
    RC_LOG(random_requests::describe(request));
    options.l2 = random_requests::one_in(2) ? L2State::warm : L2State::cold;
    std::map<std::string, Cycles> cycles;
    for (const Planner& planner : all_planners()) {
      options.planner = planner.name;
      const Result result = runner.run({.name = "random", .job = request}, options);
      RC_ASSERT(result.error == "");
      RC_ASSERT(result.verified == true);
      const auto taken = static_cast<double>(result.cycles);
      RC_ASSERT(plan_floor(result.plan, *options.chip, conditions_for({}, options)).cycles() <=
                taken);
      RC_ASSERT(request_floor(request, *options.chip, conditions_for({}, options)).cycles() <=
                taken);
      cycles[planner.name] = result.cycles;
    }
    for (const auto& [planner, taken] : cycles) {
      RC_ASSERT(cycles["best"] <= taken);
      RC_ASSERT(cycles["best-stock"] <= taken || planner == "fused" || planner == "best");
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Presets, PlannersOnChip, ::testing::ValuesIn(chip_preset_names()),
                         [](const auto& chip) { return chip.param; });

TEST(PlanSearch, EveryCandidateIsByteExact) {
  Runner runner;
  const RunOptions options{.chip = load_chip("910b2"), .device = {.check = true}};
  check_a_few(25, [&] {
    const CopyRequest request = random_requests::request(20'000);
    RC_LOG(random_requests::describe(request));
    for (const Candidate& candidate : all_candidates(request, *options.chip)) {
      const Result result =
          runner.run({.name = "random", .job = request}, options, {.plan = &candidate.plan});
      RC_ASSERT(result.error == "");
      RC_ASSERT(result.verified == true);
    }
  });
}

TEST(PlanSearch, PruningKeepsTheFastestCandidateOfEachL2State) {
  // The small L2 makes bytes, not launches, decide what is pruned.
  RunOptions options{.chip = load_chip("910b2"), .device = {.timing_only = true}};
  options.chip->l2_mib = 1;
  Runner runner;
  for (const char* view :
       {"float16[512,48,80][:, 16:32].permute(1,0,2)", "bool[1,4096].expand(1024,4096)"}) {
    const Case item = load_workload(view).cases.front();
    for (const L2State l2 : {L2State::cold, L2State::warm}) {
      options.l2 = l2;
      Cycles fastest = std::numeric_limits<Cycles>::max();
      for (const Candidate& candidate : all_candidates(*item.request(), *options.chip)) {
        const Cycles taken = runner.run(item, options, {.plan = &candidate.plan}).cycles;
        EXPECT_LE(plan_floor(candidate.plan, *options.chip, conditions_for({}, options)).cycles(),
                  taken)
            << candidate.origin;
        fastest = std::min(fastest, taken);
      }
      options.planner = "best";
      EXPECT_EQ(runner.run(item, options).cycles, fastest) << view;
    }
  }
}

TEST(PlanSearch, BestStockUsesOnlyStockKernels) {
  const CopyRequest request{{DType::float16, {{4, 12, 80}, {80, 960, 1}}, 12 * 960}};
  for (const Candidate& candidate : stock_candidates(request, load_chip("910b2"))) {
    for (const Step& step : candidate.plan.steps) EXPECT_NE(op_name(step.op), "FusedCopy");
  }
}

TEST(LowerBound, CountsALaunchAndTheBytesThatMustMove) {
  Chip chip = load_chip("910b2");
  chip.clock_mhz = 1000;
  chip.hbm_gb_per_s = 100;
  chip.l2_mib = 1;
  const auto floor = [&](const View& view, L2State l2) {
    return request_floor({{DType::uint8, view, least_storage(view)}}, chip, {.l2 = l2});
  };
  const View turned{{2048, 2048}, {1, 2048}};
  EXPECT_DOUBLE_EQ(
      floor(turned, L2State::cold).launch_cycles,
      chip.firmware_task_start_ns + chip.firmware_block_start_ns + chip.scalar_entry_cycles);
  EXPECT_DOUBLE_EQ(floor(turned, L2State::cold).byte_cycles, (4 + 3) * mib / 100.0);
  EXPECT_DOUBLE_EQ(floor(turned, L2State::warm).byte_cycles, (3 + 3) * mib / 100.0);
  // Repeated and overlapping elements are read once.
  EXPECT_DOUBLE_EQ(floor({{2048, 2048}, {0, 1}}, L2State::cold).byte_cycles,
                   (2048 + 3 * mib) / 100.0);
  EXPECT_DOUBLE_EQ(floor({{2048, 2048}, {1, 1}}, L2State::cold).byte_cycles,
                   (2048 + 3 * mib) / 100.0);
  // A column costs a whole line for each element.
  EXPECT_DOUBLE_EQ(floor({{100}, {8192}}, L2State::cold).byte_cycles, chip.l2_line_bytes);
  EXPECT_EQ(floor(dense_view({64}), L2State::cold).cycles(), 0);

  chip.link_device_copy_gb_per_s = 400;
  const Plan by_dma{.steps = {{op::TensorMove{{400}}, DType::uint8}}};
  EXPECT_DOUBLE_EQ(plan_floor(by_dma, chip, {}).cycles(), chip.firmware_task_start_ns + 1);
  chip.ai_cpu_start_us = chip.ai_cpu_element_ns = 0;
  EXPECT_EQ(floor(turned, L2State::cold).cycles(), 0);
}

}  // namespace
}  // namespace npusim
