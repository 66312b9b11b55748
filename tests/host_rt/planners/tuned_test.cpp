// Each rule of the tuned planner, and its outlines against the kernels' real tilings.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "host_rt/planners/stock.hpp"
#include "host_rt/planners/tuned/any_step.hpp"
#include "kernels/operator.hpp"
#include "tests/host_rt/planners/random_requests.hpp"
#include "tests/host_rt/runtime_support.hpp"

namespace npusim {
namespace {

using ::testing::ElementsAre;

TensorLayout stored(DType dtype, const View& view, std::int64_t elements = 0) {
  return {dtype, view, std::max(elements, least_storage(view))};
}

Tiling tiling_of_step(const Step& step, const Chip& chip) {
  return operator_of(step.op).kernels.at(0).tile({step.op, step.dtype, chip, chip.vector_cores});
}

// Such as "Slice float16: aligned".
std::vector<std::string> tuned_launches(const CopyRequest& request, const char* preset = "910b2") {
  const Chip chip = load_chip(preset);
  std::vector<std::string> launches;
  for (const Step& step : make_plan(find_planner("tuned"), request, chip).steps) {
    launches.push_back(fmt::format("{} {}", op_name(step.op), dtype_name(step.dtype)));
    if (!std::holds_alternative<op::DeviceCopy>(step.op)) {
      launches.back() += ": " + tiling_of_step(step, chip).strategy;
    }
  }
  return launches;
}

TEST(TunedPlanner, GivesLongRowsToAsStridedAndAMovedLastAxisToTranspose) {
  EXPECT_THAT(tuned_launches({stored(DType::float16, {{8, 12, 384, 64}, {294912, 64, 768, 1}})}),
              ElementsAre("AsStrided float16: rows"));
  EXPECT_THAT(tuned_launches({stored(DType::float16, {{8, 12, 64, 384}, {294912, 64, 1, 768}})}),
              ElementsAre("Transpose float16: scenario 7: matrices"));
}

TEST(TunedPlanner, NeedsNoWhiteListForSpaceToDepth) {
  const View view{{8, 3, 2, 2, 320, 320}, {1228800, 409600, 640, 1, 1280, 2}};
  EXPECT_THAT(tuned_launches({stored(DType::float16, view)}),
              ElementsAre("AsStrided float16: long stepped"));
}

TEST(TunedPlanner, SeesShortRowsAsWiderElements) {
  // Pairs of float16, transposed.
  const View pairs{{2048, 2048, 2}, {2, 4096, 1}};
  EXPECT_THAT(tuned_launches({stored(DType::float16, pairs)}),
              ElementsAre("Transpose int32: scenario 11: aligned matrix"));
  // An odd address rules that out.
  for (const CopyRequest& odd :
       {CopyRequest{stored(DType::float16, {pairs.shape, pairs.strides, 1})},
        CopyRequest{.src = stored(DType::float16, pairs), .alignment_bytes = 2}}) {
    for (const Step& step : make_plan(find_planner("tuned"), odd, load_chip("910b2")).steps) {
      EXPECT_LE(element_bytes(step.dtype), 2);
    }
  }
}

TEST(TunedPlanner, KeepsRefusedTypesOnTheCores) {
  const View turned{{2048, 1024}, {1, 2048}};
  EXPECT_THAT(tuned_launches({stored(DType::float64, turned)}),
              ElementsAre("Transpose int64: scenario 7: matrices"));
  EXPECT_THAT(tuned_launches({stored(DType::bfloat16, turned)}, "310p3"),
              ElementsAre("Transpose float16: scenario 11: aligned matrix"));
}

TEST(TunedPlanner, SlicesFirstAndBroadcastsLast) {
  EXPECT_THAT(tuned_launches(
                  {stored(DType::float16, {{4, 64, 96, 512}, {0, 147456, 1, 288}}, 64 * 147456)}),
              ElementsAre(::testing::StartsWith("Slice"), ::testing::StartsWith("Transpose"),
                          ::testing::StartsWith("BroadcastTo")));
}

TEST(TunedPlanner, FindsASliceThatDoesNotStartWithTheStorage) {
  // From the storage's start, these rows would cross the edge of the rows of 128.
  const CopyRequest request{stored(DType::float16, {{256, 64}, {128, 1}, 96}, 257 * 128)};
  EXPECT_THAT(tuned_launches(request), ElementsAre("Slice float16: aligned"));
  EXPECT_EQ(op_name(make_plan(find_planner("cann"), request, load_chip("910b2")).steps.at(0).op),
            "AsStrided");
}

TEST(TunedPlanner, KeepsViewCopyOnTheCores) {
  const auto into = [](const View& dst) {
    return tuned_launches(
        {stored(DType::float16, dense_view(dst.shape)), stored(DType::float16, dst)});
  };
  // Rows of 28 elements are too short for two breaks, but 56 bytes are not.
  EXPECT_THAT(into({{512, 28, 28}, {900, 30, 1}}), ElementsAre("ViewCopy uint8: short rows"));
  // The source is turned first, where the last axis moves or the destination runs backwards.
  EXPECT_THAT(into({{512, 256}, {1, 1024}}).back(), ::testing::EndsWith("short rows"));
  EXPECT_THAT(into({{512, 256}, {-300, 1}, 511 * 300}).back(), ::testing::EndsWith("short rows"));
}

TEST(TunedPlanner, CastsOnlyTheDistinctElements) {
  const CopyRequest request{stored(DType::float32, dense_view({4096})),
                            stored(DType::float16, dense_view({512, 4096}))};
  const Plan plan = make_plan(find_planner("tuned"), request, load_chip("910b2"));
  ASSERT_EQ(plan.steps.size(), 2);
  EXPECT_EQ(plan.steps[0], (Step{op::Cast{{4096}, DType::float16}, DType::float32}));
}

TEST(TunedPlanner, KeepsWholeBlockStoresOutOfWhatFollowsTheDestination) {
  const auto last = [](std::int64_t rows, std::int64_t spare) {
    return tuned_launches({stored(DType::float16, {{rows, 7}, {1, rows}}),
                           stored(DType::float16, dense_view({rows, 7}), rows * 7 + spare)},
                          "910a")
        .back();
  };
  EXPECT_EQ(last(33, 1), "DeviceCopy float16");
  EXPECT_NE(last(33, 0), "DeviceCopy float16");
  EXPECT_NE(last(32, 1), "DeviceCopy float16");
}

TEST(TunedPlanner, KeepsTheVendorsPlanWhereItsOwnRulesWouldLose) {
  const auto keeps = [](const CopyRequest& request, const char* preset) {
    const Chip chip = load_chip(preset);
    return make_plan(find_planner("tuned"), request, chip).steps ==
           make_plan(find_planner("cann"), request, chip).steps;
  };
  // With merged axes, AsStrided would store these pixels singly, on one core.
  EXPECT_TRUE(keeps({stored(DType::float16, {{256, 256, 3}, {768, 3, -1}, 2})}, "910a"));
  // The AI CPU pays for each element, and int64 would make two of each.
  EXPECT_TRUE(keeps({stored(DType::complex128, dense_view({9600, 4})),
                     stored(DType::complex128, {{9600, 4}, {24, 2}})},
                    "910b2"));
}

TEST(TunedPlanner, LeavesAxesUnmergedWhereThatGivesAsStridedAFasterMode) {
  const View space_to_depth{{1, 2, 2, 16, 14, 14}, {12544, 28, 1, 784, 56, 2}};
  EXPECT_THAT(tuned_launches({stored(DType::float32, space_to_depth)}),
              ElementsAre("AsStrided float32: planes"));
}

TEST(TunedPlanner, CountsTheIdleLanesOfAsStridedsFirstAxisMode) {
  EXPECT_THAT(tuned_launches({stored(DType::float16, {{4096, 32}, {1, 4096}})}, "910a"),
              ElementsAre(::testing::StartsWith("Transpose")));
}

TEST(TunedPlanner, SeesThatSliceLoadsRowsSinglyUnlessItKeepsAll) {
  EXPECT_THAT(tuned_launches({stored(DType::float16, {{500, 1}, {2, 1}, 8}, 1008)}),
              ::testing::Not(ElementsAre("Slice float16: unpad")));
}

TEST(TunedPlanner, CountsTheDeviceCopyThatAKernelWouldNeed) {
  EXPECT_THAT(tuned_launches({stored(DType::int16, dense_view({127})),
                              stored(DType::int16, dense_view({127}), 135)},
                             "310p3"),
              ElementsAre(::testing::StartsWith("TensorMove")));
}

TEST(TunedPlanner, GivesTheAiCpuOnlyTheDistinctElementsToCast) {
  EXPECT_THAT(tuned_launches({stored(DType::float16, {{2048, 8}, {1, 0}}),
                              stored(DType::float64, dense_view({2048, 8}))})
                  .front(),
              "Cast float16: AI CPU");
}

using TunedRuntime = RuntimeFixture;

TEST_F(TunedRuntime, TakesATensorWhoseStorageStartsAtAnOddElement) {
  const Tensor whole = device_ints(runtime, {1 + 2 * 64 * 64});
  const Tensor pairs(Descriptor{.dtype = DType::int32, .shape = {64, 64, 2}},
                     whole.storage().slice(4, 4 * 2 * 64 * 64));
  const Tensor dense = executor.keep(
      executor.contiguous(pairs.with_view({{64, 64, 2}, {2, 128, 1}}), find_planner("tuned")));
  finish(executor);
  const Ints values = dense.values<std::int32_t>();
  for (int i = 0; i < 2 * 64 * 64; ++i)
    ASSERT_EQ(values[i], 1 + i / 128 * 2 + i / 2 % 64 * 128 + i % 2);
}

class TunedOutlines : public ::testing::TestWithParam<const char*> {};

// The outlines follow the kernels' rules, so a change to one must reach the other.
TEST_P(TunedOutlines, NameTheUnitAndNearlyAlwaysTheBlocksOfTheRealTiling) {
  const Chip chip = load_chip(GetParam());
  struct Tally {
    int all = 0;
    int near = 0;
    int far = 0;
  };
  std::map<std::string_view, Tally> tallies;
  const auto check_step = [&](const Step& step) {
    if (op_name(step.op) == "DeviceCopy") return;
    const Tiling tiling = tiling_of_step(step, chip);
    const tuned::Outline outline = tuned::estimate_step(step, false, chip).outline;
    RC_ASSERT(outline.route == tiling.route);
    const auto [fewer, more] = std::minmax(outline.blocks, tiling.blocks);
    Tally& tally = tallies[op_name(step.op)];
    ++tally.all;
    // Chips that store whole blocks lengthen short tiles, which the outlines leave out.
    tally.near += more <= fewer * (chip.dma_unaligned ? 1 : 2) ? 1 : 0;
    tally.far += more > 8 * fewer ? 1 : 0;
  };
  EXPECT_TRUE(rc::check([&] {
    for (int round = 0; round < 5; ++round) {
      const CopyRequest request = random_requests::request(2'000'000);
      std::vector<Plan> plans = tuned_alternatives(request, chip);
      plans.push_back(make_plan(find_planner("cann"), request, chip));
      for (const Plan& plan : plans) std::ranges::for_each(plan.steps, check_step);
    }
  }));
  EXPECT_EQ(tallies.size(), 8);
  for (const auto& [name, tally] : tallies) {
    EXPECT_GE(tally.near, 0.95 * tally.all) << name;
    EXPECT_LE(tally.far, 0.01 * tally.all) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Chips, TunedOutlines, ::testing::Values("910b2", "910a", "310p3"),
                         [](const auto& chip) { return std::string(chip.param); });

}  // namespace
}  // namespace npusim
