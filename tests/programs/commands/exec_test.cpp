// What `npusim exec` passes to a program, and what it reports.
#include "tests/programs/commands/compiler.hpp"

namespace npusim {
namespace {

class Exec : public Compiler {
 protected:
  void SetUp() override { ASSERT_EQ(shell("$CC $IN/flaws.asc -o flaws"), 0) << err_; }

  std::vector<nlohmann::json> launches(const std::string& words) {
    EXPECT_EQ(shell("$N exec --out rows " + words), 0) << err_;
    return rows_of(folder_.read("rows"));
  }

  // The row of the report's table, or the piece of advice, that holds those words.
  std::string report_line(const ::testing::Matcher<std::string>& wanted) {
    std::istringstream lines(err_);
    for (std::string line; std::getline(lines, line);) {
      if (wanted.Matches(line)) return line;
    }
    return "";
  }
};

TEST_F(Exec, TheOutputAndStatusAreTheProgramsOwn) {
  EXPECT_EQ(shell("$N exec --check -- ./flaws counted fail"), 7);
  EXPECT_EQ(out_, "0: 0\n");
  EXPECT_THAT(err_, HasSubstr("2 launches took"));
  EXPECT_EQ(shell("$N exec -- sh -c 'echo \"$1\"; exit 3' sh --check"), 3);
  EXPECT_EQ(out_, "--check\n");
  EXPECT_THAT(err_, HasSubstr("did not use the device"));
  EXPECT_EQ(shell("$N exec -- sh -c 'kill -TERM $$'"), 128 + 15);
  expect_refusal("$N exec -- ./absent", "absent");
  expect_refusal("$N exec", "PROGRAM");
  for (const std::string option :
       {"--chip ", "--planner ", "--set ub.kib=", "--out ", "--html ", "--trace "}) {
    expect_refusal("$N exec " + option + "no/such -- ./flaws counted", "no/such");
    EXPECT_EQ(out_, "") << "the program ran in spite of " << option;
  }
}

TEST_F(Exec, EachLaunchOfEachProgramGetsARow) {
  const auto rows = launches("-- sh -c './flaws counted && cd / && $OLDPWD/flaws idle'");
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(err_, HasSubstr("3 launches took"));
  for (const std::size_t i : {0, 1, 2}) {
    EXPECT_EQ(rows[i]["op"], i < 2 ? "counted" : "work");
    EXPECT_EQ(rows[i]["blocks"], 2);
    EXPECT_EQ(rows[i]["unit"], "vector");
    EXPECT_NEAR(rows[i]["us"], rows[i]["cycles"].get<double>() / 1800, 1e-5);
  }
  EXPECT_GE(rows[1]["start_us"], rows[0]["us"]);
}

TEST_F(Exec, OnlyTheChipChangesTheCycles) {
  const auto launch = [&](const std::string& options) {
    return launches(options + " -- ./flaws overlap").at(0);
  };
  const nlohmann::json plain = launch("");
  EXPECT_EQ(launch("--check"), plain);
  EXPECT_EQ(launch("--trace trace.json --vcd wave.vcd"), plain);
  EXPECT_THAT(nlohmann::json::parse(folder_.read("trace.json")).dump(), HasSubstr("MTE2"));
  EXPECT_THAT(folder_.read("wave.vcd"), HasSubstr("$enddefinitions"));

  // A block stores 8 tiles of 16 KiB, at 8 bytes a cycle.
  EXPECT_GT(launch("--set dma.store_bytes_per_cycle=8")["cycles"], 16384);
  EXPECT_LT(plain["cycles"], 16384);
  const nlohmann::json other = launch("--chip 910b4");
  EXPECT_NEAR(other["us"], other["cycles"].get<double>() / 1500, 1e-5);
  EXPECT_THAT(err_, HasSubstr("on 910b4"));
}

TEST_F(Exec, TheReportCountsTheBytesOfEachLine) {
  ASSERT_EQ(shell("cp flaws '<b>flaws' && $N exec --html page.html -- './<b>flaws' counted"), 0)
      << err_;
  // Moved, a burst and wasted, in one launch of 2 blocks. L2 serves sectors of 128 bytes.
  const auto expect_bytes = [&](const std::string& marker, const std::string& columns) {
    EXPECT_THAT(report_line(names_line("flaws.asc", marker)),
                ::testing::ContainsRegex(columns + " *$"));
  };
  expect_bytes("whole", " 6.0 KiB +1.0 KiB");       // 2 x 3 x 1024
  expect_bytes("sparse", " 512 B +32 B +1.5 KiB");  // 2 x 8 x 32, and 2 x 8 x 96
  expect_bytes("ragged", " 200 B +100 B +56 B");    // 2 x 100, and 2 x 28

  const std::string page = folder_.read("page.html");
  EXPECT_THAT(page, names_line("flaws.asc", "ragged"));
  EXPECT_THAT(page, HasSubstr("at ragged &lt;script&gt;&amp;"));
  EXPECT_THAT(page, HasSubstr("&lt;b&gt;flaws"));
  EXPECT_THAT(page, Not(HasSubstr("<b>flaws")));
}

TEST_F(Exec, AdviceComesWithAFlawAndGoesWithIt) {
  const auto advice_for = [&](const std::string& flaw, const std::string& advice) {
    EXPECT_EQ(shell(fmt::format("$N exec -- ./flaws {} mended", flaw)), 0) << err_;
    EXPECT_THAT(err_, Not(HasSubstr(advice))) << flaw;
    EXPECT_EQ(shell("$N exec -- ./flaws " + flaw), 0) << err_;
    return report_line(HasSubstr("- " + advice));
  };
  EXPECT_THAT(
      advice_for("bursts", "Bursts too short"),
      AllOf(names_line("flaws.asc", "bursts"), HasSubstr("32 B a burst"), HasSubstr("75.0%")));
  EXPECT_THAT(advice_for("overlap", "No overlap"), HasSubstr("take turns"));
  EXPECT_THAT(advice_for("buffer", "No overlap"), HasSubstr("take turns"));
  EXPECT_THAT(advice_for("idle", "Idle cores"), HasSubstr("2 of the 48"));
  EXPECT_THAT(advice_for("blocks", "Too many blocks"), HasSubstr("48 cores"));
  EXPECT_THAT(advice_for("tiles", "Tiles too small"), names_line("flaws.asc", "tiles"));
  EXPECT_THAT(advice_for("tail", "An uneven tail"), HasSubstr("the busiest core"));
  EXPECT_THAT(advice_for("banks", "Bank conflicts"), names_line("flaws.asc", "banks"));
  EXPECT_THAT(advice_for("scalar", "Scalar work"), names_line("flaws.asc", "scalar"));
  EXPECT_THAT(advice_for("loop", "Scalar work"), names_line("flaws.asc", "loop"));
  EXPECT_THAT(err_, Not(HasSubstr("Make fewer")));
  EXPECT_THAT(advice_for("calls", "Scalar work"), names_line("flaws.asc", "calls"));
  EXPECT_THAT(err_, HasSubstr("Make fewer"));

  // A second block on each core is no second tile, and no reason for silence.
  EXPECT_THAT(advice_for("waves", "Too many blocks"), HasSubstr("48 cores"));
  EXPECT_THAT(err_, Not(HasSubstr("No overlap")));
  // A short kernel waits mostly at its end, which no buffer mends.
  for (const std::string flaw : {"short", "pairs"}) {
    EXPECT_EQ(shell("$N exec -- ./flaws " + flaw), 0) << err_;
    EXPECT_THAT(err_, Not(HasSubstr("No overlap"))) << flaw;
  }

  // It has two buffers a queue, long bursts, and even work on all cores that outlasts their start.
  EXPECT_EQ(shell("$N exec --check -- ./flaws none"), 0) << err_;
  EXPECT_THAT(err_, Not(HasSubstr("\n- ")));
}

}  // namespace
}  // namespace npusim
