// The 950's modes from plan to checked bytes, and what more of a resource does to a copy.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "npu_model/chip/parameters.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/workload/workload.hpp"
#include "tests/support/draws.hpp"

namespace npusim {
namespace {

using draws::between;
using draws::one_of;

class NextChip : public ::testing::Test {
 protected:
  Result run(const std::string& text, const RunOptions& options) {
    const Case item = text.starts_with('{') ? parse_workload(text, "case").cases.at(0)
                                            : load_workload(text).cases.at(0);
    return runner_.run(item, options);
  }
  KernelResult timed(const std::string& text, const std::string& chip,
                     const std::vector<std::string>& settings = {},
                     const std::string& planner = "cann") {
    return run(text, {.chip = load_chip(chip),
                      .settings = settings,
                      .planner = planner,
                      .device = {.timing_only = true}})
        .kernels.at(0);
  }

  Runner runner_;
};

TEST_F(NextChip, EachOfTheVendorsModesIsTakenByItsRuleAndIsExact) {
  struct Row {
    std::string op;
    std::uint64_t key;
    std::string keys;
  };
  const std::vector<Row> rows{
      {"Transpose", 10000, R"("input": [1, 4096, 8], "perm": [1, 0, 2])"},
      {"Transpose", 10001, R"("input": [301, 77], "perm": [1, 0])"},
      {"Transpose", 10002, R"("input": [40000, 3, 3, 3], "perm": [0, 3, 2, 1])"},
      {"Transpose", 10003, R"("input": [401, 401, 7], "perm": [1, 0, 2])"},
      {"Transpose", 10004, R"("input": [170, 181, 33], "perm": [1, 0, 2])"},
      {"Transpose", 10005, R"("input": [9, 11, 10, 11, 9, 11], "perm": [5, 4, 3, 2, 1, 0])"},
      {"Transpose", 10006, R"("input": [1009, 1021], "perm": [1, 0])"},
      {"Slice", 100, R"("input": [9, 50, 128], "offsets": [1, 1, 1], "size": [8, 40, 127])"},
      {"Slice", 102, R"("input": [9, 50, 128], "offsets": [1, 1, 1], "size": [8, 40, 3])"},
      {"Slice", 300, R"("input": [50000, 7], "offsets": [0, 1], "size": [50000, 3])"},
      {"Slice", 301, R"("input": [9000, 33], "offsets": [0, 1], "size": [9000, 17])"},
      {"Slice", 400, R"("input": [900, 33], "offsets": [0, 1], "size": [900, 5])"},
      {"StridedSlice", 100,
       R"("input": [90, 33], "begin": [0, 0], "end": [90, 33], "step": [2, 1])"},
      {"StridedSlice", 102,
       R"("input": [900, 8], "begin": [0, 0], "end": [900, 7], "step": [1, 1])"},
      {"StridedSlice", 200,
       R"("input": [90, 330], "begin": [0, 0], "end": [90, 330], "step": [2, 17])"},
      {"StridedSlice", 300,
       R"("input": [90, 330], "begin": [0, 0], "end": [90, 330], "step": [2, 3])"},
      {"AsStrided", 100, R"("size": [50, 33], "strides": [70, 1])"},
      {"AsStrided", 101, R"("size": [40000, 7], "strides": [70, 1])"},
      {"AsStrided", 200, R"("size": [600, 500], "strides": [1, 600])"},
      {"AsStrided", 300, R"("size": [50, 33], "strides": [0, 0])"},
      {"AsStrided", 400, R"("size": [50, 33], "strides": [1, 70])"},
      {"AsStrided", 500, R"("size": [5000, 9], "strides": [1, 3])"},
      {"BroadcastTo", 11000, R"("input": [500, 1], "output": [500, 3])"},
      {"BroadcastTo", 11001, R"("input": [500, 1], "output": [500, 33])"},
      {"BroadcastTo", 11002, R"("input": [1, 20001], "output": [3, 20001])"},
      {"BroadcastTo", 11003, R"("input": [3, 1], "output": [3, 20001])"},
      {"BroadcastTo", 11006, R"("input": [500], "output": [500])"},
      {"BroadcastTo", 11007, R"("input": [1], "output": [500])"}};
  for (const auto& [op, key, keys] : rows) {
    SCOPED_TRACE(op + " " + keys);
    const Result result = run(fmt::format(R"({{"op": "{}", "dtype": "float32", {}}})", op, keys),
                              {.chip = load_chip("950pr"), .device = {.check = true}});
    ASSERT_EQ(result.error, "");
    EXPECT_EQ(result.verified, true);
    EXPECT_EQ(result.kernels.at(0).tiling_key, key);
  }
}

TEST_F(NextChip, AFeatureBringsItsModesToAnyChipAndItsLackTakesThemAway) {
  const std::string small = "float16[301,77].t()";
  const std::string framed =
      R"({"view": "float16[64,28,28]", "dst": "float16[64,30,30][:,1:29,1:29]"})";
  EXPECT_EQ(timed(small, "910b2", {"simt.threads=2048"}).strategy, "threads");
  EXPECT_EQ(timed(small, "950pr", {"simt.threads=0"}).strategy, timed(small, "910b2").strategy);
  EXPECT_EQ(timed("float32[1009,1021].t()", "910b2", {"vector.has_register_gather=true"}).strategy,
            "gather");
  const std::string shuffled = "float16[3,360,3,640,3].permute(0,2,1,4,3)";
  EXPECT_EQ(timed(shuffled, "910b2", {"dma.max_dims=5"}).strategy,
            timed(shuffled, "910b2").strategy);
  EXPECT_EQ(timed("float8_e4m3fn[301,77].t()", "950pr").unit, Unit::vector);
  EXPECT_EQ(timed("float8_e4m3fn[301,77].t()", "910b2").unit, Unit::ai_cpu);
  const std::string far_apart = R"({"view": "uint8[2,3]", "dst": "uint8[2,3000000000][:,:6:2]"})";
  EXPECT_EQ(timed(far_apart, "950pr").strategy, "rows");
  EXPECT_EQ(timed(framed, "950pr").unit, Unit::vector);
  EXPECT_EQ(timed(framed, "950pr", {"simt.threads=0"}).unit, Unit::ai_cpu);
}

TEST_F(NextChip, TunedAvoidsTheVendorsSlowModeAndFusedUsesTheNewUnits) {
  // Threads pay for each element, so `tuned` sees these rows as fewer and wider ones.
  const std::string view = "uint8[256,64,128].permute(1,0,2)";
  const auto device_us = [&](const char* planner) {
    const RunOptions options{
        .chip = load_chip("950pr"), .planner = planner, .device = {.timing_only = true}};
    return run(view, options).device_us;
  };
  EXPECT_LT(device_us("tuned"), 0.8 * device_us("cann"));
  EXPECT_LT(device_us("fused"), 0.8 * device_us("cann"));
  const auto fused = [&](const std::string& text) {
    return timed(text, "950pr", {}, "fused").strategy;
  };
  EXPECT_EQ(fused("float32[64,4000][:,::100]"), "threads");
  EXPECT_EQ(fused("bfloat16[8,512,32,32].permute(0,2,1,3)"), "nd-load");
}

TEST_F(NextChip, ASmallCopyLeavesNoCoreASecondTile) {
  const double even = timed("int8[999424,6][:,:2]", "950pr").us;
  EXPECT_NEAR(timed("int8[1000000,6][:,:2]", "950pr").us, even, 0.05 * even);
}

TEST_F(NextChip, OnlyMeasuredBinsCountAsCalibrated) {
  const std::string view = "float32[2048,2048].t()";
  for (const char* chip : {"950pr", "Ascend950PR_9589", "Ascend910_9382"}) {
    EXPECT_EQ(timed(view, chip).evidence, Evidence::calibrated) << chip;
  }
  for (const char* chip : {"950pr_9579", "950dt_9591", "910_9362"}) {
    EXPECT_EQ(timed(view, chip).evidence, Evidence::extrapolated) << chip;
  }
}

TEST_F(NextChip, ShorterLinesAreNamedAsTooFewBytesInFlightUntilMoreRequestsMakeUpForThem) {
  const std::string move = R"({"op": "TensorMove", "dtype": "uint8", "input": [8388608]})";
  std::vector<std::string> settings{"vector.cores=8", "l2.line_bytes=128"};
  const KernelResult starved = timed(move, "910b2", settings);
  settings.emplace_back("dma.outstanding_requests=256");
  const KernelResult fed = timed(move, "910b2", settings);
  EXPECT_EQ(starved.bound, Bound::in_flight);
  EXPECT_NE(fed.bound, Bound::in_flight);
  EXPECT_LT(fed.us, 0.75 * starved.us);
}

// Up to 4 MiB, with axes in any order, gaps, steps and repeats.
Case drawn_view() {
  const DType dtype = one_of({DType::uint8, DType::float16, DType::float32, DType::int64});
  std::int64_t most = (std::int64_t{1} << between(14, 22)) / element_bytes(dtype);
  View view;
  std::int64_t stride = 1;
  for (std::int64_t axis = 0, rank = between(2, 4); axis < rank; ++axis) {
    const std::int64_t extent = std::min(
        most, one_of({between(2, 8), between(2, 70), 16 * between(1, 16), between(2, 3000)}));
    most /= extent;
    const std::int64_t step = one_of({1, 1, 1, 1, 1, 0, 2, 3});
    const std::int64_t place = between(0, 1) == 0 ? 0 : between(0, axis);
    view.shape.insert(view.shape.begin() + place, extent);
    view.strides.insert(view.strides.begin() + place, stride * step);
    if (step > 0) stride *= extent * step + one_of({0, 0, 0, 1, 16});
  }
  return {.name = "drawn", .job = CopyRequest{{dtype, view, least_storage(view)}}};
}

TEST_F(NextChip, TwiceAResourceSlowsNoViewByFivePercentUnderFused) {
  std::vector<Case> views;
  ASSERT_TRUE(rc::check([&] { views.push_back(drawn_view()); }));
  for (const char* preset : {"910b2", "950pr"}) {
    const Chip base = load_chip(preset);
    const auto times_on = [&](const Chip& chip) {
      std::vector<double> times;
      for (const Case& item : views) {
        const Result result =
            runner_.run(item, {.chip = chip, .planner = "fused", .device = {.timing_only = true}});
        EXPECT_EQ(result.error, "");
        times.push_back(result.device_us);
      }
      return times;
    };
    const std::vector<double> before = times_on(base);
    for (const char* key :
         {"ub.kib", "l2.mib", "l2.gb_per_s", "hbm.gb_per_s", "dma.load_bytes_per_cycle",
          "dma.store_bytes_per_cycle", "dma.outstanding_requests", "dma.max_dims"}) {
      Chip richer = base;
      set_parameter(richer, key, std::min(2 * get_parameter(base, key), find_parameter(key).most));
      const std::vector<double> after = times_on(richer);
      for (std::size_t n = 0; n < views.size(); ++n) {
        const View& view = views[n].request()->src.view;
        EXPECT_LE(after[n], 1.05 * before[n])
            << preset << " with more " << key << ": " << format_dims(view.shape)
            << format_dims(view.strides);
      }
    }
  }
}

}  // namespace
}  // namespace npusim
