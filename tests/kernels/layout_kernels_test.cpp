// Each stock layout kernel on each kind of chip, the corners of the DMA rules, and tiling choices.
#include <gmock/gmock.h>

#include <set>

#include "kernels/fused/fused_copy/fused_copy.hpp"
#include "kernels/lib/strided/copy_plan.hpp"
#include "tests/kernels/kernel_rig.hpp"

namespace npusim::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

op::FusedCopy fused(const Dims& shape, const Dims& strides, std::int64_t offset = 0) {
  return {{shape, strides, offset}, dense_view(shape)};
}

class LayoutKernels : public ::testing::TestWithParam<const char*> {
 protected:
  void expect_dense_copy(const Op& op, DType dtype, const View& view) {
    EXPECT_EQ(rig.copy_error(op, dtype, view, dense_view(view.shape)), "") << op_name(op);
  }

  KernelRig rig{load_chip(GetParam())};
};

TEST_P(LayoutKernels, EachMakesItsViewDense) {
  expect_dense_copy(op::Transpose{{3, 50, 70}, {2, 0, 1}}, DType::float16,
                    {{70, 3, 50}, {1, 3500, 70}});
  expect_dense_copy(op::Slice{{40, 90}, {3, 7}, {30, 61}}, DType::int8, {{30, 61}, {90, 1}, 277});
  expect_dense_copy(op::StridedSlice{{40, 90}, {1, 1}, {40, 99}, {2, 3}}, DType::float32,
                    {{20, 30}, {180, 3}, 91});
  expect_dense_copy(op::BroadcastTo{{9, 1}, {4, 9, 33}}, DType::int64, {{4, 9, 33}, {0, 1, 0}});
  expect_dense_copy(op::AsStrided{{50, 7}, {2, 1}, 3}, DType::complex64, {{50, 7}, {2, 1}, 3});
  expect_dense_copy(op::TensorMove{{800001}}, DType::uint8, dense_view({800001}));
}

TEST_P(LayoutKernels, TakeScalarsAndHighRanks) {
  expect_dense_copy(op::AsStrided{{}, {}, 3}, DType::float16, {{}, {}, 3});
  View reversed_bits{Dims(max_rank, 1), Dims(max_rank, 1)};
  for (std::size_t bit = 0; bit < 13; ++bit) {
    reversed_bits.shape[2 * bit] = 2;
    reversed_bits.strides[2 * bit] = std::int64_t{1} << bit;
  }
  expect_dense_copy(op::AsStrided{reversed_bits.shape, reversed_bits.strides}, DType::int8,
                    reversed_bits);
}

TEST_P(LayoutKernels, ViewCopyLeavesTheGapsAlone) {
  // Columns, rows just past a block, and a small transposition.
  for (const View& dst :
       {View{{300}, {3}, 1}, View{{40, 33}, {35, 1}, 2}, View{{3, 32, 2}, {128, 1, 32}}}) {
    const View src = dense_view(dst.shape);
    EXPECT_EQ(rig.copy_error(op::ViewCopy{src, dst}, DType::uint8, src, dst), "");
  }
}

TEST_P(LayoutKernels, GapsMayPassTheLimitsOfOneMove) {
  constexpr std::int64_t rows = 5;
  constexpr std::int64_t pitch = std::int64_t{3} << 29;
  for (const std::int64_t step : {1, 3}) {
    rig.host.reset();
    const DeviceAddress src = rig.host.allocate(rows * pitch, [](std::int64_t at, auto out) {
      for (std::byte& byte : out) byte = static_cast<std::byte>(at++ / pitch);
    });
    const std::int64_t taken = ceil_div(rows, step);
    const DeviceAddress dst = rig.host.allocate(taken * 64);
    op::FusedCopy copy = fused({taken, 64}, {step * pitch, 1});
    copy.tuning.blocks = 1;
    rig.launch(stock_kernel("FusedCopy"), copy, DType::uint8, {src, dst});
    Bytes expected;
    for (std::int64_t row = 0; row < rows; row += step) expected.insert(expected.end(), 64, row);
    EXPECT_EQ(rig.host.download<std::uint8_t>(dst, taken * 64), expected);
  }
}

