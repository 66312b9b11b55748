// sweep --draws: its rows, resuming, and the ranges and counts of its summary.
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string drawn_sweep(const std::string& rest) {
  return "$N sweep views.jsonl --timing-only --vary l2.turn_ns=20,80 --vary planner=cann,fused "
         "--out " +
         rest;
}

TEST_F(Program, ASweepWithDrawsResumesJoinsAndReports) {
  for (const std::string file : {"csv", "jsonl"}) {
    ASSERT_EQ(shell(drawn_sweep("whole." + file + " --draws 2 --jobs 1")), 0) << err_;
    const std::string whole = folder_.read("whole." + file);
    const std::string summary = out_.substr(0, out_.find("36 of 36 rows"));
    EXPECT_THAT(summary, AllOf(HasSubstr("over the draws"), HasSubstr("of 2 draws")));
    ASSERT_EQ(shell("$N report whole." + file), 0);
    EXPECT_EQ(out_, summary);

    write("torn." + file, whole.substr(0, whole.size() / 2));
    shell("$N report torn." + file);
    EXPECT_THAT(out_, AllOf(HasSubstr("of its 36 rows"), HasSubstr("leave out 2 of 2 draws")));
    ASSERT_EQ(shell(drawn_sweep("torn." + file + " --draws 2 --jobs 3")), 0) << err_;
    EXPECT_EQ(folder_.read("torn." + file), whole);

    ASSERT_EQ(
        shell(fmt::format("{1}a.{0} --draws 2 --shard 1/2 && {1}b.{0} --draws 2 --shard 2/2 && "
                          "cat a.{0} b.{0} > r.{0} && {1}r.{0} --draws 2",
                          file, drawn_sweep(""))),
        0);
    EXPECT_THAT(err_, HasSubstr("has 36 rows already; 0 to go"));
    EXPECT_EQ(folder_.read("r." + file), whole);

    ASSERT_EQ(shell(drawn_sweep("grown." + file)), 0);
    EXPECT_THAT(out_, Not(HasSubstr("draw")));
    ASSERT_EQ(shell(drawn_sweep("grown." + file + " --draws 2")), 0) << err_;
    EXPECT_THAT(err_, HasSubstr("has 12 rows already; 24 to go"));
    EXPECT_THAT(out_, HasSubstr(summary));

    expect_refusal(drawn_sweep("whole." + file + " --draws 1"), "from draw 2");
    EXPECT_EQ(folder_.read("whole." + file), whole);
  }
}

TEST_F(Program, DiffTakesOnlyTheNominalRowsOfASweep) {
  ASSERT_EQ(shell(drawn_sweep("plain.jsonl") + " && " + drawn_sweep("drawn.jsonl --draws 2")), 0);
  EXPECT_EQ(shell("$N diff drawn.jsonl plain.jsonl"), 0) << out_;
}

TEST_F(Program, ASweepDrawsTheChipsThatCompareDoesAndNeverAVariedKey) {
  ASSERT_EQ(shell(drawn_sweep("r.jsonl --draws 1 --json")), 0) << err_;
  const nlohmann::json swept = rows_of(out_).at(21);
  EXPECT_EQ(swept["draw"], 1);
  ASSERT_EQ(shell("$N compare views.jsonl --planner fused --set l2.turn_ns=80 --draws 1 --json"),
            0);
  const nlohmann::json compared = rows_of(out_).at(4);
  EXPECT_EQ(compared["chip"], swept["chip"]);
  EXPECT_NEAR(compared["device_us"].get<double>(), swept["device_us"].get<double>(), 1e-6);

  // Were the launch's cost drawn, it would not differ by just what the values do.
  ASSERT_EQ(shell("$N sweep 'int8[8,8].t()' --vary host.launch_us=10,110 --draws 3 --out h --json"),
            0);
  const auto rows = rows_of(out_);
  ASSERT_EQ(rows.size(), 8);
  for (std::size_t row = 0; row < rows.size(); row += 2) {
    EXPECT_NEAR(rows[row + 1]["host_us"].get<double>() - rows[row]["host_us"].get<double>(), 100,
                1e-3);
  }
}

TEST_F(Program, OneAtATimeDrawsAVariedKeyAtNoPointButAWalkDrawsAll) {
  const auto host_us = [&](const std::string& options) {
    EXPECT_EQ(shell("rm -f h; $N sweep 'int8[8,8].t()' --draws 3 --out h --json " + options), 0);
    std::vector<double> times;
    for (const auto& row : rows_of(out_)) times.push_back(row["host_us"]);
    return times;
  };
  const auto alone = host_us("--set host.launch_us=10 --one-at-a-time --vary host.launch_us=110");
  const auto unset = host_us("--one-at-a-time --vary host.launch_us=110");
  write("slow.toml", "[host]\nlaunch_us = 110\n");
  const auto walked = host_us("--towards slow.toml");
  for (std::size_t row = 2; row < 8; row += 2) {
    EXPECT_NEAR(alone.at(row + 1) - alone[row], 100, 1e-3);
    EXPECT_NEAR(unset.at(row + 1) - unset[row], unset[1] - unset[0], 1e-3);
    EXPECT_GT(std::abs(walked.at(row + 1) - walked[row] - (walked[1] - walked[0])), 1e-3);
  }
}

}  // namespace
}  // namespace npusim
