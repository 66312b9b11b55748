// Sweeps: their rows, resuming, and what their summaries say.
#include "testbench/studies/sweep/identity.hpp"
#include "testbench/studies/sweep/run_sweep.hpp"
#include "testbench/workload/npy.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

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
  EXPECT_THAT(folder_.read("r.html"), HasSubstr("no other point has a time to compare"));
}

TEST_F(SweepProgram, ResumesAfterAFullDiskAndATornLine) {
  for (const std::string file : {"csv", "jsonl"}) {
    const std::string whole = unbroken(file);
    expect_refusal("ulimit -f 6; " + sweep("r." + file), "the same command resumes");
    ASSERT_EQ(shell(fmt::format("truncate -s -30 r.{}; {}", file, sweep("r." + file))), 0) << err_;
    EXPECT_THAT(err_, HasSubstr("rows already"));
    EXPECT_EQ(folder_.read("r." + file), whole);
  }
  EXPECT_THAT(folder_.read("r.csv"), HasSubstr(",'=turn,"));
}

TEST_F(SweepProgram, ResumesWhereverTheLastRowIsCut) {
  for (const std::string file : {"csv", "jsonl"}) {
    const std::string whole = unbroken(file);
    for (const std::size_t cut : {1, 2, 17, 18, 19}) {
      write("r." + file, whole.substr(0, whole.size() - cut));
      ASSERT_EQ(shell(sweep("r." + file)), 0) << err_;
      EXPECT_EQ(folder_.read("r." + file), whole) << cut;
    }
  }
}

TEST_F(Program, AWholeLastRowWithoutItsLineBreakIsNotTakenForATornOne) {
  for (const std::string file : {"r.csv", "r.jsonl"}) {
    const std::string sweep = "$N sweep 'int8[8,8].t()' --out " + file + " --vary ub.kib=96";
    ASSERT_EQ(shell(fmt::format("{},192 && truncate -s -1 {}", sweep, file)), 0) << err_;
    const std::string saved = folder_.read(file);
    expect_refusal(sweep, "other values");
    EXPECT_EQ(folder_.read(file), saved);
  }
  expect_refusal(
      "printf '\\na remark' >> r.jsonl; $N sweep 'int8[8,8].t()' --out r.jsonl --vary "
      "ub.kib=96,192",
      "line 3");
  EXPECT_THAT(folder_.read("r.jsonl"), ::testing::EndsWith("a remark"));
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
  expect_refusal("cp views.jsonl copy; " + sweep("copy"), "not a row of a sweep");
  expect_refusal(sweep("r.csv") + " --html ./views.jsonl", "name the same file");
  expect_refusal("printf precious > notes.csv; " + sweep("notes.csv"), "choose another --out");
  EXPECT_EQ(folder_.read("copy"), three_views);
  EXPECT_EQ(folder_.read("notes.csv"), "precious");
  expect_refusal(sweep("r.csv") + " --vary ub.kb=1", "did you mean 'ub.kib'");
}