TEST_P(LayoutKernels, AtomicCleanZeroesOnlyItsOutput) {
  for (const std::int64_t bytes : {0, 6, 100, 100'002}) {
    rig.host.reset();
    Bytes storage = random_bytes(bytes + 50, 1);
    const DeviceAddress base = rig.host.upload(storage);
    rig.launch(stock_kernel("AtomicClean"), op::TensorMove{{bytes}}, DType::uint8, {base + 2});
    std::fill_n(storage.begin() + 2, bytes, 0);
    EXPECT_EQ(first_difference(rig.host.download<std::uint8_t>(base, bytes + 50), storage), "");
  }
}

TEST_P(LayoutKernels, CastRaisesTheFlagOnlyForAnOverflow) {
  const auto flag_after = [&](std::uint8_t last) {
    Bytes src(20'000, 1);
    src.back() = last;
    rig.run(op::Cast{{20'000}, DType::int8}, DType::uint8, src, src);
    return rig.host.download<std::uint32_t>(rig.overflow_flag, 1).front();
  };
  EXPECT_EQ(flag_after(128), 1U);
  EXPECT_EQ(flag_after(127), 0U);
}

INSTANTIATE_TEST_SUITE_P(Chips, LayoutKernels, ::testing::Values("910b2", "910a", "310p3"),
                         [](const auto& chip) { return std::string(chip.param); });

TEST(CopyTiling, PicksTheStrategyThatSuitsTheView) {
  const Chip chip = load_chip("910b2");
  const auto strategy = [&](const op::FusedCopy& copy, DType dtype) {
    return tile_op(copy, dtype, chip).strategy;
  };
  EXPECT_EQ(strategy(fused({4096, 1024}, {2048, 1}), DType::float16), "rows");
  EXPECT_EQ(strategy(fused({64, 4096, 16}, {16, 1024, 1}), DType::float16), "blocks");
  EXPECT_EQ(strategy(fused({2048, 2048}, {1, 2048}), DType::float16), "transpose");
  EXPECT_EQ(strategy(fused({256, 3025, 8}, {24200, 1, 3025}), DType::float32), "transpose");
  EXPECT_EQ(strategy(fused({8192, 4000}, {1, 0}), DType::float16), "fill");
  EXPECT_EQ(strategy(fused({1 << 20}, {-1}, 1 << 20), DType::float32), "gather");
  EXPECT_EQ(strategy(fused({1 << 20, 3}, {1, 1 << 20}), DType::uint8), "interleave");
}

TEST(CopyTiling, SkewedRowsKeepTransposesFreeOfBankConflicts) {
  KernelRig rig(load_chip("910b2"));
  const op::FusedCopy copy = fused({512, 512}, {1, 512});
  for (const DType dtype : {DType::uint8, DType::float16, DType::float32}) {
    EXPECT_EQ(rig.copy_error(copy, dtype, copy.src, copy.dst), "");
    EXPECT_EQ(rig.tiling.strategy, "transpose");
    EXPECT_EQ(rig.record.bank_conflict_cycles, 0);
  }
}

TEST(CopyTiling, PatchesSpreadOverCoresOnlyWhereTheyCannotMeet) {
  KernelRig rig(load_chip("910a"));
  const auto blocks_for_column = [&](std::int64_t stride, kernels::Strategy strategy) {
    const op::FusedCopy copy{dense_view({2000}),
                             {{2000}, {stride}},
                             {.blocks = 4, .variant = static_cast<std::int64_t>(strategy)}};
    EXPECT_EQ(rig.copy_error(copy, DType::float32, copy.src, copy.dst), "");
    return rig.tiling.blocks;
  };
  EXPECT_EQ(blocks_for_column(8, kernels::Strategy::rows), 4);
  EXPECT_EQ(blocks_for_column(7, kernels::Strategy::rows), 1);
  // Each block has its spans to itself.
  EXPECT_EQ(blocks_for_column(7, kernels::Strategy::patch), 4);
}

TEST(CopyTiling, AChipThatStoresExactlyRewritesOnlyTheGapsThatTheVendorDoes) {
  const auto strategy = [](const View& dst, const char* preset) {
    return tile_op(op::FusedCopy{dense_view(dst.shape), dst}, DType::float16, load_chip(preset))
        .strategy;
  };
  const View one_pitch{{4096, 64}, {128, 2}};
  const View two_pitches{{4096, 64}, {130, 2}};
  EXPECT_EQ(strategy(one_pitch, "910b2"), "patch");
  EXPECT_NE(strategy(two_pitches, "910b2"), "patch");
  EXPECT_EQ(strategy(two_pitches, "910a"), "patch");
}

TEST(CopyTiling, LaunchesNoMoreBlocksThanKeepTheMemoryBusy) {
  // A core stores 64 bytes a cycle, so 14 would reach the peak of HBM even if it only took stores.
  const op::FusedCopy copy = fused({8, 384, 12, 64}, {294912, 64, 24576, 1});
  EXPECT_LE(tile_op(copy, DType::float16, load_chip("910b2")).blocks, 16);
  EXPECT_GT(
      tile_op(copy, DType::float16, chip_with("910b2", {"dma.store_bytes_per_cycle=16"})).blocks,
      16);
}

TEST(CopyTiling, LoadsAcrossOddSteps) {
  KernelRig rig(load_chip("910b2"));
  const op::FusedCopy copy = fused({128, 128, 2}, {1157, 9, 1});
  EXPECT_EQ(rig.copy_error(copy, DType::uint8, copy.src, copy.dst), "");
  EXPECT_EQ(rig.tiling.strategy, "interleave");
  EXPECT_LT(rig.record.duration(), 5 * 1800);
}

TEST(CopyTiling, APatchIsOrderedBeforeTheStoreThatOverlapsIt) {
  // The buffer holds eight of a row's nine elements, so the ninth is patched in.
  KernelRig rig(chip_with("910a", {"vector.cores=1", "ub.kib=48"}));
  op::FusedCopy copy = fused({8, 9}, {486, 27});
  copy.tuning.variant = 6;
  EXPECT_EQ(rig.copy_error(copy, DType::float32, copy.src, copy.dst), "");
  EXPECT_EQ(rig.tiling.tile_shape, (Dims{1, 8}));
}

TEST(CopyTiling, ALargerBufferTakesLargerTilesAndBeyondThePresetsOnlyWhereTheyClearlyGain) {
  const auto tile_elements = [](const op::FusedCopy& copy, const std::string& setting) {
    return element_count(tile_op(copy, DType::uint8, chip_with("910b2", {setting})).tile_shape);
  };
  const op::FusedCopy by_hbm = fused({8192, 8192}, {1, 8192});
  EXPECT_LT(tile_elements(by_hbm, "ub.kib=32"), tile_elements(by_hbm, "ub.kib=192"));
  EXPECT_EQ(tile_elements(by_hbm, "ub.kib=192"), tile_elements(by_hbm, "ub.kib=1024"));
  const op::FusedCopy cramped = fused({2047, 5, 15}, {26, 106444, 532220});
  EXPECT_LT(tile_elements(cramped, "ub.kib=192"), tile_elements(cramped, "ub.kib=1024"));
}

TEST(CopyTiling, LoadsOfMoreAxesSpeedUpATransposeOfSparseBytes) {
  const auto cycles = [](const std::string& setting) {
    KernelRig rig(chip_with("910b2", {setting}));
    const op::FusedCopy copy = fused({24, 128}, {2, 64});
    EXPECT_EQ(rig.copy_error(copy, DType::uint8, copy.src, copy.dst), "");
    return rig.record.duration();
  };
  EXPECT_LT(cycles("dma.max_dims=5"), cycles("dma.max_dims=2"));
}

TEST(CopyTiling, RefusesABufferThatHoldsNoTile) {
  Chip chip = load_chip("910a");
  chip.ub_kib = 2;
  for (const Op& op : {Op{fused({100}, {2})}, Op{op::Cast{{100}}}}) {
    EXPECT_THAT([&] { tile_op(op, DType::float16, chip); },
                ThrowsMessage<Error>(HasSubstr("ub.kib is 2")));
  }
}

TEST(CopyTiling, EachTuningWorthSearchingGivesAnotherTiling) {
  const Chip chip = load_chip("910b2");
  op::FusedCopy copy = fused({12, 384, 64}, {64, 768, 1});
  std::set<std::vector<std::byte>> tilings{tile_op(copy, DType::float16, chip).data};
  const std::vector<op::FusedTuning> tunings = fused_tunings(copy, DType::float16, chip);
  EXPECT_GE(tunings.size(), 4U);
  for (const op::FusedTuning& tuning : tunings) {
    copy.tuning = tuning;
    EXPECT_TRUE(tilings.insert(tile_op(copy, DType::float16, chip).data).second);
  }
}

}  // namespace
}  // namespace npusim::test
