// npusim validate, as a user runs it.
#include <filesystem>

#include "npu_model/chip/chip_file.hpp"
#include "testbench/studies/profile_csv.hpp"
#include "testbench/studies/validate/measurements.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class ValidateCommand : public Program {
 protected:
  // One small measured Cast for each set of further keys.
  void write_rows(const std::vector<std::string>& keys, double measured_us = 4) {
    std::string text;
    for (const std::string& more : keys) {
      text +=
          fmt::format(R"({{"op": "Cast", "dtype": "int8", "to_dtype": "int32", "input": [16384], )"
                      R"("measured_us": {}, {}}})"
                      "\n",
                      measured_us, more);
    }
    write("m.jsonl", text);
  }

  std::vector<nlohmann::json> validated(const std::string& words, int status = 0) {
    EXPECT_EQ(shell("$N validate --json --jobs 1 " + words), status) << err_;
    return rows_of(out_);
  }

  static std::string chip_of(const nlohmann::json& row) {
    const std::string label = row["chip"];
    return fmt::format("{} {}", label.substr(0, label.find('@')), row["clock_mhz"].get<double>());
  }
};

TEST_F(ValidateCommand, ReadsTheStudysTenViewsAsTheirTimesAreFilledIn) {
  const std::string views = std::filesystem::absolute("docs/views-to-time.jsonl");
  ASSERT_EQ(shell("sed '1,3s/null/20/' '" + views + "' >some.jsonl"), 0);
  ASSERT_EQ(shell("$N validate some.jsonl"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("median error over 3 rows"));
  EXPECT_THAT(out_, HasSubstr("leave out 7 rows"));

  ASSERT_EQ(shell("$N plan '" + views + "' --json"), 0) << err_;
  const auto plans = rows_of(out_);
  EXPECT_EQ(plans.size(), 10);
  for (const auto& plan : plans) EXPECT_EQ(plan["steps"].size(), 1) << plan["name"];
}

TEST_F(ValidateCommand, AChipStandsInForRowsOfNoChipOrOfItsPreset) {
  write_rows({R"("note": 1)", R"("chip": "Ascend910B4", "clock_mhz": 1650)", R"("chip": "910b3")",
              R"("chip": "310p3")"});
  write("c.toml", "extends = '910b4'\nname = 'mine'\nl2.latency_ns = 300");
  const auto own = validated("m.jsonl");
  const auto rows = validated("m.jsonl --chip c.toml");
  EXPECT_EQ(chip_of(rows.at(0)), "mine 1500");
  EXPECT_EQ(chip_of(rows.at(1)), "mine 1650");
  EXPECT_GT(rows[1]["warm_us"], own.at(1)["warm_us"]);
  EXPECT_EQ(rows.at(2)["chip"], own.at(2)["chip"]);
  EXPECT_EQ(rows.at(3)["chip"], own.at(3)["chip"]);
  EXPECT_EQ(chip_of(validated("m.jsonl --chip c.toml --set clock_mhz=900").at(1)), "mine 900");
  // The preset 910b4 is made from 910b3, but is another chip.
  EXPECT_EQ(chip_of(validated("m.jsonl --chip 910b4").at(2)), "910b3 1800");
}

TEST_F(ValidateCommand, ScoresTheAiCpuApartAndSaysWhenTheUnitsDiffer) {
  write_rows({R"("name": "core")", R"("name": "cpu", "measured_on": "ai_cpu")"});
  EXPECT_THAT(validated("m.jsonl").at(1).dump(), HasSubstr("on the AI CPU, but is simulated on"));
  ASSERT_EQ(shell("$N validate m.jsonl"), 0);
  EXPECT_THAT(out_, HasSubstr("910b: the median error over 1 row"));
  EXPECT_THAT(out_, HasSubstr("910b AI CPU: the median error over 1 row"));
}

TEST_F(ValidateCommand, UsesARowsCodeAndModeAndScoresItsParts) {
  write_rows({R"("measured_blocks": 16)", R"("code": "warm", "measured_blocks": 3)",
              R"("mode": "graph")"});
  const auto rows = validated("m.jsonl");
  EXPECT_LT(rows.at(1)["cold_us"], rows[0]["cold_us"]);
  EXPECT_LT(rows.at(2)["cold_us"], rows[0]["cold_us"]);
  ASSERT_EQ(shell("$N validate m.jsonl"), 0);
  EXPECT_THAT(out_, ::testing::ContainsRegex("910b +simulator +2 +50% "));
}

TEST_F(ValidateCommand, OurProfileShowsTheCodeTheModeAndTheUnit) {
  const auto read_back = [&](const std::string& words) {
    EXPECT_EQ(shell("$N run --timing-only --profile-csv k.csv " + words), 0) << err_;
    return load_measurements(folder_ / "k.csv").workload.cases.at(0);
  };
  EXPECT_EQ(read_back("'float16[512,256].t()'").code, CodeState::cold);
  EXPECT_EQ(read_back("'float16[512,256].t()' --code warm").code, CodeState::warm);
  EXPECT_EQ(read_back("'float16[512,256].t()' --mode graph").mode, LaunchMode::graph);
  EXPECT_EQ(read_back("'float64[512,256].t()'").measured.unit, "ai_cpu");
}

TEST_F(ValidateCommand, AFittedChipIsUsedForTheRowsThatItWasFittedTo) {
  write_rows({R"("chip": "910b3")", R"("chip": "910b3")", R"("chip": "910b4", "clock_mhz": 1650)"});
  const auto before = validated("m.jsonl");
  const auto fitted = validated("m.jsonl --fit f.toml");
  EXPECT_THAT(folder_.read("f.toml"), HasSubstr("extends = \"910b3\""));
  ASSERT_EQ(shell("grep -v ^extends f.toml >old.toml"), 0);
  for (const char* file : {"f.toml", "old.toml"}) {
    const auto again = validated(fmt::format("m.jsonl --chip {}", file));
    for (std::size_t i = 0; i < 3; ++i) {
      EXPECT_NE(again.at(i)["cold_us"], before.at(i)["cold_us"]);
      EXPECT_EQ(again[i]["cold_us"], fitted.at(i)["cold_us"]);
      EXPECT_EQ(again[i]["chip"], fitted[i]["chip"]);
    }
  }
}

TEST_F(ValidateCommand, WritesNoChipThatFitsNothing) {
  const std::string fit = "$N validate m.jsonl --jobs 1 --fit f.toml";
  write_rows({R"("chip": "310p3")"});
  expect_refusal(fit, "910b family");
  write_rows({R"("chip": "910b2")"});
  write("c.toml", "fitted = ['ai_cpu.start_us']");
  expect_refusal(fit + " --chip c.toml", "no row's time depends");
  write_rows({R"("chip": "910b2")"}, 0.01);
  expect_refusal(fit, "within 33%");
  EXPECT_EQ(shell("test -e f.toml"), 1);
}

TEST_F(ValidateCommand, HonoursAndRecordsARowsConditions) {
  const std::string view = R"({"view": "float16[64,64].T", "measured_us": 1000, )";
  write("m.jsonl", view + "\"l2\": \"warm\", \"planner\": \"fused\"}\n" + view + "\"count\": 2}");
  const auto rows = validated("m.jsonl");
  EXPECT_EQ(rows.at(0)["op"], "FusedCopy");
  EXPECT_EQ(rows[0]["planner"], "fused");
  EXPECT_EQ(rows[0]["l2"], "warm");
  EXPECT_NEAR(rows[0]["error_percent"], rows[0]["warm_us"].get<double>() / 10 - 100, 1e-9);
  EXPECT_EQ(rows.at(1)["l2"], "cold");
  EXPECT_EQ(validated("m.jsonl --planner cann").at(0)["op"], "Transpose");

  ASSERT_EQ(shell("$N plan m.jsonl --json"), 0);
  const nlohmann::json planned = rows_of(out_).at(0);
  for (const char* key : {"chip", "planner", "l2", "rtl", "version"}) {
    EXPECT_EQ(rows[0].at(key), planned.at(key));
  }
  ASSERT_EQ(shell("echo '{\"view\": \"int8[2]\"}' >>m.jsonl; $N validate m.jsonl --html p.html"),
            0);
  for (const char* words : {"910b2@", "planner cann, fused", "warm as stated", "leave out 1 row",
                            "assumed 910b2", "Never measured for the presets: FusedCopy"}) {
    EXPECT_THAT(out_, HasSubstr(words));
    EXPECT_THAT(folder_.read("p.html"), HasSubstr(words));
  }
}

TEST_F(ValidateCommand, ReadsOurOwnProfileBackAsItsChip) {
  for (const std::string chip :
       {"310p3", "950pr", "950pr_9579", "910a", "910b1", "910b2", "910b3", "910b4"}) {
    ASSERT_EQ(
        shell("$N run 'float16[512,512].t()' --timing-only --profile-csv k.csv --chip " + chip), 0);
    EXPECT_THAT(validated("k.csv").at(0)["chip"].get<std::string>(), StartsWith(chip + "@"));
  }
  expect_refusal("$N validate k.csv --chip 910b2", "They fit 910b4");
}

TEST_F(ValidateCommand, OurProfileCountsWavesAsTheVendorsDoes) {
  // 41 blocks of 1 us on 40 cores are two waves.
  Result result{.plan = {.steps = {{op::TensorMove{{8}}, DType::int8}}},
                .kernels = {{.op = "TensorMove", .us = 3}}};
  for (int core = 0; core < 40; ++core) {
    CoreCounters& counters = result.kernels[0].record.cores.emplace_back();
    counters.kind = isa::CoreKind::vector;
    counters.blocks = core == 0 ? 2 : 1;
    counters.active = 1800 * counters.blocks;
  }
  result.kernels[0].vector_cores = core_totals(result.kernels[0].record, isa::CoreKind::vector);
  ProfileCsv profile(folder_ / "k.csv");
  profile.add(result, load_chip("910b3"));
  profile.commit();
  const Measurements read = load_measurements(folder_ / "k.csv");
  EXPECT_EQ(read.workload.cases.at(0).measured.values.at("core_us"), 2);
  EXPECT_EQ(read.profiled->chip.name, "910b3");
}

TEST_F(ValidateCommand, ALostPartOfAProfileIsAnErrorEvenWithCase) {
  ASSERT_EQ(shell("$N run 'int8[8,8].t()' --profile-csv k.csv"), 0);
  for (const char* spoil : {"(gzip <k.csv; echo more)", "gzip <k.csv | head -c -4"}) {
    ASSERT_EQ(shell(fmt::format("{} >k.gz", spoil)), 0);
    const auto rows = validated("k.gz --case 'Transpose*'", 2);
    EXPECT_EQ(rows.at(0)["status"], "ok");
    EXPECT_THAT(rows.at(1)["error"].get<std::string>(), HasSubstr("gzip stream"));
  }
}

}  // namespace
}  // namespace npusim
