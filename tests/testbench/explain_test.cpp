#include <gmock/gmock.h>

#include "base/text_file.hpp"
#include "testbench/studies/explain/explanation.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Explain : public ::testing::Test {
 protected:
  // A small chip with slow memory reaches its limits on small views.
  Explanation explain(const std::string& view, std::vector<std::string> settings = {}) {
    settings.insert(settings.begin(), {"vector.cores=4", "cube.cores=0"});
    return explain_case(runner, load_workload(view).cases.at(0),
                        {.settings = settings, .device = {.timing_only = true}});
  }

  static double what_if_ratio(const Explanation& explanation, std::string_view change) {
    const auto found = std::ranges::find(explanation.what_ifs, change, &WhatIf::change);
    return explanation.what_ifs.at(found - explanation.what_ifs.begin()).device_us /
           explanation.result.device_us;
  }

  Runner runner;
};

TEST_F(Explain, BlamesNddmaAndThreadsForTheirOwnPace) {
  const Explanation by_nddma = explain("int8[300000,6][:,:2]", {"dma.max_dims=5"});
  EXPECT_THAT(limit_sentence(by_nddma), HasSubstr("N-dimensional engine"));
  const Explanation by_threads = explain("float32[300,301].t()", {"simt.threads=2048"});
  EXPECT_THAT(limit_sentence(by_threads),
              AllOf(HasSubstr("its threads"), Not(HasSubstr("too few"))));
}

TEST_F(Explain, BlamesWastedLinesAndAFasterHbmBearsThatOut) {
  const std::vector<std::string> slow_hbm{"hbm.gb_per_s=20"};
  const std::vector sides{explain("float16[64,4096][:, :2048]", slow_hbm),
                          explain("float16[4096,512][:, :32]", slow_hbm)};
  EXPECT_THAT(limit_sentence(sides[0]), AllOf(HasSubstr("HBM"), HasSubstr("wastes little")));
  EXPECT_THAT(limit_sentence(sides[1]),
              AllOf(HasSubstr("HBM"), HasSubstr("64 B"), HasSubstr("2.0 MiB to use 256")));
  EXPECT_THAT(comparison_sentences(sides[0], sides[1]),
              AllOf(StartsWith("B takes"), HasSubstr("fetches 2.0 MiB")));
  EXPECT_THAT(comparison_sentences(sides[1], sides[0]), StartsWith("A takes"));
  EXPECT_THAT(comparison_sentences(sides[0], sides[0]), HasSubstr("same time"));
  EXPECT_NEAR(what_if_ratio(sides[1], "HBM twice as fast"), 0.5, 0.05);
  EXPECT_NEAR(what_if_ratio(sides[1], "L2 twice as fast"), 1, 0.05);

  const std::string text = explanation_text(sides);
  for (const char* row : {"planner's rule", "tiling key", "tile shape", "useful reads",
                          "mean read burst", "L2 read hits", "core imbalance", "wait MTE2"}) {
    EXPECT_THAT(text, HasSubstr(row));
  }
}

TEST_F(Explain, DoesNotCountTheGapsThatLoadsTakeAsUseful) {
  const Explanation every_other = explain("float16[256,1024][:, ::2]", {"hbm.gb_per_s=20"});
  EXPECT_EQ(every_other.longest_kernel().useful_read_bytes(), every_other.result.output_bytes);
  EXPECT_NEAR(*every_other.longest_kernel().fetch_factor(), 2, 0.05);
  EXPECT_THAT(remedy_sentence(every_other), HasSubstr("saves most"));
}

TEST_F(Explain, NamesTheCauseInWords) {
  const std::vector<std::string> all_cores{"vector.cores=48"};
  const Explanation cold = explain("float16[1024,512][:, :300]", all_cores);
  EXPECT_THAT(limit_sentence(cold), HasSubstr("limited by cold code"));
  EXPECT_LT(what_if_ratio(cold, "--code warm"), 0.8);

  const Explanation tiny = explain("int64[32,5].t()", all_cores);
  EXPECT_THAT(limit_sentence(tiny), HasSubstr("limited by waiting for its tiling"));
  EXPECT_LT(what_if_ratio(tiny, "--mode graph"), 0.6);

  EXPECT_THAT(limit_sentence(explain("float32[2,64,7,127].permute(0,2,1,3)")),
              AllOf(HasSubstr("slow path (scenario 1"), HasSubstr("224 of them singly")));
  EXPECT_THAT(limit_sentence(explain("float16[2,1000000][:, :900000]", all_cores)),
              HasSubstr("too few blocks with work: 2 on 48 cores"));
  EXPECT_THAT(limit_sentence(explain("float64[64,64].t()")),
              AllOf(HasSubstr("runs on the AI CPU"), HasSubstr("does not take float64")));
}

TEST_F(Explain, BlamesTheRateOfMovesAndNoTilingThatIsCompiledIn) {
  const Explanation ragged = explain("float16[2047,2049].t()", {"vector.cores=48"});
  EXPECT_THAT(limit_sentence(ragged), HasSubstr("so many separate moves"));
  EXPECT_GT(what_if_ratio(ragged, "L2 twice as fast"), 0.95);

  const Explanation graph = explain_case(runner, load_workload("float16[64,64].t()").cases.at(0),
                                         {.code = CodeState::warm, .mode = LaunchMode::graph});
  EXPECT_THAT(limit_sentence(graph), AllOf(HasSubstr("its arguments"), Not(HasSubstr("tiling"))));
}

TEST_F(Explain, BusyStalledAndIdleMakeTheWhole) {
  const Explanation explanation = explain("float16[256,300].permute(1,0)");
  const KernelRun run = explanation.longest_kernel();
  for (const isa::Pipe pipe : isa::all_pipes) {
    ASSERT_EQ(run.busy_percent(pipe).has_value(), isa::has_pipe(isa::CoreKind::vector, pipe));
    if (!run.busy_percent(pipe)) continue;
    EXPECT_GT(*run.busy_percent(pipe), 0);
    EXPECT_GT(*run.idle_percent(pipe), 0);
    EXPECT_DOUBLE_EQ(*run.busy_percent(pipe) + *run.stalled_percent(pipe) + *run.idle_percent(pipe),
                     100);
  }
}

TEST_F(Explain, CopesWithNoKernelAndWithABadCase) {
  const Explanation dense = explain("float16[8,8]");
  const Explanation turned = explain("float16[8,8].permute(1,0)");
  const Explanation bad = explain("float16[8,8]", {"vector.cores=0"});
  EXPECT_THAT(explanation_text(std::vector{dense, turned}), HasSubstr("A needs no kernel"));
  EXPECT_THAT(limit_sentence(explain("float16[8,64][:, :32]")), Not(HasSubstr("bandwidth")));
  EXPECT_THAT(explanation_text(std::vector{turned, bad}), HasSubstr("vector.cores"));
}

}  // namespace
}  // namespace npusim
