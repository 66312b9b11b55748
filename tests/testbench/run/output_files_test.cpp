// No command loses or spoils a file, whatever the shell does around it.
#include "testbench/workload/npy.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

class OutputFiles : public Program {
 protected:
  OutputFiles() {
    write("x.npy", npy_header(DType::int8, {4}) + "abcd");
    write("c.toml", "extends = '910b3'\n");
    write("w.jsonl",
          R"json({"name": "own", "view": "int8[2,2].t()", "data": "x.npy", "chip": "c.toml"}
                            {"name": "other", "view": "int8[2,2].t()"})json");
  }

  // The names and checksums of all files but the fixture's own.
  std::string listing() {
    shell("find . -type f ! -name .out ! -name .err | sort | xargs cksum");
    return out_;
  }
};

TEST_F(OutputFiles, NoneMayBeAnInputOrAnotherOutput) {
  ASSERT_EQ(shell("ln -s c.toml link; ln c.toml hard; ln -s new dangling; cp w.jsonl a.gtkw"), 0);
  const std::string before = listing();
  for (const std::string arguments : {
           "run views.jsonl --chip c.toml --html c.toml",
           "run views.jsonl --chip c.toml --html link",
           "run views.jsonl --chip c.toml --trace hard",
           "run w.jsonl --html c.toml",
           "run w.jsonl --case other --profile-csv x.npy",
           "run - --html w.jsonl < w.jsonl",
           "run w.jsonl --json >> w.jsonl",
           "run w.jsonl --html c.toml.html --trace ./c.toml.html",
           "run w.jsonl --html new --trace dangling",
           "run w.jsonl --html .out",
           "run a.gtkw --vcd a.vcd",
           "run w.jsonl --vcd b.vcd.gz --trace b.state.txt",
           "run w.jsonl --vcd b.vcd --html b.rtl.vcd",
           "run w.jsonl --dump d --html d/",
           "compare w.jsonl --csv x.npy",
           "sweep views.jsonl --vary chip=910b2,c.toml --out r.csv --html c.toml",
           "sweep w.jsonl --vary l2=cold --out x.npy",
           "validate views.jsonl --chip c.toml --fit c.toml",
           "validate w.jsonl --html c.toml",
           "report w.jsonl --html w.jsonl",
       }) {
    expect_refusal("$N " + arguments, "name the same file");
    EXPECT_EQ(listing(), before) << arguments;
  }
  EXPECT_EQ(shell("$N run espcn_x3 --timing-only --trace /dev/null --vcd /dev/null >log 2>&1"), 0);
}

TEST_F(OutputFiles, OneThatCannotBeWrittenIsFoundBeforeTheRun) {
  ASSERT_EQ(shell("mkdir a.gtkw"), 0);
  for (const std::string arguments :
       {"--vcd a.vcd", "--html a.gtkw", "--trace absent/t.json", "--html /dev/fd/5 5<c.toml"}) {
    expect_refusal("$N run views.jsonl --json " + arguments, "cannot write");
    EXPECT_EQ(out_, "") << arguments;
  }
}

TEST_F(OutputFiles, AreFinishedAfterStandardOutputCloses) {
  // The reader is gone before the program starts.
  const std::string closed = "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; rm pipe; ";
  for (const std::string arguments :
       {"run views.jsonl --json", "run views.jsonl --trace -", "compare views.jsonl --csv -",
        "sweep views.jsonl --vary l2=cold --out r.jsonl --json"}) {
    EXPECT_EQ(shell(closed + "rm -f p.html; $N " + arguments + " --html p.html >&4 2>&4"), 0);
    EXPECT_THAT(folder_.read("p.html"), HasSubstr("</html>")) << arguments;
  }
  expect_refusal("rm p.html; $N run views.jsonl --json --html p.html >/dev/full",
                 "standard output");
  EXPECT_THAT(folder_.read("p.html"), HasSubstr("</html>"));
  // With no file to finish, it stops as any program does.
  EXPECT_EQ(shell(closed + "$N run views.jsonl --json >&4; exit $?"), 128 + SIGPIPE);
  EXPECT_EQ(err_, "");
}

TEST_F(OutputFiles, TakeInNothingMeantForAClosedStream) {
  ASSERT_EQ(shell(R"(echo '{"view": "float17[2]"}' >> views.jsonl)"), 0);
  for (const std::string closed : {"2>&-", "<&- >&- 2>&-"}) {
    EXPECT_EQ(shell("$N run views.jsonl --json --trace t.json " + closed), 2);
    EXPECT_TRUE(nlohmann::json::accept(folder_.read("t.json"))) << closed;
    EXPECT_EQ(shell("rm -f r; $N sweep views.jsonl --vary l2=cold --out r " + closed), 2);
    EXPECT_EQ(rows_of(folder_.read("r")).size(), 4) << closed;
  }
}

TEST_F(OutputFiles, ADumpHoldsOneRunAndLosesNothingElse) {
  write("into.jsonl", R"({"view": "int8[4]", "dst": "int8[8][::2]"} {"view": "int8[4]"})");
  ASSERT_EQ(shell("$N run into.jsonl --dump d && cp x.npy d && $N run 'int8[2]' --dump d && ls d"),
            0)
      << err_;
  EXPECT_THAT(out_, EndsWith("\n0.out.npy\n0.src.npy\nx.npy\n"));

  write("again.jsonl", R"({"view": "int8[2]", "expect": "d/0.out.npy"})");
  const std::string before = listing();
  expect_refusal("$N run again.jsonl --dump d", "--dump would replace d/0.out.npy");
  expect_refusal("$N run views.jsonl --dump d --html d/7.src.npy", "--dump would replace");
  expect_refusal("$N run views.jsonl --dump new/d --html new", "--dump needs new as a folder");
  expect_refusal("$N run views.jsonl --html a --html b", "--html is given twice");
  expect_refusal("mkdir e; ln -s ../x.npy e/.npusim-dump; $N run views.jsonl --dump e",
                 "is a link");
  expect_refusal("flock d/.npusim-dump $N run views.jsonl --dump d", "another run is dumping");
  expect_refusal("$N run views.jsonl --dump d --html absent/p.html", "cannot write");
  EXPECT_EQ(listing(), before);

  for (const std::string name : {"d/0.out.npy", "d/9.dst.npy"}) {
    ASSERT_EQ(shell("rm -r d; $N run 'int8[4]' --dump d && cp x.npy " + name), 0);
    const std::string edited = listing();
    expect_refusal("$N run views.jsonl --dump d", name + " is not known to be an earlier dump's");
    EXPECT_EQ(listing(), edited);
  }
}

}  // namespace
}  // namespace npusim
