// The cann planner against plans that the vendor's optimizer gives.
#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "testbench/workload/case_json.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

// A reference step lists only the parameters that are compared.
void expect_reference_plan(const Case& item, const nlohmann::ordered_json& expected,
                           const Chip& chip) {
  ASSERT_NE(item.request(), nullptr) << item.origin;
  const Plan plan = make_plan(find_planner("cann"), *item.request(), chip);
  EXPECT_EQ(plan.base, expected["base"].get<std::int64_t>()) << item.origin;
  ASSERT_EQ(plan.steps.size(), expected["steps"].size()) << item.origin;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    EXPECT_NO_THROW(validate_op(plan.steps[i].op, plan.steps[i].dtype)) << item.origin;
    nlohmann::ordered_json step = op_to_json(plan.steps[i].op);
    for (const auto& parameter : expected["steps"][i].items()) {
      EXPECT_EQ(step[parameter.key()], parameter.value()) << item.origin;
    }
  }
}

void expect_reference_plans(const std::string& path) {
  const Chip chip = load_chip("910b2");
  std::ifstream lines(path);
  for (const Case& item : load_workload(path).cases) {
    std::string line;
    ASSERT_TRUE(std::getline(lines, line));
    expect_reference_plan(item, nlohmann::ordered_json::parse(line)["plan"], chip);
  }
}

TEST(ReferencePlans, OurSelection) {
  expect_reference_plans("tests/testbench/planners/cann_plans.jsonl");
}

TEST(ReferencePlans, TheWholeSet) {
  const std::string folder = "../shared/data/";
  if (!std::ifstream(folder + "plans.jsonl")) GTEST_SKIP() << folder << " is absent";
  for (const char* name : {"plans", "planner_rules", "model_views", "training_views"}) {
    expect_reference_plans(folder + name + ".jsonl");
  }
}

}  // namespace
}  // namespace npusim
