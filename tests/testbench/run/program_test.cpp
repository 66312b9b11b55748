// The built program, as a user runs it from a shell.
#include "tests/support/program.hpp"

#include "base/error.hpp"
#include "testbench/run/worker_pool.hpp"
#include "testbench/sweep/effects.hpp"
#include "testbench/sweep/run_sweep.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(Program, RunWeighsByCountAndListsMatmulOperandsApart) {
  ASSERT_EQ(shell("$N run views.jsonl --jobs 1"), 0) << err_;
  EXPECT_THAT(out_, AllOf(ContainsRegex("total, weighted by count +4 "),
                          ContainsRegex("Matmul operands.*\nweight "), HasSubstr("cut,\\x1b"),
                          HasSubstr("3 cases, every byte verified")));
  ASSERT_EQ(shell("$N run views.jsonl --jobs 1 --matmul-operands --timing-only"), 0) << err_;
  EXPECT_THAT(out_,
              AllOf(ContainsRegex("total, weighted by count +5 "), Not(HasSubstr("verified"))));
}

TEST_F(Program, RowsDoNotDependOnJobsAndABadCaseStopsNoOther) {
  ASSERT_EQ(shell("sed -i '1a {\"shape\": [2]}' views.jsonl; $N run views.jsonl --json --jobs 1"),
            2);
  const std::string alone = out_;
  ASSERT_EQ(shell("$N run views.jsonl --json --jobs 3"), 2);
  EXPECT_EQ(out_, alone);

  const auto rows = rows_of(out_);
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[1]["status"], "error");
  EXPECT_THAT(rows[1]["error"].get<std::string>(), HasSubstr("views.jsonl, line 2"));
  EXPECT_EQ(rows[3]["verified"], true);
  EXPECT_EQ(rows[0]["output_bytes"], 768);
  EXPECT_EQ(rows[0]["kernels"][0]["op"], "Transpose");
  EXPECT_EQ(rows[0]["kernels"][0]["us"], rows[0]["device_us"]);
  EXPECT_GT(rows[0]["kernels"][0]["busy_us"]["mte2"], 0);
}

TEST(ExitStatus, AMismatchOrAFaultOutranksABadCase) {
  for (const Status failure : {Status::mismatch, Status::fault}) {
    ExitStatus status;
    for (const Status next : {Status::error, failure, Status::error, Status::ok}) status.add(next);
    EXPECT_EQ(status.code(), 1);
  }
}

TEST_F(Program, PlanShowsStepsAndChipsPrintsAFileThatLoads) {
  ASSERT_EQ(shell("$N plan views.jsonl --case '=*'"), 0) << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("Transpose input=[24,16] perm=[1,0]"), Not(HasSubstr("cut"))));

  ASSERT_EQ(shell("$N chips 910b4 --set vector.cores=8 > mine.toml; $N chips mine.toml --json;"
                  "$N chips 910b4 --json --set vector.cores=8"),
            0);
  const auto chips = rows_of(out_);
  EXPECT_EQ(chips.at(0)["vector.cores"], 8);
  EXPECT_EQ(chips.at(0), chips.at(1));
}

TEST_F(Program, SlipsAreRefusedByName) {
  expect_refusal("$N", "Usage");
  expect_refusal("$N rnu", "did you mean 'run'");
  expect_refusal("$N run", "WORKLOAD");
  expect_refusal("$N run views.jsonl --timing-onyl", "did you mean '--timing-only'");
  expect_refusal("$N run views.jsonl --jobs 0", "--jobs is '0'");
  expect_refusal("$N run views.jsonl --l2 hot", "cold or warm");
  expect_refusal("$N run views.jsonl --set vector.cores=0", "vector.cores");
  expect_refusal("$N run views.jsonl --rtl=0-48", "from 0 to 47");
  expect_refusal("$N run views.jsonl --timing-only --dump d", "--dump needs bytes");
  // --rtl must leave the next word to be the workload.
  expect_refusal("$N run --rtl absent.jsonl", "absent.jsonl");
  expect_refusal("$N plan views.jsonl > /dev/full", "cannot write to standard output");
}

