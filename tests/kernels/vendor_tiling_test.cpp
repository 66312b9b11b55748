// The choices of the vendor's tilings, against its rules and the block counts of real profiles.
#include <gmock/gmock.h>

#include "tests/kernels/kernel_rig.hpp"

namespace npusim::test {
namespace {

using enum DType;

Tiling on_910b(const Op& op, DType dtype, const std::string& preset = "910b2") {
  return tile_op(op, dtype, load_chip(preset));
}

TEST(VendorTiling, TransposeTakesTheFirstScenarioThatMatchesOnEveryCore) {
  struct Row {
    std::uint64_t scenario;
    DType dtype;
    Dims input, perm;
  };
  for (const Row& row : std::vector<Row>{{0, float16, {1, 4096, 8}, {1, 0, 2}},
                                         {6, float16, {10, 20}, {1, 0}},
                                         {9, float16, {64, 64, 256}, {1, 0, 2}},
                                         {12, float16, {64, 64, 4096}, {1, 0, 2}},
                                         {11, float32, {2048, 2048}, {1, 0}},
                                         {10, float16, {96, 128, 64}, {0, 2, 1}},
                                         {3, float16, {3, 2, 60000}, {1, 0, 2}},
                                         {7, float32, {1009, 1021}, {1, 0}},
                                         {1, float32, {2, 511, 7, 127}, {0, 2, 1, 3}},
                                         {2, float16, {5, 7, 512}, {1, 0, 2}},
                                         {5, float16, {16, 512, 72}, {1, 0, 2}},
                                         {5, int64, {32, 5}, {1, 0}},
                                         {13, float32, {1024, 4}, {1, 0}}}) {
    const Tiling tiling = on_910b(op::Transpose{row.input, row.perm}, row.dtype);
    EXPECT_EQ(tiling.key, row.scenario) << format_dims(row.input);
    EXPECT_THAT(tiling.strategy, ::testing::StartsWith(fmt::format("scenario {}:", row.scenario)));
    EXPECT_EQ(tiling.blocks, 48);
  }
}

TEST(VendorTiling, SmallTilesHaveTheVendorsSides) {
  const auto tile_rows = [](std::int64_t row) {
    const Tiling tiling = on_910b(op::Transpose{{64, 512, row}, {1, 0, 2}}, float16);
    return element_count(tiling.tile_shape) / row;
  };
  EXPECT_EQ(tile_rows(128), 15 * 15);
  EXPECT_EQ(tile_rows(72), 5 * 5);
}

TEST(VendorTiling, AsStridedTakesTheFirstModeThatMatches) {
  const auto mode = [](const Dims& size, const Dims& strides) {
    return on_910b(op::AsStrided{size, strides}, float16).strategy;
  };
  EXPECT_EQ(mode({8, 12, 384, 64}, {294912, 64, 768, 1}), "rows");
  EXPECT_EQ(mode({512, 256}, {1024, 2}), "long stepped");
  EXPECT_EQ(mode({512, 8, 16}, {4096, 1, 8}), "planes");
  EXPECT_EQ(mode({512, 3, 49, 32}, {4704, 32, 96, 1}), "short rows");
  EXPECT_EQ(mode({100, 100}, {1, 100}), "all in");
  EXPECT_EQ(mode({512, 64, 64}, {1024, 2, 0}), "broadcast");
  EXPECT_EQ(mode({768, 768}, {1, 768}), "first axis");
  EXPECT_EQ(mode({8, 56, 56, 96}, {301056, 56, 1, 3136}), "elements");
}

TEST(VendorTiling, BlockCountsAreThoseOfRealProfiles) {
  EXPECT_EQ(on_910b(op::AsStrided{{32, 84, 64}, {128, 4096, 1}}, bfloat16, "910b3").blocks, 2);
  EXPECT_EQ(on_910b(op::AsStrided{{4, 84, 64}, {128, 512, 1}}, bfloat16, "910b3").blocks, 1);
  EXPECT_EQ(on_910b(op::AsStrided{{12, 1024, 512}, {1536, 18432, 1}}, float16).blocks, 33);
  EXPECT_EQ(on_910b(op::Slice{{2, 8193}, {0, 0}, {2, 8192}}, int32).blocks, 2);
  EXPECT_EQ(on_910b(op::StridedSlice{{1, 8}, {0, 0}, {1, 1}, {1, 1}}, int64).blocks, 48);
  EXPECT_EQ(on_910b(op::Cast{{4608}, float32}, float16).blocks, 5);
}

TEST(VendorTiling, SliceTakesTheFirstModeThatMatches) {
  const auto mode = [](const Dims& input, const Dims& size) {
    return on_910b(op::Slice{input, Dims(input.size()), size}, float16).strategy;
  };
  EXPECT_EQ(mode({64, 100}, {32, 100}), "one axis");
  EXPECT_EQ(mode({4096, 128}, {4096, 64}), "aligned");
  EXPECT_EQ(mode({4096, 100}, {4096, 33}), "whole rows");
  EXPECT_EQ(mode({4096, 1000}, {4096, 33}), "unpad");
  EXPECT_EQ(mode({4096, 1000}, {4096, 999}), "ragged");
  EXPECT_EQ(mode({64, 1000}, {64, 999}), "plain");
}

TEST(VendorTiling, OneColumnOfShortRowsFillsAllLanes) {
  for (const auto& [dtype, longest] :
       {std::pair{DType::int8, 64}, {float16, 160}, {DType::float32, 168}, {DType::int64, 168}}) {
    for (std::int64_t row = 2; row <= longest; ++row) {
      const auto tiling = on_910b(op::Slice{{1536, row}, {0, 1}, {1536, 1}}, dtype);
      EXPECT_GE(element_count(tiling.tile_shape), 16) << dtype_name(dtype) << " " << row;
    }
  }
}

TEST(VendorTiling, AnItemTooLargeForALaneDoesNotShrinkTheTile) {
  EXPECT_THAT(on_910b(op::Transpose{{768, 196, 32}, {0, 2, 1}}, float16).tile_shape,
              ::testing::ElementsAre(1, 32, 196));
  EXPECT_GT(
      element_count(on_910b(op::BroadcastTo{{28672, 1, 3}, {28672, 50, 3}}, uint8).tile_shape),
      2000);
  EXPECT_GT(
      element_count(
          on_910b(op::StridedSlice{{4095, 1245}, {0, 1}, {4095, 226}, {1, 14}}, uint8).tile_shape),
      16 * 17);
}

TEST(VendorTiling, WhatTheCoresRefuseGoesElsewhere) {
  const auto into = [](const View& dst) { return op::ViewCopy{dense_view(dst.shape), dst}; };
  EXPECT_EQ(on_910b(op::Transpose{{64, 64}, {1, 0}}, float64).route, Route::ai_cpu);
  EXPECT_EQ(on_910b(op::Cast{{1}, uint64}, int32).route, Route::ai_cpu);
  EXPECT_EQ(on_910b(op::Slice{{9, 9}, {0, 0}, {4, 4}}, bfloat16, "910a").route, Route::ai_cpu);
  EXPECT_EQ(on_910b(into({{64, 28, 28}, {900, 30, 1}}), float16).route, Route::ai_cpu);
  EXPECT_EQ(on_910b(into({{64, 28, 32}, {2000, 40, 1}}), float16).route, Route::cores);
  EXPECT_EQ(on_910b(op::TensorMove{{400'000}}, uint8).route, Route::dma);
  EXPECT_EQ(on_910b(op::TensorMove{{400'001}}, uint8).route, Route::cores);
}

TEST(VendorTiling, ALargerBufferOrMoreCoresGetUsed) {
  for (const Op& op : {Op{op::Transpose{{16384, 16384}, {1, 0}}}, Op{op::TensorMove{{1 << 28}}},
                       Op{op::AsStrided{{1 << 20, 128}, {256, 1}}},
                       Op{op::Slice{{1 << 20, 256}, {0, 0}, {1 << 20, 128}}}}) {
    const Tiling base = on_910b(op, float16);
    const auto with = [&](const char* setting) {
      return tile_op(op, float16, chip_with("910b2", {setting}));
    };
    EXPECT_GT(element_count(with("ub.kib=384").tile_shape), element_count(base.tile_shape))
        << op_name(op);
    EXPECT_GT(with("vector.cores=96").blocks, base.blocks) << op_name(op);
  }
}

}  // namespace
}  // namespace npusim::test
