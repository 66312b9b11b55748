// Sweeps of one key at a time, of joined keys, towards a chip, and of several workloads.
#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/sweep/models.hpp"
#include "testbench/studies/sweep/walk.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class SweepDesigns : public Program {
 protected:
  SweepDesigns() {
    write("heads.jsonl", R"json({"name": "heads", "tensors": {"x": "float16[64,96]"}, "sequence": [
        {"out": "t", "copy": "x.t()"}, {"out": "y", "op": "Mul", "in": ["t", "t"]}]})json");
  }

  std::vector<nlohmann::json> rows(const std::string& options) {
    EXPECT_EQ(shell("rm -f r; $N sweep --timing-only --out r --json " + options), 0) << err_;
    return rows_of(out_);
  }

  nlohmann::json run(const std::string& options) {
    EXPECT_EQ(shell("$N run --timing-only --json " + options), 0) << err_;
    return rows_of(out_).at(0);
  }
};

TEST_F(SweepDesigns, TheAnswerQuotesOnlyFiguresOfTheModelsThatItNames) {
  ASSERT_EQ(shell("$N sweep heads.jsonl 'float16[512,512].t()' --timing-only --one-at-a-time "
                  "--vary l2.turn_ns=1 --out r"),
            0);
  EXPECT_THAT(out_, ::testing::ContainsRegex("saves [0-9.]+% of the whole step, on heads"));
}

TEST_F(SweepDesigns, AWalkIsRefusedUnlessEveryStepHasACost) {
  expect_refusal("$N sweep heads.jsonl --timing-only --towards 910b3 --cost vector=-8 --out r",
                 "there is none for cube");
}

TEST_F(SweepDesigns, OneAtATimeRunsTheBaseOnceAndEachValueAlone) {
  const auto swept = rows(
      "heads.jsonl --one-at-a-time --set l2.mib=48 --vary vector.cores=2,4.8e+1 --vary "
      "l2.mib=48,96 --vary vector.has_gather=1 --vary chip=Ascend910B2,910b4 --vary planner=cann");
  ASSERT_EQ(swept.size(), 4);
  EXPECT_TRUE(swept[0]["change"].is_null());
  EXPECT_EQ(swept[0]["vector.cores"], 48);
  EXPECT_EQ(swept[1]["l2.mib"], 48);
  EXPECT_EQ(swept[3]["vector.cores"], 40);
  const std::vector<std::string> alike{"", "--set vector.cores=2", "--set l2.mib=96",
                                       "--chip 910b4"};
  for (std::size_t i = 0; i < alike.size(); ++i) {
    const nlohmann::json alone = run("heads.jsonl --set l2.mib=48 " + alike[i]);
    EXPECT_EQ(swept[i]["chip"], alone["chip"]) << i;
    EXPECT_EQ(swept[i]["cycles"], alone["cycles"]) << i;
  }
}

TEST_F(SweepDesigns, EachResumesJoinsItsShardsAndReportsTheSamePage) {
  for (const std::string design :
       {"--vary vector.cores=2,48 --vary l2.line_bytes+dma.outstanding_requests=256+128",
        "--one-at-a-time --vary vector.cores=2 --vary planner=fused", "--towards 910b3"}) {
    for (const std::string file : {"csv", "jsonl"}) {
      const std::string sweep = fmt::format(
          "$N sweep heads.jsonl views.jsonl --timing-only --draws 1 --jobs 1 {} --out ", design);
      ASSERT_EQ(shell(fmt::format("rm -f ?.{1}; {0}w.{1} --html w.html", sweep, file)), 0) << err_;
      const std::string printed = out_;
      const std::string whole = folder_.read("w." + file);
      EXPECT_THAT(printed, AllOf(HasSubstr("whole step: heads"), HasSubstr("mean of 2 models")));

      ASSERT_EQ(shell(fmt::format("{0}a.{1} --shard 1/2 --html a.html && {0}b.{1} --shard 2/2 && "
                                  "cat a.{1} b.{1} > r.{1}",
                                  sweep, file)),
                0)
          << err_;
      EXPECT_THAT(folder_.read("a.html"), HasSubstr("The sweep is unfinished"));
      ASSERT_EQ(shell("$N report --html r.html r." + file), 0) << err_;
      EXPECT_THAT(printed, ::testing::StartsWith(out_));
      EXPECT_EQ(folder_.read("r.html"), folder_.read("w.html"));

      ASSERT_EQ(shell(fmt::format("truncate -s -30 r.{1}; {0}r.{1}", sweep, file)), 0) << err_;
      EXPECT_THAT(err_, HasSubstr("; 1 to go"));
      EXPECT_EQ(folder_.read("r." + file), whole);
    }
    // The reasons survive CSV.
    EXPECT_EQ(shell("$N report w.csv --gains c && $N report w.jsonl --gains j && cmp c j"), 0);
    EXPECT_TRUE(rows_of(folder_.read("c")).back()["model"].is_string());
    EXPECT_TRUE(rows_of(folder_.read("c")).front()["limit_before"].is_string());
  }
}