class SweepProgram : public Program {
 protected:
  static std::string sweep(const std::string& file) {
    return "$N sweep views.jsonl --timing-only --jobs 2 --vary vector.cores=1,4 "
           "--vary planner=cann,as-strided --out " +
           file;
  }

  std::string unbroken(const std::string& file) {
    EXPECT_EQ(shell(sweep("whole." + file)), 0) << err_;
    return folder_.read("whole." + file);
  }
};

TEST_F(SweepProgram, RowsHoldTheValuesAndAnImpossiblePointItsReason) {
  EXPECT_EQ(shell("$N sweep views.jsonl --vary vector.cores=0,2 --vary chip=910b4 --out r.jsonl "
                  "--html r.html"),
            2);
  const auto rows = rows_of(folder_.read("r.jsonl"));
  ASSERT_EQ(rows.size(), 6);
  EXPECT_THAT(rows[2]["error"].get<std::string>(), HasSubstr("vector.cores"));
  EXPECT_TRUE(rows[2]["device_us"].is_null());
  EXPECT_EQ(rows[3]["vector.cores"], 2);
  EXPECT_EQ(rows[3]["base_chip"], "910b4");
  EXPECT_EQ(rows[3]["verified"], true);
  EXPECT_THAT(folder_.read("r.html"), HasSubstr("The fastest point is vector.cores=2"));
}

TEST_F(SweepProgram, ResumesAfterAFullDiskAndATornLine) {
  for (const std::string file : {"csv", "jsonl"}) {
    const std::string whole = unbroken(file);
    expect_refusal("ulimit -f 4; " + sweep("r." + file), "the same command resumes");
    ASSERT_EQ(shell(fmt::format("truncate -s -30 r.{}; {}", file, sweep("r." + file))), 0) << err_;
    EXPECT_THAT(err_, HasSubstr("rows already"));
    EXPECT_EQ(folder_.read("r." + file), whole);
  }
  EXPECT_THAT(folder_.read("r.csv"), HasSubstr(",'=turn,"));
}

TEST_F(SweepProgram, ResumesAfterBeingKilled) {
  const std::string whole = unbroken("jsonl");
  shell(sweep("r.jsonl") + " & until [ -s r.jsonl ]; do sleep 0.001; done; kill -9 $!; wait");
  ASSERT_EQ(shell(sweep("r.jsonl")), 0) << err_;
  EXPECT_EQ(folder_.read("r.jsonl"), whole);
}

TEST_F(SweepProgram, JoinedShardsGiveTheSameFile) {
  const std::string whole = unbroken("csv");
  ASSERT_EQ(shell(fmt::format("{} --shard 1/2 && {} --shard 2/2 && cat a.csv b.csv > r.csv && {}",
                              sweep("a.csv"), sweep("b.csv"), sweep("r.csv"))),
            0);
  EXPECT_THAT(out_, HasSubstr("6 of 12 rows are in a.csv"));
  EXPECT_THAT(err_, HasSubstr("has 12 rows already; 0 to go"));
  EXPECT_EQ(folder_.read("r.csv"), whole);
}

TEST_F(SweepProgram, RefusesForeignRowsAndLeavesThemAlone) {
  const std::string whole = unbroken("jsonl");
  expect_refusal(sweep("whole.jsonl") + " --case weight", "another workload");
  expect_refusal(sweep("whole.jsonl") + " --l2 warm", "other options");
  expect_refusal(sweep("whole.jsonl") + " --chip 910b4", "another chip");
  expect_refusal("flock whole.jsonl " + sweep("whole.jsonl"), "another sweep is writing");
  EXPECT_EQ(folder_.read("whole.jsonl"), whole);

  expect_refusal(R"(sed 's/"version":"/&9/' whole.jsonl > old.jsonl; )" + sweep("old.jsonl"),
                 "line 1: this row is from version 9");
  expect_refusal("cp views.jsonl copy; " + sweep("copy"), "not a row of this sweep");
  expect_refusal(sweep("r.csv") + " --html ./views.jsonl", "name the same file");
  expect_refusal("printf precious > notes.csv; " + sweep("notes.csv"), "choose another --out");
  EXPECT_EQ(folder_.read("copy"), three_views);
  EXPECT_EQ(folder_.read("notes.csv"), "precious");
  expect_refusal(sweep("r.csv") + " --vary ub.kb=1", "did you mean 'ub.kib'");
}