TEST_F(SweepProgram, ACrashedWorkerCostsOneCaseUntilTheSweepIsResumed) {
  const Sweep sweep(parse_workload(three_views, "views"), {{"ub.kib", {"96"}}}, {}, "build");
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

std::string four_bytes(std::string_view bytes) {
  return npy_header(DType::int8, {2, 2}) + std::string(bytes);
}

class SweepOfOwnFiles : public Program {
 protected:
  SweepOfOwnFiles() {
    write("x.npy", four_bytes("abcd"));
    write("e.npy", four_bytes("acbd"));
    write("c.toml", "extends = '910b3'\n");
    write("own.jsonl",
          R"json({"name": "own", "view": "int8[2,2].t()", "data": "x.npy", "expect": "e.npy"}
                 {"name": "other", "view": "int8[2,2].t()", "chip": "c.toml"})json");
  }

  const std::string sweep_ = "$N sweep own.jsonl --vary ub.kib=96,192 --jobs 1 --out r.csv";
};

TEST_F(SweepOfOwnFiles, NeverResumesAfterOneOfThemChanged) {
  ASSERT_EQ(shell(sweep_), 0) << err_;
  const std::string saved = folder_.read("r.csv");
  for (const std::string file : {"x.npy", "e.npy", "c.toml"}) {
    const std::string before = folder_.read(file);
    write(file, file == "c.toml" ? "extends = '910b4'\n" : four_bytes("abcx"));
    expect_refusal(sweep_, "has changed since this row was saved");
    EXPECT_THAT(err_, Not(HasSubstr("delete")));
    EXPECT_EQ(folder_.read("r.csv"), saved);
    write(file, before);
  }
  // Where the files lie makes no difference.
  EXPECT_EQ(shell("mkdir d; mv own.jsonl *.npy c.toml d; "
                  "$N sweep d/own.jsonl --vary ub.kib=96,192 --out r.csv"),
            0);
  EXPECT_THAT(err_, HasSubstr("0 to go"));
}

TEST_F(SweepOfOwnFiles, NeverResumesWithAnotherBuild) {
  ASSERT_EQ(shell(sweep_), 0) << err_;
  EXPECT_EQ(shell("cp $N same; N=./same; " + sweep_), 0) << err_;
  expect_refusal("echo >> same; N=./same; " + sweep_, "another build");
}

TEST_F(SweepOfOwnFiles, RunsAgainTheRowsThatLackedOne) {
  ASSERT_EQ(shell(sweep_ + "; mv r.csv whole.csv"), 0) << err_;
  for (const std::string file : {"x.npy", "e.npy", "c.toml"}) {
    expect_refusal(fmt::format("rm -f r.csv; mv {} away; {}", file, sweep_), file);
    expect_refusal(sweep_, file);
    EXPECT_EQ(shell(fmt::format("mv away {}; {}", file, sweep_)), 0) << err_;
    EXPECT_THAT(err_, HasSubstr("has 2 rows already; 2 to go"));
    EXPECT_EQ(folder_.read("r.csv"), folder_.read("whole.csv"));
  }
}

TEST(SweepIdentity, CoversTheRegisteredPlanners) {
  const Planner stock = find_planner("cann-merge-axes");
  const std::string before = build_hash({"absent"});
  register_planner({stock.name, "another idea", stock.plan});
  EXPECT_NE(build_hash({"absent"}), before);
  register_planner(stock);
  EXPECT_EQ(build_hash({"absent"}), before);
}

TEST(SweepJobs, NameTheirFilesFromTheRoot) {
  const Sweep sweep(parse_workload(R"({"view": "int8[4]", "data": "x.npy", "chip": "c.toml"}
                                      {"view": "int8[4]", "chip": "Ascend910B4"})",
                                   "w"),
                    {{"l2", {"cold"}}}, {}, "build");
  EXPECT_EQ(sweep.job(0).item.data_path, std::filesystem::current_path() / "x.npy");
  EXPECT_EQ(sweep.job(0).item.chip, std::filesystem::current_path() / "c.toml");
  EXPECT_EQ(sweep.job(1).item.chip, "Ascend910B4");
}

