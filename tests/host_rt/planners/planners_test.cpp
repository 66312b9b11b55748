// The planners without a chip model: their plans are carried out on numbered bytes.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>

#include "base/error.hpp"
#include "host_rt/planners/axes.hpp"
#include "host_rt/planners/stock.hpp"
#include "tests/host_rt/planners/paper_run.hpp"
#include "tests/host_rt/planners/random_requests.hpp"

namespace npusim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

using paper::indices_of;

const Chip& chip_with_unaligned_moves() {
  static const Chip chip = load_chip("910b2");
  return chip;
}

const Chip& chip_of_whole_blocks() {
  static const Chip chip = load_chip("910a");
  return chip;
}

RC_GTEST_PROP(Planners, EveryPlanMovesTheRightElements, ()) {
  const CopyRequest request = random_requests::request(200);
  RC_LOG(random_requests::describe(request));
  for (const Chip& chip : {chip_with_unaligned_moves(), chip_of_whole_blocks()}) {
    for (const Planner& planner : all_planners()) {
      RC_ASSERT(paper::moves_the_right_bytes(make_plan(planner, request, chip), request));
    }
    for (const Plan& plan : tuned_alternatives(request, chip)) {
      RC_ASSERT(paper::moves_the_right_bytes(plan, request));
    }
  }
}

RC_GTEST_PROP(Planners, OverlappingCopiesReadTheSourceFirst, ()) {
  const Dims shape{random_requests::between(1, 6), random_requests::between(1, 6)};
  CopyRequest request{random_requests::window(shape, DType::int32),
                      random_requests::window(shape, DType::int32)};
  const std::int64_t size = std::max(request.src.storage_elements, request.dst->storage_elements);
  request.src.storage_elements = request.dst->storage_elements = size;
  request.aliasing = request.src.view.offset == request.dst->view.offset ? Aliasing::same_address
                                                                         : Aliasing::overlapping;
  const Dims before = paper::numbered_from(0, size);
  for (const Planner& planner : all_planners()) {
    Dims storage = paper::bytes_of(before, DType::int32);
    paper::carry_out(make_plan(planner, request, chip_with_unaligned_moves()), request, storage,
                     storage);
    RC_ASSERT(storage == paper::bytes_of(paper::elements_after(request, before), DType::int32));
  }
}

TensorLayout layout_of(const View& view, DType dtype = DType::float16) {
  return {dtype, view, least_storage(view)};
}

std::vector<std::string_view> ops_of(const Plan& plan) {
  std::vector<std::string_view> names;
  names.reserve(plan.steps.size());
  for (const Step& step : plan.steps) names.push_back(op_name(step.op));
  return names;
}

std::vector<std::string_view> planned_ops(std::string_view planner, const CopyRequest& request,
                                          const Chip& chip = chip_with_unaligned_moves()) {
  return ops_of(make_plan(find_planner(planner), request, chip));
}

TEST(CannPlanner, AddsADeviceCopyOnChipsWithoutUnalignedMoves) {
  CopyRequest request{layout_of({{4, 8}, {1, 4}}), layout_of(dense_view({4, 8}, 3))};
  EXPECT_THAT(planned_ops("cann", request, chip_of_whole_blocks()), ElementsAre("Transpose"));
  ++request.dst->storage_elements;
  EXPECT_THAT(planned_ops("cann", request, chip_of_whole_blocks()),
              ElementsAre("Transpose", "DeviceCopy"));
  EXPECT_THAT(planned_ops("cann", request), ElementsAre("Transpose"));
  request.src = layout_of(dense_view({4, 8}));
  EXPECT_THAT(planned_ops("cann", request, chip_of_whole_blocks()), ElementsAre("TensorMove"));
}

TEST(CannPlanner, CastsThenGrowsBoolInOneStep) {
  const CopyRequest request{layout_of(dense_view({8})),
                            layout_of({{3, 8}, {9, 1}}, DType::boolean)};
  EXPECT_THAT(planned_ops("cann", request), ElementsAre("Cast", "BroadcastTo", "ViewCopy"));
}

