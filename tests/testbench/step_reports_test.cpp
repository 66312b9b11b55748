// What each command says of a step: its lines, its copies' share, its stand-ins and its host.
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// Two layers. With `turned`, line 20 reads a transposed view; all lines lie `shift` further down.
std::string two_layers(bool turned, int shift = 0) {
  return fmt::format(R"j({{"name": "net", "tensors": {{"x": "float16[256,256]"}}, "sequence": [
    {{"repeat": 2, "sequence": [
      {{"op": "Neg", "in": ["x[:, :128]"], "line": "src/<b>.py:{}", "module": "layers.{{i}}.cut"}},
      {{"op": "Relu", "in": ["x{}"], "out": "x", "line": "src/<b>.py:20", "module": "layers.{{i}}.act"}},
      {{"op": "Cholesky", "in": ["x"], "result": "float16[4]", "line": "src/<b>.py:{}"}}]}}]}})j",
                     10 + shift, turned ? ".t()" : "", 30 + shift);
}

class StepReports : public Program {
 protected:
  StepReports() { write("step.json", two_layers(true)); }
};

TEST_F(StepReports, TheRowListsEveryLaunchWithItsLine) {
  ASSERT_EQ(shell("$N run step.json --json"), 0);
  const nlohmann::json row = rows_of(out_).at(0);
  std::map<std::string, double> us_by_role;
  double end_us = 0;
  for (const nlohmann::json& kernel : row["kernels"]) {
    EXPECT_GE(kernel["start_us"].get<double>(), end_us - 1e-5);
    end_us = kernel["start_us"].get<double>() + kernel["us"].get<double>();
    us_by_role[kernel["role"]] += kernel["us"].get<double>();
  }
  EXPECT_EQ(row["kernels"].size(), 10);
  EXPECT_EQ(row["kernels"][7]["op"], "Transpose");
  EXPECT_EQ(row["kernels"][7]["module"], "layers.1.act");
  EXPECT_EQ(row["kernels"][9]["op"], "Cholesky");
  EXPECT_NEAR(row["span_us"], end_us, 1e-4);
  EXPECT_NEAR(row["copy_us"], us_by_role["copy"], 1e-4);
  EXPECT_NEAR(row["stand_in_us"], us_by_role["stand_in"], 1e-4);
}

TEST_F(StepReports, EveryCommandGivesTheStandInsShareAndTheLimit) {
  ASSERT_EQ(shell("$N run step.json --json > rows.jsonl"), 0);
  for (const char* command :
       {"run step.json", "explain step.json --timing-only",
        "compare step.json --planner cann,fused", "sweep step.json --vary l2.mib=8,16 --out s.csv",
        "report s.csv", "report rows.jsonl", "diff rows.jsonl rows.jsonl"}) {
    EXPECT_EQ(shell(fmt::format("$N {} | tr '\\n' ' '", command)), 0) << command;
    EXPECT_THAT(out_, ContainsRegex("Stand-ins, [^.]* take [0-9.]+% .*Cholesky"))
        << command << err_;
    EXPECT_THAT(out_, HasSubstr("The host, not the chip, is the limit")) << command;
  }
  ASSERT_EQ(shell("$N run step.json --set host.launch_us=0 --set host.plan_us=0 --mode graph"), 0);
  EXPECT_THAT(out_, HasSubstr("The chip is the limit"));
}

TEST_F(StepReports, TextAndPageNameTheCostliestLine) {
  for (const char* command : {"run step.json", "compare step.json --planner cann,fused"}) {
    ASSERT_EQ(shell(fmt::format("$N {} --html page.html", command)), 0);
    EXPECT_THAT(out_,
                AllOf(HasSubstr("costliest line that copies is src/<b>.py:20, in layers.*.act"),
                      ContainsRegex("<b>.py:10 +layers.\\*.cut +Slice +2 "),
                      HasSubstr("Copies by module"), ContainsRegex("copies +\\|.*#")));
    EXPECT_THAT(folder_.read("page.html"), AllOf(HasSubstr("copies is src/&lt;b&gt;.py:20"),
                                                 Not(HasSubstr("<b>")), HasSubstr("net in time")));
  }
}

TEST_F(StepReports, ALineIsPlacedInTheModuleThatPaysMost) {
  write("shared.json", R"j({"sequence": [
      {"op": "Neg", "in": ["float16[2048,2048]"], "line": "m.py:3", "module": "computes"},
      {"copy": "float16[16,16].t()", "line": "m.py:3", "module": "little"},
      {"copy": "float16[1024,1024].t()", "line": "m.py:3", "module": "much"}]})j");
  ASSERT_EQ(shell("$N run shared.json --timing-only | tr '\\n' ' '"), 0);
  EXPECT_THAT(out_, AllOf(HasSubstr("that copies is m.py:3, in much and 1 other module:"),
                          ContainsRegex("m.py:3 +much \\+1 +Transpose"),
                          HasSubstr("line is m.py:3, in computes and 2 other modules:")));
}

