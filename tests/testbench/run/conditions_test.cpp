// Which of an option, a case's key and the default holds, and that every output says so.
#include "testbench/run/run_options.hpp"
#include "testbench/workload/npy.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TEST(Precedence, AnOptionWinsOverAKeyAndAKeyOverTheDefault) {
  const Case item{.chip = "910b4", .clock_mhz = 1650, .planner = "fused", .l2 = L2State::warm};
  EXPECT_EQ(conditions_for({}, {}), (Conditions{.planner = "cann", .l2 = L2State::cold}));
  EXPECT_EQ(conditions_for(item, {}), (Conditions{{"clock_mhz=1650"}, "fused", L2State::warm}));
  const RunOptions options{.chip = load_chip("310p3"), .planner = "cann", .l2 = L2State::cold};
  EXPECT_EQ(conditions_for(item, options), Conditions());

  EXPECT_EQ(chip_for(item, {}).name, "910b4");
  EXPECT_EQ(chip_for(item, {}).clock_mhz, 1650);
  EXPECT_EQ(chip_for(item, {.settings = {"clock_mhz=500"}}).clock_mhz, 500);
  EXPECT_EQ(chip_for(item, options), load_chip("310p3"));
  // Here the option replaces no chip of the case's.
  EXPECT_EQ(chip_for({.clock_mhz = 900}, options).clock_mhz, 900);
}

class OwnConditions : public Program {
 protected:
  OwnConditions() {
    write("own.jsonl", R"json({"name": "own", "view": "float16[256,512].t()", "chip": "910b4",
                               "planner": "cann-merge-axes", "l2": "warm"})json");
  }

  nlohmann::json first_row(const std::string& script) {
    EXPECT_EQ(shell(script), 0) << err_;
    return rows_of(out_).at(0);
  }
};

TEST_F(OwnConditions, HoldAsTheOptionsWouldAndAreRecorded) {
  const nlohmann::json keyed = first_row("$N run own.jsonl --json");
  const nlohmann::json asked = first_row(
      "$N run 'float16[256,512].t()' --json --chip 910b4 --planner cann-merge-axes --l2 warm");
  for (const char* field : {"cycles", "chip", "planner", "l2", "content"}) {
    EXPECT_EQ(keyed[field], asked[field]) << field;
  }
  EXPECT_GT(first_row("$N run own.jsonl --json --l2 cold")["hbm_bytes"], keyed["hbm_bytes"]);

  for (const std::string command : {"run", "plan", "compare", "sweep --vary ub.kib=96 --out r"}) {
    const nlohmann::json row = first_row(
        fmt::format("$N {} own.jsonl --json --chip 310p3 --planner fused --set l2.mib=8", command));
    EXPECT_THAT(row["chip"].get<std::string>(), StartsWith("310p3@")) << command;
    EXPECT_EQ(row["set"]["l2.mib"], 8) << command;
    EXPECT_EQ(row["planner"], "fused") << command;
    EXPECT_EQ(row["l2"], "warm") << command;
    EXPECT_EQ(row["rtl"], nlohmann::json::array()) << command;
    EXPECT_EQ(row["transfers"], false) << command;
  }
  EXPECT_EQ(first_row("$N plan own.jsonl --json --l2 cold")["l2"], "cold");
}

TEST_F(OwnConditions, GiveWayToVaryAndVersus) {
  ASSERT_EQ(shell("$N sweep own.jsonl --vary chip=910b2,310p3 --out r.csv"), 0) << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("310p3@"), HasSubstr("910b2@"), Not(HasSubstr("No effect"))));
  ASSERT_EQ(shell("$N explain own.jsonl --versus Chip=310p3 --versus l2=cold"), 0) << err_;
  EXPECT_THAT(out_,
              AllOf(::testing::ContainsRegex("chip +910b4@[0-9a-f]+ +310p3@"),
                    ::testing::ContainsRegex("conditions +planner [a-z-]+, warm L2,.*, cold L2")));
}

TEST_F(OwnConditions, StandInEveryTableAndPage) {
  const auto names_them =
      AllOf(HasSubstr("910b4@"), HasSubstr("cann-merge-axes"), HasSubstr("warm L2"));
  for (const char* script :
       {"$N run own.jsonl", "$N plan own.jsonl", "$N compare own.jsonl",
        "$N run own.jsonl --json > r; $N report r", "$N diff r r",
        "$N report r --html p >/dev/null; cat p", "$N run own.jsonl --html p >/dev/null; cat p",
        "$N compare own.jsonl --html p >/dev/null; cat p"}) {
    ASSERT_EQ(shell(script), 0) << err_;
    EXPECT_THAT(out_, names_them) << script;
  }
}

TEST_F(Program, ASummarySaysWhatWasAssumedAndWhatWasNeverMeasured) {
  write("w.jsonl", R"({"name": "rows", "dtype": "int8", "shape": [4, 8], "strides": [16, 1]})");
  for (const char* script : {"$N run w.jsonl", "$N explain w.jsonl", "$N compare w.jsonl",
                             "$N run w.jsonl --html p >/dev/null; cat p",
                             "$N sweep w.jsonl --vary l2=cold,warm --out r.csv"}) {
    ASSERT_EQ(shell(script), 0) << err_;
    EXPECT_THAT(out_, AllOf(HasSubstr("Assumed for rows: no storage size"),
                            HasSubstr("stands behind the times of AsStrided")))
        << script;
  }
}

TEST_F(Program, ASummaryTellsAnUnmeasuredPathFromAnUnmeasuredKernel) {
  write("w.jsonl", R"json({"view": "float16[8,8].t()"}
                          {"view": "float16[512,512].t()"}
                          {"view": "float16[8,8].t()", "planner": "fused"})json");
  ASSERT_EQ(shell("$N run w.jsonl"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("the times of FusedCopy, nor behind some times of Transpose."));
}

TEST_F(Program, AViewWithToDtypeGivesANewTensorOfThatType) {
  write("x.npy", npy_header(DType::uint8, {4}) + "abcd");
  write("w.jsonl", R"json({"view": "uint8[2,2].t()", "to_dtype": "int16", "data": "x.npy"})json");
  for (const char* planner : {"cann", "fused", "as-strided", "best"}) {
    ASSERT_EQ(shell(fmt::format("$N run w.jsonl --dump d --planner {}; ls d", planner)), 0) << err_;
    EXPECT_THAT(out_, AllOf(HasSubstr("Cast"), Not(HasSubstr("dst.npy"))));
    EXPECT_EQ(folder_.read("d/0.out.npy"),
              npy_header(DType::int16, {2, 2}) + std::string("a\0c\0b\0d\0", 8));
  }
}

}  // namespace
}  // namespace npusim