TEST(CannPlanner, LeavesAloneWhatNeedsNoCopy) {
  const TensorLayout dense = layout_of(dense_view({4, 8}, 5));
  EXPECT_THAT(planned_ops("cann", {dense, dense, Aliasing::same_address}), IsEmpty());
  EXPECT_THAT(planned_ops("cann", {layout_of({{0, 8}, {1, 9}}), layout_of({{0, 8}, {0, 0}})}),
              IsEmpty());
  EXPECT_THAT(planned_ops("cann", {{DType::float16, {{4, 8}, {1, 4}}, 32, Format::fractal_nz}}),
              IsEmpty());
}

TEST(CannPlanner, EachSwitchChangesItsOwnRuleAlone) {
  const std::map<std::string, std::pair<CopyRequest, std::vector<std::string_view>>> switched{
      {"cann-no-white-list",
       {{{DType::float16,
          {{4, 512, 2, 2, 120, 120}, {33177600, 57600, 240, 1, 480, 2}},
          132710400}},
        {"Slice", "Transpose"}}},
      {"cann-no-64-rule",
       {{{DType::float16, {{2, 8, 64}, {64, 384, 1}}, 3072}}, {"Slice", "Transpose"}}},
      {"cann-no-bool-detour", {{layout_of({{5, 33}, {0, 1}}, DType::boolean)}, {"BroadcastTo"}}},
      {"cann-merge-axes", {{layout_of({{1, 8, 4}, {0, 1, 8}})}, {"Transpose"}}},
  };
  for (const auto& [owner, example] : switched) {
    const auto& [request, changed] = example;
    EXPECT_NE(planned_ops("cann", request), changed);
    for (const auto& [planner, unused] : switched) {
      EXPECT_EQ(planned_ops(planner, request),
                planner == owner ? changed : planned_ops("cann", request))
          << planner << " on the view of " << owner;
    }
  }
}

TEST(ViewCopyPlanner, ReadsTheSourceAsItLies) {
  const auto plan = [](const CopyRequest& request) {
    return ops_of(make_plan(view_copy_planner(), request, chip_with_unaligned_moves()));
  };
  const TensorLayout dense = layout_of(dense_view({4, 8}));
  EXPECT_THAT(plan({layout_of({{4, 8}, {1, 4}}), dense}), ElementsAre("ViewCopy"));
  EXPECT_THAT(plan({layout_of(dense_view({1, 1})), layout_of({})}), ElementsAre("TensorMove"));
  EXPECT_THAT([&] { plan({dense, layout_of(dense.view, DType::int8)}); },
              ThrowsMessage<Error>(HasSubstr("equal types")));
  EXPECT_THAT([&] { plan({layout_of(dense_view({8})), dense}); },
              ThrowsMessage<Error>(HasSubstr("equal shapes")));
}

TEST(FusedPlanner, MergesAxesIntoOneLaunch) {
  const CopyRequest request{layout_of({{6, 5, 4, 3}, {8, 0, 300, 100}, 7}, DType::boolean)};
  const Plan plan = make_plan(find_planner("fused"), request, chip_with_unaligned_moves());
  const op::FusedCopy expected{{{6, 5, 12}, {8, 0, 100}}, dense_view({6, 5, 12})};
  EXPECT_EQ(plan.base, 7);
  EXPECT_THAT(plan.steps, ElementsAre(Step{expected, DType::boolean}));
}

TEST(FusedPlanner, CastsWithoutAPassThatASideDoesNotNeed) {
  const View turned{{4, 8}, {1, 4}};
  const View sliced{{4, 8}, {9, 1}};
  const auto plan = [](const View& src, const View& dst) {
    return planned_ops("fused", {layout_of(src), layout_of(dst, DType::float32)});
  };
  EXPECT_THAT(plan(turned, turned), ElementsAre("Cast"));
  EXPECT_THAT(plan(turned, sliced), ElementsAre("Cast", "FusedCopy"));
  EXPECT_THAT(plan(sliced, turned), ElementsAre("FusedCopy", "Cast"));
}