TEST_F(StepReports, CompareSaysWhenTheHostHidesAGain) {
  write("hidden.json", R"j({"sequence": [
      {"op": "Neg", "in": ["float16[8]"]}, {"copy": "float16[256,256].t()"},
      {"op": "Neg", "in": ["float16[9]"]}]})j");
  ASSERT_EQ(shell("$N compare hidden.json --planner cann,fused --set host.launch_us=900 | "
                  "tr '\\n' ' '"),
            0);
  EXPECT_THAT(out_, AllOf(ContainsRegex("fused takes [^:]*: [0-9.]+x"),
                          ContainsRegex("With the waits for the host, [^:]*: (about )?the same")));
}

TEST_F(StepReports, ACaseWithoutValuesIsNotCalledVerified) {
  write("ops.jsonl", R"j(
      {"name": "unknown", "op": "Cholesky", "in": ["float16[8,8]"], "result": "float16[8,8]"}
      {"name": "copied", "op": "Cholesky", "in": ["float16[8,8].t()"], "result": "float16[8,8]"}
      {"name": "cleaned", "op": "Conv2DBackpropFilter", "in": ["float16[4,16,12,12]", "float16[4,32,12,12]"], "result": "float32[32,16,3,3]"})j");
  ASSERT_EQ(shell("$N run ops.jsonl"), 0);
  EXPECT_THAT(out_,
              AllOf(ContainsRegex("\nunknown [^\n]* ok\n"), ContainsRegex("\ncleaned [^\n]* ok\n"),
                    ContainsRegex("\ncopied [^\n]* verified\n")));
}

TEST_F(StepReports, AStepMayHaveNoCopiesOrNoKernelsAtAll) {
  for (const char* type : {"float16[8]", "float16[0]"}) {
    write("plain.json", fmt::format(R"({{"sequence": [{{"repeat": 2, "sequence": [
        {{"op": "Neg", "in": ["{}"], "line": "m.py:1"}}]}}]}})",
                                    type));
    for (const char* command : {"run plain.json --html p.html", "explain plain.json",
                                "compare plain.json --planner cann,fused --html p.html"}) {
      EXPECT_EQ(shell(fmt::format("$N {}", command)), 0) << command << err_;
      EXPECT_THAT(out_, AllOf(HasSubstr("take 0 us of the step's"), Not(HasSubstr("Copies by"))));
    }
  }
}

TEST_F(StepReports, ViewsThatShareASimulationKeepTheirOwnLinesAndCounts) {
  write("lines.jsonl", R"j({"view": "float16[64,64].t()", "line": "m.py:1"}
                           {"view": "float16[64,64].t()", "line": "m.py:2", "count": 3})j");
  ASSERT_EQ(shell("$N compare lines.jsonl --planner cann,fused"), 0);
  EXPECT_THAT(out_, ContainsRegex("copies is m.py:2: .* in 3 launches of Transpose, or 75.0%"));
}

TEST_F(StepReports, DiffSetsLinesSideBySideThoughAnEditMovesThem) {
  write("after.json", two_layers(false, 20));
  ASSERT_EQ(shell("$N run step.json --json > old && $N run after.json --json > new && "
                  "$N diff old new --html page.html"),
            0);
  EXPECT_THAT(out_, AllOf(HasSubstr("The greatest change is at <b>.py:20"),
                          HasSubstr("<b>.py:30 (was 10)"), HasSubstr("<b>.py:50 (was 30)"),
                          ContainsRegex("All lines together take .* \\(-[0-9.]+%\\)")));
  EXPECT_THAT(folder_.read("page.html"), HasSubstr("&lt;b&gt;.py:30 (was 10)"));
}

TEST_F(StepReports, PlansAndTracesNameTheLines) {
  ASSERT_EQ(shell("$N plan step.json"), 0);
  EXPECT_THAT(out_, ContainsRegex("Transpose .*\\(copy, src/<b>.py:20\\)"));
  ASSERT_EQ(shell("$N run step.json --trace t.json --vcd w.vcd --profile-csv k.csv"), 0);
  const nlohmann::json events = nlohmann::json::parse(folder_.read("t.json"))["traceEvents"];
  const auto names_line = [](const nlohmann::json& event) {
    return event.value("name", "") == "src/<b>.py:20";
  };
  EXPECT_EQ(std::ranges::count_if(events, names_line), 4);  // a copy and a Relu in each layer
  EXPECT_EQ(std::ranges::count(folder_.read("k.csv"), '\n'), 11);
}

}  // namespace
}  // namespace npusim