TEST_F(Program, ACsvThatASpreadsheetSavedAgainResumesAndReports) {
  const std::string sweep =
      "$N sweep 'int8[64,64].t()' --jobs 1 --vary hbm.efficiency=0.25,0.5,1 --out ";
  ASSERT_EQ(shell(sweep + "whole.csv > whole.txt && $N report whole.csv"), 0) << err_;
  const std::string summary = out_;
  write("resave.py", R"(import csv, re, sys
rows = list(csv.reader(open("whole.csv")))
cell = lambda c: c.upper() if c in ("true", "false") else re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", c)
with open(sys.argv[1], "w", encoding=sys.argv[2], newline="") as out:
    lines = csv.writer(out, delimiter=";", quoting=csv.QUOTE_ALL)
    lines.writerows([cell(c) for c in row[::-1]] for row in rows[:1] + rows[int(sys.argv[3]):0:-1])
)");
  for (const char* encoding : {"utf-8-sig", "utf-16"}) {
    EXPECT_EQ(shell(fmt::format("python3 resave.py r.csv {} 3 && $N report r.csv", encoding)), 0);
    EXPECT_EQ(out_, summary) << err_;
    EXPECT_EQ(shell(fmt::format("python3 resave.py r.csv {} 2 && {} r.csv", encoding, sweep)), 0);
    EXPECT_THAT(err_, HasSubstr("2 rows already; 1 to go"));
    EXPECT_EQ(folder_.read("r.csv"), folder_.read("whole.csv"));
  }

  // Without its last line break, and with a title and a column of the user's.
  ASSERT_EQ(shell("(echo My study; head -3 whole.csv | sed '1s/$/,remark/; 2,3s/$/,good/') "
                  "| head -c -1 > r.csv; " +
                  sweep + "r.csv"),
            0)
      << err_;
  EXPECT_THAT(err_, HasSubstr("2 rows already; 1 to go"));
  EXPECT_THAT(folder_.read("r.csv"),
              AllOf(StartsWith("My study\n"), ContainsRegex(",remark\n.*,good\n.*,good\n.*,\n$")));
}

TEST_F(SweepProgram, TheSummaryNamesItsConditionsAndWhatItLeavesOut) {
  ASSERT_EQ(shell(sweep("r.csv") + " --l2 warm --set l2.mib=48 --html r.html"), 0) << err_;
  const std::string printed = out_;
  ASSERT_EQ(shell("$N report r.csv --html saved.html"), 0) << err_;
  EXPECT_THAT(printed, StartsWith(out_));
  for (const std::string& text : {printed, folder_.read("r.html"), folder_.read("saved.html")}) {
    EXPECT_THAT(text, AllOf(HasSubstr("910b2 in 2 variants (l2.mib=48), planners as-strided and "
                                      "cann, warm L2, cold code, eager mode, timing only"),
                            HasSubstr("leave out 1 matmul operand"),
                            HasSubstr("stands behind the times of AsStrided"),
                            HasSubstr("Slice are extrapolated")));
  }
}

TEST_F(SweepProgram, AShardsReportTakesNoPartForTheWhole) {
  // Every third row is the first case, at each point.
  ASSERT_EQ(shell(sweep("r.jsonl") + " --shard 0/3 && $N report r.jsonl"), 0) << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("rests on 4 of its 12 rows"), HasSubstr("shows no gains")));
  expect_refusal(sweep("b.jsonl") + " --transfers; cat r.jsonl b.jsonl | $N report -",
                 "line 5: this row is from another sweep");
  expect_refusal(R"(sed '2s/"vector.cores":1,/"vector.cores":2,/' b.jsonl | $N report -)",
                 "line 2: vector.cores is '2', but '1'");
  EXPECT_EQ(shell("head -c -20 b.jsonl | $N report -"), 2);
  EXPECT_THAT(out_, HasSubstr("cut short: line 12 is left out"));
}

TEST_F(Program, AReportKnowsOfPointsThatHaveNoRowYet) {
  ASSERT_EQ(shell("$N sweep 'int8[8,8].t()' --vary l2.mib=96,1,192,2 --shard 0/2 --out r.csv; "
                  "$N report r.csv"),
            0)
      << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("rests on 2 of its 4 rows"), Not(HasSubstr("No effect"))));
}

TEST_F(SweepOfOwnFiles, ARowThatRunsAgainKeepsTheUsersCells) {
  ASSERT_EQ(shell(fmt::format("mv e.npy away; {0}; mv away e.npy; "
                              "sed -i '1s/$/,Mine/; 2,$s/$/,kept/; s/,false,/,FALSCH,/g' r.csv; "
                              "{0} >/dev/null && grep -c ',ok,false,.*,kept$' r.csv",
                              sweep_)),
            0)
      << err_;
  EXPECT_THAT(out_, ::testing::EndsWith("\n4\n"));
}

}  // namespace
}  // namespace npusim