TEST_F(SweepProgram, ACrashedWorkerCostsOneCaseUntilTheSweepIsResumed) {
  const Sweep sweep(parse_workload(three_views, "views"), {{"ub.kib", {"96"}}}, {});
  const std::string crash_once = R"(mkdir "$0" 2>/dev/null && kill -KILL $$; exec "$@")";
  const SweepOptions options{
      .path = folder_ / "r.jsonl",
      .batch = {.worker_command = {"sh", "-c", crash_once, folder_ / "crashed", NPUSIM_PROGRAM}}};
  run_sweep(sweep, options);
  auto rows = rows_of(folder_.read("r.jsonl"));
  EXPECT_THAT(rows.at(0)["error"].get<std::string>(),
              HasSubstr("crashed on this case, with signal 9"));
  EXPECT_EQ(rows.at(1)["status"], "ok");
  EXPECT_EQ(rows.at(2)["status"], "ok");

  run_sweep(sweep, options);
  rows = rows_of(folder_.read("r.jsonl"));
  EXPECT_EQ(rows.size(), 3);
  EXPECT_EQ(rows.at(0)["status"], "ok");
}

TEST(WorkerPool, RunsFewerCasesAtOnceWhenMemoryIsShort) {
  const Case item = parse_workload(three_views, "views").cases.front();
  const auto started_at_once = [&](std::int64_t memory_bytes) {
    WorkerPool pool({NPUSIM_PROGRAM}, 3, memory_bytes);
    std::size_t count = 0;
    for (NumberedJob job{0, {item, {}}}; pool.try_start(job); job = {count, {item, {}}}) ++count;
    return count;
  };
  EXPECT_EQ(started_at_once(gib), 3);
  EXPECT_EQ(started_at_once(250 * mib), 2);
  EXPECT_EQ(started_at_once(0), 1);
}

TEST(WorkerPool, RefusesAProgramThatIsNoWorker) {
  const std::vector<Case> cases = parse_workload(three_views, "views").cases;
  for (const std::string program : {"true", "./no-such-program"}) {
    const BatchOptions batch{.jobs = 2, .worker_command = {program}};
    EXPECT_THROW(run_cases(cases, {}, batch, [](std::size_t, const Result&) {}), Error);
  }
}

TEST(SweepEffects, RankAxesByWeightedTimeWithoutPointsThatFailed) {
  const Sweep sweep(parse_workload(three_views, "views"),
                    {{"ub.kib", {"96", "192"}}, {"vector.cores", {"0", "1", "2"}}}, {});
  std::vector<SavedRow> rows;
  for (const double us : {0, 8, 2, 0, 4, 1}) {
    const SavedRow row{.bytes = 1, .device_us = us, .status = us > 0 ? Status::ok : Status::error};
    rows.insert(rows.end(), 3, row);
  }
  const SweepFindings findings = analyse_sweep(sweep, rows, false);
  EXPECT_FALSE(findings.points[0].device_us);
  EXPECT_EQ(findings.points[1].device_us, 32);
  EXPECT_EQ(findings.fastest_point, 5);
  ASSERT_EQ(findings.effects.size(), 2);
  EXPECT_EQ(findings.effects[0].axis, 1);
  EXPECT_EQ(findings.effects[0].best_value, 2);
  EXPECT_NEAR(findings.effects[0].ratio, 4, 1e-9);
  EXPECT_NEAR(findings.effects[1].ratio, 2, 1e-9);
}

}  // namespace
}  // namespace npusim