TEST(ValidateRequest, NamesTheCause) {
  const TensorLayout good = layout_of({{4, 8}, {1, 4}});
  const auto in_format = [&](Format format) {
    return TensorLayout{good.dtype, good.view, 32, format};
  };
  const std::vector<std::pair<CopyRequest, std::string>> refused{
      {{{good.dtype, dense_view({4, 8}), 31}}, "storage holds 31"},
      {{{DType::string, good.view, 32}}, "string"},
      {{{DType::int64, good.view, std::int64_t{1} << 62}}, "does not fit in 64 bits"},
      {{good, TensorLayout{good.dtype, good.view, 31}}, "dst: the view reaches element 31"},
      {{good, layout_of({{4, 8}, {0, 1}})}, "addresses one element twice"},
      {{good, layout_of(dense_view({5, 8}))}, "does not broadcast"},
      {{good, layout_of(good.view, DType::complex64)}, "Cast cannot"},
      {{in_format(Format::nchw), in_format(Format::nhwc)}, "format NCHW"},
  };
  for (const auto& entry : refused) {
    EXPECT_THAT([&] { validate_request(entry.first); },
                ThrowsMessage<Error>(HasSubstr(entry.second)));
  }
  EXPECT_NO_THROW(validate_request({good, in_format(Format::nhwc)}));
}

TEST(PlannerRegistry, SuggestsAndReplaces) {
  EXPECT_THAT([] { find_planner("fuzed"); }, ThrowsMessage<Error>(HasSubstr("'fused'")));
  EXPECT_THAT([] { find_planner("zzzzzz"); }, ThrowsMessage<Error>(HasSubstr("cann, as-strided")));
  EXPECT_THROW(register_planner({.name = "hollow"}), Error);

  const std::size_t known = all_planners().size();
  const Planner stock = find_planner("as-strided");
  register_planner({stock.name, "replaced", stock.plan});
  EXPECT_EQ(find_planner(stock.name).description, "replaced");
  EXPECT_EQ(all_planners().size(), known);
  register_planner(stock);
}

RC_GTEST_PROP(SelfOverlap, AgreesWithListingEveryIndex, ()) {
  for (int round = 0; round < 10; ++round) {
    View view{.offset = 2000};
    for (std::int64_t axes = random_requests::between(1, 4); axes > 0; --axes) {
      view.shape.push_back(random_requests::between(1, 5));
      view.strides.push_back(random_requests::between(-40, 40));
    }
    const Dims indices = indices_of(view);
    const bool twice = std::set(indices.begin(), indices.end()).size() < indices.size();
    RC_ASSERT(addresses_an_element_twice(view) == twice);
  }
}

TEST(SelfOverlap, DecidesHugeViews) {
  EXPECT_EQ(addresses_an_element_twice(dense_view({1 << 20, 1 << 20, 1 << 20})), false);
  EXPECT_EQ(addresses_an_element_twice({{100'000, 100'003}, {100'003, 100'000}}), false);
  EXPECT_EQ(addresses_an_element_twice({{100'001, 100'004}, {100'003, 100'000}}), true);
}

TEST(SelfOverlap, RefusesWhatItCannotProve) {
  // Distinct powers of two keep all subset sums apart, but the shared high bit hides that.
  View view{Dims(25, 2), {}};
  for (int axis = 0; axis < 25; ++axis) view.strides.push_back((1 << 30) + (1 << axis));
  const CopyRequest request{layout_of({}), layout_of(view)};
  EXPECT_THAT([&] { validate_request(request); }, ThrowsMessage<Error>(HasSubstr("too many axes")));
}

TEST(Relabelling, TakesViewsThatAreDenseInSomeOrder) {
  EXPECT_TRUE(is_dense_in_some_order({{3, 1, 4, 5}, {1, 0, 15, 3}, 9}));
  EXPECT_FALSE(is_dense_in_some_order({{3, 4}, {1, 4}}));
  EXPECT_FALSE(is_dense_in_some_order({{3, 4}, {0, 1}}));
  EXPECT_FALSE(is_dense_in_some_order({{3, 4}, {-4, 1}, 8}));
}

}  // namespace
}  // namespace npusim