TEST_F(SweepDesigns, NoneResumesFromAnothersRows) {
  const std::string sweep = "$N sweep heads.jsonl --timing-only --out r ";
  ASSERT_EQ(shell(sweep + "--one-at-a-time --vary ub.kib=96"), 0) << err_;
  for (const char* other : {"--vary ub.kib=96,192", "--towards 910b4",
                            "--one-at-a-time --vary ub.kib=96 --vary l2.mib=8"}) {
    expect_refusal(sweep + other, "other options or other values");
  }
  ASSERT_EQ(shell(sweep + "--one-at-a-time --vary ub.kib=64,96 --cost ub.kib=64:-1"), 0) << err_;
  EXPECT_THAT(err_, HasSubstr("2 rows already; 1 to go"));
}

TEST_F(SweepDesigns, ACrossedSweepSaysWhichPointIsItsBase) {
  const std::string sweep = "$N sweep heads.jsonl --out r.csv --vary planner=fused,cann --vary ";
  ASSERT_EQ(shell(sweep + "ub.kib=384,96"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("The base is the point planner=cann ub.kib=384, since the values "
                              "leave out ub.kib=192"));
  ASSERT_EQ(shell(sweep + "ub.kib=384,96,192"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("The base is the point planner=cann ub.kib=192, which is 910b2."));
}

TEST_F(SweepDesigns, GainsAreThoseOfTheRows) {
  const auto swept = rows("heads.jsonl --one-at-a-time --vary clock_mhz=900 --gains g.csv");
  ASSERT_EQ(shell("$N report r --gains - --cost clock_mhz=900:-4"), 0) << err_;
  std::map<std::string, nlohmann::json> means;
  for (const auto& row : rows_of(out_)) {
    if (row["kind"] == "mean" && row["clock_mhz"] == 900) means[row["measure"]] = row;
  }
  for (const auto& [measure, field] :
       {std::pair("step", "device_us"), std::pair("copies", "copy_us"),
        std::pair("total", "total_us")}) {
    const double gain = 1 - swept.at(1)[field].get<double>() / swept[0][field].get<double>();
    EXPECT_LT(gain, 0);
    EXPECT_NEAR(means.at(measure)["gain"].get<double>(), gain, 1e-8);
    EXPECT_NEAR(means.at(measure)["gain_per_cost"].get<double>(), gain / 4, 1e-8);
  }
  EXPECT_THAT(folder_.read("g.csv"), HasSubstr("\nclock_mhz=900,900,copies,model,heads,"));
}

TEST_F(SweepDesigns, JoinedKeysMoveTogether) {
  write("a+b.toml", "extends = '910b4'\n");
  const auto swept = rows("heads.jsonl --vary 'HBM.gb_per_s + chip+l2=1e+3+a+b.toml+warm'");
  ASSERT_EQ(swept.size(), 1);
  EXPECT_EQ(swept[0]["base_chip"], "a+b.toml");
  EXPECT_EQ(swept[0]["hbm.gb_per_s"], 1000);
  EXPECT_EQ(swept[0]["cycles"],
            run("heads.jsonl --chip 910b4 --set hbm.gb_per_s=1000 --l2 warm")["cycles"]);
  expect_refusal("$N sweep heads.jsonl --vary chip+l2=a+b.toml+warm --out x --html a+b.toml",
                 "same file");
}

TEST_F(SweepDesigns, CoupledParametersAreNamedWithTheWayToJoinThem) {
  const std::string sweep = "rm -f r; $N sweep heads.jsonl --one-at-a-time --out r --vary ";
  ASSERT_EQ(shell(sweep + "l2.line_bytes=256"), 0) << err_;
  const std::string joint = "l2.line_bytes+dma.outstanding_requests=256+128";
  EXPECT_THAT(out_, AllOf(HasSubstr("from 32.0 KiB to 16.0 KiB"), HasSubstr("--vary " + joint)));
  ASSERT_EQ(shell(sweep + joint), 0) << err_;
  EXPECT_THAT(out_, Not(HasSubstr("bytes in flight")));

  for (const auto& [broken, mended] :
       {std::pair("l2.line_bytes=64", "l2.line_bytes+l2.sector_bytes=64+64"),
        std::pair("dma.outstanding_requests=8",
                  "dma.outstanding_requests+dma.chunk_requests=8+8")}) {
    expect_refusal(sweep + broken, std::string("--vary ") + mended);
    EXPECT_THAT(folder_.read("r"), HasSubstr(mended));
    EXPECT_EQ(shell(sweep + mended), 0) << err_;
  }
}

TEST_F(SweepDesigns, BadInputIsRefusedBeforeAnyRow) {
  for (const auto& [options, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "needs --vary or --towards"},
           {"heads.jsonl --vary l2=warm", "given twice"},
           {"views.jsonl --vary l2=warm --gains views.jsonl", "same file"},
           {"--towards 910b4 --vary l2=warm", "neither --vary"},
           {"--towards 910b2", "no step to take"},
           {"--towards 910b4 --cost ub=1", "the sweep's steps are clock_mhz, vector"},
           {"--vary ub.kib+l2.mib=96", "needs 2 parts"},
           {"--vary ub.kib+ub.kib=96+96", "names ub.kib twice"},
           {"--vary ub.kib+l2.mib=96+8 --vary ub.kib=64", "varied twice"},
           {"--vary ub.kib=96 --cost ub.kib=2", "as in ub.kib=96:2.5"},
           {"--vary ub.kib=96 --cost ub.kib=96:nan", "with a number"},
           {"--vary ub.kib=96 --cost ub.kib=69:1", "the sweep's values are 96"},
           {"--vary ub.kib=96 --cost ub.kib=96:1,96.0:2", "two costs"},
           {"--vary ub.kib=96 --cost-unit mm2", "needs a --cost"}}) {
    expect_refusal("$N sweep heads.jsonl " + options + " --out r", words);
    EXPECT_FALSE(std::filesystem::exists(folder_ / "r")) << options;
  }
  expect_refusal("$N run views.jsonl --json | $N report - --gains g", "these are a run's");
}

TEST_F(SweepDesigns, AWalkEndsAtTheOtherChip) {
  const auto swept = rows("heads.jsonl --chip 910b4 --towards 910b2 --set hbm.gb_per_s=900");
  for (const auto& [row, chip] :
       {std::pair(swept.front(), "910b4"), std::pair(swept.back(), "910b2")}) {
    const nlohmann::json alone =
        run(std::string("heads.jsonl --set hbm.gb_per_s=900 --chip ") + chip);
    EXPECT_EQ(row["chip"], alone["chip"]);
    EXPECT_EQ(row["cycles"], alone["cycles"]);
  }
  EXPECT_EQ(swept.at(2)["change"], "vector.cores=48");
  EXPECT_EQ(swept[2]["clock_mhz"], 1800);
  EXPECT_EQ(swept[2]["l2.mib"], 96);
}

TEST_F(SweepDesigns, AStepIsNotComparedWithOneThatHasNoRow) {
  ASSERT_EQ(
      shell("$N sweep heads.jsonl --towards 910b4 --shard 0/2 --out r --html p && $N report r"), 0);
  EXPECT_THAT(out_, AllOf(HasSubstr("as far as step 4 (l2)"), HasSubstr("no row yet"),
                          Not(HasSubstr("Alike"))));
  EXPECT_THAT(folder_.read("p"), HasSubstr("steps 1 to 2"));
}

TEST(ChipWalks, JoinAStepThatIsInvalidAloneToTheNext) {
  Chip from = load_chip("910b2");
  Chip to = from;
  // The small lines come first, and cannot tell apart so large a memory.
  apply_settings(from, {"l2.line_bytes=4096", "hbm.gib=1024"});
  apply_settings(
      to, {"ub.kib=96", "l2.line_bytes=32", "l2.sector_bytes=32", "hbm.gib=8", "host.plan_us=9"});
  const ChipWalk walk = plan_walk(from, to);
  std::vector<std::string> names;
  for (const SweepAxis& step : walk.steps) names.push_back(step_name(step));
  EXPECT_THAT(names, ElementsAre("ub", "l2+hbm", "host"));
  EXPECT_EQ(walk.chips.back(), to);
}

TEST(SweepModels, AreTheWorkloadsOrWhatTheyShowThatTheyHold) {
  const auto models = [](const std::vector<Workload>& parts,
                         const std::vector<std::string>& globs) {
    const std::vector<std::string> all = join_workloads(parts, globs).models;
    return std::set(all.begin(), all.end());
  };
  EXPECT_THAT(models({load_workload("all"), load_workload("espcn_x3_step")}, {"*_x3*", "vit*"}),
              ElementsAre("espcn_x3", "espcn_x3_step", "vit_b16"));
  const auto file = [](const std::string& path) {
    Workload workload = parse_workload(R"({"name": "a/b", "view": "int8[4]"}
                                          {"name": "c", "view": "int8[4]"})",
                                       path);
    workload.path = path;
    return workload;
  };
  EXPECT_THAT(models({file("x/m.jsonl"), file("y/m.jsonl"), file("z/n.jsonl.gz")}, {}),
              ElementsAre("n", "x/m.jsonl", "y/m.jsonl"));
  EXPECT_THAT(models_within({{"one", true}, {"two", true}, {"view"}}, "file"),
              ElementsAre("one", "two", "file"));
}

}  // namespace
}  // namespace npusim
