// The kernels' own constants under draws, on a chip whose parameters stay nominal.
#include <gmock/gmock.h>

#include <set>

#include "kernels/lib/tile_io.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

Chip with_kernels_of_draw(std::int64_t draw) {
  Chip chip = load_chip("910b2");
  chip.draw = draw;
  return chip;
}

// How many different times the case takes over a few draws.
std::size_t distinct_times(const Case& item, RunOptions options) {
  Runner runner;
  std::set<Cycles> times;
  options.device.timing_only = true;
  for (std::int64_t draw = 0; draw <= 6; ++draw) {
    options.chip = with_kernels_of_draw(draw);
    const Result result = runner.run(item, options);
    EXPECT_TRUE(result.ok()) << result.error;
    times.insert(result.cycles);
  }
  return times.size();
}

TEST(KernelDraws, EveryStockKernelsCodeMovesInsideItsRange) {
  for (const Kernel& kernel : stock_kernels()) {
    for (const KernelVariant& variant : kernel.variants) {
      const UncertainCount code =
          variant.code_bytes.nominal != 0 ? variant.code_bytes : kernel.code_bytes;
      std::set<std::int64_t> sizes;
      for (std::int64_t draw = 1; draw <= 20; ++draw)
        sizes.insert(code.on(with_kernels_of_draw(draw)));
      EXPECT_EQ(code.on(with_kernels_of_draw(0)), code.nominal);
      EXPECT_THAT(*sizes.begin(),
                  ::testing::AllOf(::testing::Ge(code.least), ::testing::Lt(code.nominal)))
          << kernel.name;
      EXPECT_THAT(*sizes.rbegin(),
                  ::testing::AllOf(::testing::Gt(code.nominal), ::testing::Le(code.most)))
          << kernel.name;
    }
  }
}

TEST(KernelDraws, CodeAndSetUpEachChangeAKernelsTime) {
  const Workload workload = parse_workload(R"json(
{"op": "Transpose", "dtype": "float32", "input": [300,200], "perm": [1,0]}
{"op": "Transpose", "dtype": "float16", "input": [9,7,5,3,11], "perm": [3,1,4,0,2]}
{"op": "Slice", "dtype": "int8", "input": [8,64], "offsets": [0,0], "size": [8,32]}
{"op": "StridedSlice", "dtype": "int32", "input": [8,64], "begin": [0,0], "end": [8,64], "step": [2,2]}
{"op": "BroadcastTo", "dtype": "int32", "input": [1,64], "output": [8,64]}
{"op": "AsStrided", "dtype": "int32", "input": [512], "size": [4,16], "strides": [64,1], "offset": 0}
{"op": "TransData", "dtype": "float16", "input": [32,32], "format": "ND", "to_format": "FRACTAL_NZ", "output": [2,2,16,16]}
{"view": "float16[64,64]", "dst": "float16[64,128][:, :64]"}
{"view": "float16[64,64].t()", "planner": "fused"}
{"op": "Add", "in": ["float32[8,64]", "float32[8,1]"]}
{"op": "ReduceMax", "in": ["float32[8,64]"], "axis": 1}
{"op": "SoftmaxV2", "in": ["float32[8,64]"]}
{"op": "RmsNorm", "in": ["float32[8,64]", "float32[64]"]}
{"op": "ConcatD", "in": ["float32[8,64]", "float32[8,64]"], "axis": 0}
{"op": "MatMul", "in": ["float16[32,64]", "float16[64,32]"]}
{"op": "FlashAttentionScore", "in": ["float16[1,1,32,64]", "float16[1,1,32,64]", "float16[1,1,32,64]"]}
)json",
                                           "kernels");
  for (const Case& item : workload.cases) {
    // A graph pays no set-up, and code that stays in a large enough cache is not fetched.
    EXPECT_GT(distinct_times(item, {.mode = LaunchMode::graph}), 1) << item.name;
    EXPECT_GT(distinct_times(item, {.settings = {"icache.vector_kib=64"}, .code = CodeState::warm}),
              1)
        << item.name;
  }
  EXPECT_EQ(distinct_times(workload.cases[0], {.code = CodeState::warm, .mode = LaunchMode::graph}),
            1);
}

TEST(KernelDraws, TheCountsOfAProductsLoopChangeItsTime) {
  const Workload product = parse_workload(
      R"({"op": "MatMul", "in": ["float16[32,4096]", "float16[4096,32]"]})", "product");
  EXPECT_GT(distinct_times(product.cases[0], {.code = CodeState::warm, .mode = LaunchMode::graph}),
            1);
}

TEST(KernelDraws, APlainNumberStaysAndAMultipleFollowsItsCount) {
  const Chip chip = with_kernels_of_draw(3);
  const Kernel kernel{.code_bytes = 8 * kib};
  EXPECT_EQ(kernel.code_bytes.on(chip), 8 * kib);
  const Op op = op::TensorMove{{8}};
  EXPECT_EQ(kernels::scalar_costs({op, DType::int8, chip, 1}, 120).setup_cycles,
            120 * chip.scalar_issue_cycles);

  constexpr UncertainCount count{"mine", 1000, 0, 2000, Origin::assumed};
  EXPECT_NE(count.on(chip), 1000);
  EXPECT_EQ((2 * count).on(chip), 2 * count.on(chip));
}

}  // namespace
}  // namespace npusim
