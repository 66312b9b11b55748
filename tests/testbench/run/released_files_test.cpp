// What users saved with each release still opens, whole. The files are in tests/released.
#include "npu_model/chip/parameters.hpp"
#include "testbench/workload/workload.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Release010 : public Program {
 protected:
  Release010() { std::filesystem::copy("tests/released/0.1.0", folder_.path()); }
};

TEST_F(Release010, TheWorkloadLoadsAndDoesTheSameWork) {
  ASSERT_EQ(shell("$N run workload.jsonl --json"), 2);
  const auto now = rows_of(out_);
  const auto then = rows_of(folder_.read("results.jsonl"));
  ASSERT_EQ(now.size(), then.size());
  for (std::size_t i = 0; i < now.size(); ++i) {
    for (const char* field :
         {"name", "status", "count", "matmul_operand", "steps", "output_bytes"}) {
      EXPECT_EQ(now[i][field], then[i][field]) << i << field;
    }
    for (const auto& field : then[i].items()) EXPECT_TRUE(now[i].contains(field.key()));
  }
}

TEST_F(Release010, WholeChipFilesKeepTheirValuesAndRun) {
  const Chip chip = load_chip(folder_ / "chip.toml");
  EXPECT_EQ(chip.name, "910b3");
  EXPECT_EQ(chip.vector_cores, 40);
  EXPECT_EQ(chip.hbm_gb_per_s, 3200);
  EXPECT_TRUE(chip.vector_has_infinity_mode);
  const Chip older = load_chip(folder_ / "910a.toml");
  EXPECT_FALSE(older.dma_unaligned);
  EXPECT_FALSE(older.vector_has_infinity_mode);
  EXPECT_EQ(shell("$N run views.jsonl --chip chip.toml && $N run views.jsonl --chip 910a.toml"), 0)
      << err_;
}

TEST_F(Release010, WholeChipFilesBecomeTodaysPresetsAndWarnOfLostEdits) {
  Chip faster = load_chip("910b3");
  faster.hbm_gb_per_s = 3200;
  EXPECT_EQ(parameter_hash(load_chip(folder_ / "chip.toml")), parameter_hash(faster));
  EXPECT_EQ(parameter_hash(load_chip(folder_ / "910a.toml")), parameter_hash(load_chip("910a")));
  ASSERT_EQ(shell("$N run views.jsonl --chip 910a.toml"), 0);
  EXPECT_EQ(err_, "");

  ASSERT_EQ(shell(R"(sed 's/^slice_cycles = 372/slice_cycles = 9/' chip.toml >edited.toml
                     sed 's/}$/, "chip": "edited.toml"}/' views.jsonl | $N run - --jobs 2)"),
            0);
  EXPECT_THAT(err_, ::testing::MatchesRegex(
                        "[^\n]*edited.toml: its own value of setup.slice_cycles has no[^\n]*\n"));
}

TEST_F(Release010, RemarksThatLookLikeTodaysKeysStayRemarks) {
  write("w.jsonl", R"json({"view": "int8[8,8].t()", "mode": "prefill", "code": ["x.t()"]}
                          {"view": "int8[8,8].t()", "model": "bert", "node": 3, "core": 1})json");
  ASSERT_EQ(shell("$N run w.jsonl"), 0) << out_;
  EXPECT_THAT(out_, HasSubstr("mode is 'prefill', but must be eager or graph, so it is only a"));
}

TEST_F(Release010, ResultsGiveTheirReportAndServeAsABaseline) {
  ASSERT_EQ(shell("$N report results.jsonl --html page.html"), 0) << err_;
  // As 0.1.0 printed it.
  EXPECT_THAT(out_, AllOf(ContainsRegex("weighted by count +35 +8.2 MiB +365.64 +992.64 +23.6"),
                          HasSubstr("1 of 6 cases failed"), HasSubstr("the times of ViewCopy"),
                          HasSubstr("unrecorded mode, bytes checked, by npusim 0.1.0")));
  EXPECT_THAT(folder_.read("page.html"), AllOf(HasSubstr("366 us"), HasSubstr("unknown dtype")));

  EXPECT_EQ(shell("$N run workload.jsonl --json | $N diff results.jsonl - --max-regression 1e6"),
            0);
  EXPECT_THAT(out_, AllOf(HasSubstr("The versions differ: 0.1.0 before"),
                          HasSubstr("365.64 us before"), HasSubstr("992.64 us before")));
}

TEST_F(Release010, SweepsGiveTheirReportAndAreNeverOverwritten) {
  for (const std::string file : {"sweep.csv", "sweep.jsonl"}) {
    ASSERT_EQ(shell("$N report --html page.html " + file), 0) << err_;
    // As 0.1.0 printed them.
    EXPECT_THAT(out_, AllOf(ContainsRegex(" 8 +cann +266.95 .* 5 +1\n +8 +fused +116.90 "),
                            ContainsRegex(" 48 +cann +365.99 .*\n +48 +fused +111.36 "),
                            // 1 - 111.36 / 365.99, and 1 - 266.95 / 365.99.
                            ContainsRegex("planner=fused +\\+69.6% .* SCALAR 99%"),
                            ContainsRegex("vector.cores=8 +\\+27.1% "),
                            HasSubstr("The base is the point vector.cores=48 planner=cann"),
                            HasSubstr("the times of FusedCopy and ViewCopy")));
    EXPECT_THAT(folder_.read("page.html"), HasSubstr("Time saved against vector.cores"));

    const std::string saved = folder_.read(file);
    expect_refusal(
        "$N sweep workload.jsonl --vary vector.cores=8,48 --vary planner=cann,fused --out " + file,
        "from version 0.1.0");
    EXPECT_THAT(err_, HasSubstr("npusim report"));
    EXPECT_EQ(folder_.read(file), saved);
  }
}

}  // namespace
}  // namespace npusim
