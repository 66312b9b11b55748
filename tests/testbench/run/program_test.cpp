// The built program, as a user runs it from a shell.
#include "tests/support/program.hpp"

#include "base/error.hpp"
#include "testbench/run/worker_pool.hpp"
#include "testbench/workload/workload.hpp"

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
  expect_refusal("$N", "npusim [OPTIONS] [SUBCOMMAND]");
  expect_refusal("$N rnu", "did you mean 'run'");
  expect_refusal("$N run", "WORKLOAD");
  expect_refusal("$N run views.jsonl --timing-onyl", "did you mean '--timing-only'");
  expect_refusal("$N run views.jsonl --jobs 0", "--jobs is '0'");
  expect_refusal("$N run views.jsonl --l2 hot", "cold or warm");
  expect_refusal("$N run views.jsonl --set vector.cores=0", "vector.cores");
  expect_refusal("$N run views.jsonl --rtl=0-48", "from 0 to 47");
  expect_refusal("$N run views.jsonl --timing-only --dump d", "--dump needs bytes");
  expect_refusal("$N run views.jsonl --html= --json", "--html has nothing after");
  expect_refusal("$N run views.jsonl --html --json", "--html needs a value");
  expect_refusal("$N run views.jsonl --planner ''", "--planner needs a value");
  expect_refusal("$N run views.jsonl --case weight --case wieght", "a name like 'wieght'");
  expect_refusal(R"sh($N run views.jsonl --chip "$(printf 'a\033[2Jb')")sh", R"('a\x1b[2Jb')");
  // --rtl must leave the next word to be the workload.
  expect_refusal("$N run --rtl absent.jsonl", "absent.jsonl");
  expect_refusal("$N plan views.jsonl > /dev/full", "cannot write to standard output");
}

TEST(WorkerPool, RunsFewerCasesAtOnceWhenMemoryIsShort) {
  const Case item = parse_workload(three_views, "views").cases.front();
  const auto started_at_once = [&](std::int64_t memory_bytes) {
    WorkerPool pool({NPUSIM_PROGRAM}, 3, memory_bytes);
    std::size_t count = 0;
    for (Job job{item}; pool.try_start(job); job = {item}) ++count;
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

}  // namespace
}  // namespace npusim
