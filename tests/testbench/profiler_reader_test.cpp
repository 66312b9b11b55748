#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>

#include "base/error.hpp"
#include "testbench/studies/validate/measurements.hpp"

namespace npusim {
namespace {

using testing::HasSubstr;

constexpr std::string_view profile_header =
    "Name,Type,Accelerator Core,Duration(us),Block Dim,Input Shapes,Input Data Types,Input Formats,"
    "Output Shapes,Output Data Types,Output Formats,aiv_time(us),aiv_total_cycles,"
    "aiv_mte2_time(us)\n";

Measurements read_profile(const std::string& text) {
  return parse_profiler_csv({text}, "p.csv").value();
}

Measurements read_profile_rows(const std::string& rows) {
  return read_profile(std::string(profile_header) + rows + "\n");
}

// One row for an operator on float32 tensors.
Measurements read_profiled_op(std::string_view type, std::string_view input,
                              std::string_view output) {
  return read_profile_rows(
      fmt::format(R"(k,{},AI_VECTOR_CORE,2.5,1,"""{}""",FLOAT;INT64,ND;ND,"""{}""",FLOAT,ND,,,)",
                  type, input, output));
}

std::string profile_refusal(const std::string& text) {
  try {
    parse_profiler_csv({text}, "p.csv");
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(ProfilerReader, MergesLaunchesOfOneShapeIntoTheirMedian) {
  const Measurements read = read_profile_rows(
      "a,Cast,AI_VECTOR_CORE,9.000\t,40,\"\"\"4,8\"\"\",FLOAT,ND,\"\"\"4,8\"\"\",DT_BF16,ND,2,"
      "144000,0.5\n"
      "b,Cast,AI_VECTOR_CORE,3.000,40,\"\"\"4,8\"\"\",FLOAT,ND,\"\"\"4,8\"\"\",DT_BF16,ND,2,144000,"
      "N/A\n"
      "c,Cast,AI_VECTOR_CORE,1.5,1,\"\"\"\"\"\",FLOAT,ND,\"\"\"\"\"\",INT64,ND,1,1800,0.1\n"
      "d,Cast,AI_VECTOR_CORE,4.000,40,\"\"\"4,8\"\"\",FLOAT,ND,\"\"\"4,8\"\"\",DT_BF16,ND,2,144000,"
      "0.7\n");
  ASSERT_EQ(read.workload.cases.size(), 2U);
  const Case& merged = read.workload.cases[0];
  EXPECT_EQ(*merged.step(), (Step{op::Cast{{4, 8}, DType::bfloat16}, DType::float32}));
  EXPECT_EQ(merged.count, 3);
  EXPECT_EQ(merged.origin, "p.csv, line 2");
  EXPECT_EQ(merged.measured.values.at("us"), 4);
  EXPECT_DOUBLE_EQ(merged.measured.values.at("mte2_us"), 0.6);
  EXPECT_EQ(read.workload.cases[1].step()->op, Op(op::Cast{{1}, DType::int64}));
  EXPECT_EQ(read.profiled->chip.name, "910b3");
}

TEST(ProfilerReader, KeepsApartLaunchesOfAnotherUnitModeOrStateOfTheCode) {
  std::string text =
      "Type,Input Shapes,Input Data Types,Output Shapes,Accelerator Core,OP State,Duration(us),"
      "icache_miss_rate\n";
  for (const char* launch :
       {"AI_CORE,dynamic,7,0.18", "AI_CORE,dynamic,3,0", "AI_CORE,dynamic,4,0.05",
        "AI_CORE,static,6,0.1", "AI_CPU,dynamic,90,N/A"}) {
    text += fmt::format("TensorMove,8,FLOAT,8,{}\n", launch);
  }
  const std::vector<Case> cases = read_profile(text).workload.cases;
  ASSERT_EQ(cases.size(), 4U);
  EXPECT_EQ(cases[0].code, CodeState::cold);
  EXPECT_EQ(cases[1].code, CodeState::warm);
  EXPECT_EQ(cases[1].measured.values.at("us"), 3.5);
  EXPECT_EQ(cases[1].mode, std::nullopt);
  EXPECT_EQ(cases[2].mode, LaunchMode::graph);
  EXPECT_EQ(cases[3].measured.unit, "ai_cpu");
}

TEST(ProfilerReader, ReadsOpSummariesOfFusedCores) {
  const Measurements read = read_profile(
      "Op Name,OP Type,Task Type,Task Duration(us),Block Num,Input Shapes,Input Data Types,"
      "Input Formats,Output Shapes,Output Data Types,Output Formats,aicore_time(us),vec_time(us)\n"
      "t,TransData,AI_CORE,3.25,2,\"\"\"32,40\"\"\",FLOAT16,FORMAT_ND,\"\"\"3,2,16,16\"\"\","
      "FLOAT16,"
      "FRACTAL_NZ,2.5,0.25\n");
  const Case& item = read.workload.cases.at(0);
  EXPECT_EQ(item.step()->op,
            Op(op::TransData{{32, 40}, {3, 2, 16, 16}, Format::nd, Format::fractal_nz}));
  const std::map<std::string, double> expected = {
      {"us", 3.25}, {"blocks", 2}, {"core_us", 2.5}, {"vector_us", 0.25}};
  EXPECT_EQ(item.measured.values, expected);
}

TEST(ProfilerReader, SaysWhenItGuessesAPermutation) {
  const auto transpose = [](std::string_view input, std::string_view output) {
    const Case item = read_profiled_op("Transpose", input, output).workload.cases.at(0);
    return std::pair(std::get<op::Transpose>(item.step()->op).perm, !item.measured.assumed.empty());
  };
  EXPECT_EQ(transpose("2,3,4;3", "4,2,3"), std::pair(Dims{2, 0, 1}, false));
  EXPECT_EQ(transpose("6,6,4;3", "4,6,6"), std::pair(Dims{2, 0, 1}, true));
  EXPECT_EQ(transpose("8,8,5;3", "8,8,5"), std::pair(Dims{1, 0, 2}, true));
  EXPECT_THAT(read_profiled_op("Slice", "9,4;2;2", "3,4").workload.cases.at(0).measured.assumed,
              HasSubstr("offsets"));
}

TEST(ProfilerReader, RebuildsVectorOperatorsFromAllTheirInputs) {
  const auto named = [](const std::string& operands) {
    const Case item = read_profile_rows("k," + operands).workload.cases.at(0);
    return std::get<op::Named>(item.step()->op);
  };
  const op::Named less = named(R"(Less,AI_CORE,2,1,"4,8;",INT64;FLOAT,ND,"4,8",BOOL,ND,,,)");
  EXPECT_EQ(less.inputs, (std::vector<Dims>{{4, 8}, {1}}));
  EXPECT_EQ(less.dtypes, (std::vector{DType::int64, DType::float32}));
  const op::Named mean =
      named(R"(ReduceMean,AI_CORE,2,1,"8,8,3;2",FLOAT;INT64,ND,"1,8,1",FLOAT,ND,,,)");
  EXPECT_EQ(mean.attribute<Dims>("axes"), (Dims{0, 2}));
}

TEST(ProfilerReader, GivesAReasonForEachSkippedRow) {
  const auto reason = [](const Measurements& read) { return read.skipped.at(0).reason; };
  EXPECT_THAT(reason(read_profiled_op("TopKV2", "4", "4")), HasSubstr("not a kernel"));
  EXPECT_THAT(reason(read_profiled_op("AsStrided", "4", "2")), HasSubstr("strides"));
  EXPECT_THAT(reason(read_profiled_op("Transpose", "2,3", "2,4")), HasSubstr("no permutation"));
  EXPECT_THAT(reason(read_profiled_op("Cast", "-1,3", "-1,3")), HasSubstr("not a shape"));
  EXPECT_THAT(reason(read_profiled_op("Cast", "3", "4")), HasSubstr("does not follow"));
  EXPECT_THAT(reason(read_profile_rows("k,Cast,AI_CORE,2.5,1,N/A,N/A,N/A,N/A,N/A,N/A\n"
                                       "k,Cast,AI_CORE,2.5,1,4,FLOAT,ND,4,INT8,ND")),
              HasSubstr("level 1"));
  EXPECT_TRUE(read_profile_rows("k,Cast,AI_CORE,N/A,1,4,FLOAT,ND,4,INT8,ND").skipped.at(0).failed);
  EXPECT_THAT(reason(read_profile_rows("k,Cast,AI_CORE,2,5,1,4,FLOAT,ND,4,INT8,ND,1,1,1")),
              HasSubstr("15 cells"));
}

TEST(ProfilerReader, ReadsWhatSpreadsheetsSave) {
  const std::string names = "TYPE;duration (us);Input Shapes;Input Data Types;Output Shapes\n";
  const auto duration = [](const std::string& text) {
    return read_profile(text).workload.cases.at(0).measured.values.at("us");
  };
  for (const char* number : {"1234,5", "1.234,5", "1 234,5", "1,234.5", "\"1234.5\"", "1.2345E3"}) {
    EXPECT_EQ(
        duration(fmt::format("sep=;\nMy run;;\n\n{}TensorMove;{};\"4,8\";FLOAT;\"4,8\"\n;;;\n{}",
                             names, number, names)),
        1234.5)
        << number;
  }
  EXPECT_EQ(duration(names + "TensorMove;1,360;8;float;8"), 1.36);
  std::string tabbed = names + "TensorMove;1.360;8;FLOAT;8";
  std::ranges::replace(tabbed, ';', '\t');
  EXPECT_EQ(duration(tabbed), 1.36);
}

TEST(ProfilerReader, RefusesWhatIsAmbiguousOrIncomplete) {
  const std::string names = "Type,Duration(us),Input Shapes,Input Data Types,Output Shapes\n";
  EXPECT_THAT(profile_refusal(names + "Cast,\"1,360\",8,FLOAT,8"),
              HasSubstr("line 2 has '1,360', whose comma"));
  EXPECT_THAT(profile_refusal(names + "Cast,\"1,5\",8,FLOAT,8\nCast,1.5,8,FLOAT,8"),
              HasSubstr("but line 3 has '1.5'"));
  EXPECT_THAT(profile_refusal(names + "Cast,1.5,\"8,FLOAT,8\n"), HasSubstr("never closed"));
  EXPECT_THAT(profile_refusal("Name,Type,Duration(us)\nk,Cast,1.5"), HasSubstr("level 1"));
  EXPECT_FALSE(parse_profiler_csv({"a,b\n1,2\n"}, "p.csv"));
}

TEST(ProfilerReader, ACutRowIsAnErrorBesideTheOthers) {
  const std::string row =
      R"(k,Cast,AI_VECTOR_CORE,2.5,1,"""4,8""",FLOAT,ND,"""4,8""",INT8,ND,1,1800,)";
  for (std::size_t size = 1; size <= row.size(); ++size) {
    const Measurements read =
        read_profile(fmt::format("{}{}\n{}", profile_header, row, row.substr(0, size)));
    const bool whole = size == row.size();
    EXPECT_EQ(read.workload.cases.at(0).count, whole ? 2 : 1) << size;
    EXPECT_EQ(std::ranges::count_if(read.skipped, &SkippedRow::failed), whole ? 0 : 1) << size;
  }
  EXPECT_TRUE(read_profile_rows("k,Cast,AI_VEC").skipped.at(0).failed);
  EXPECT_FALSE(read_profile_rows("Second run").skipped.at(0).failed);
}

TEST(ProfilerReader, ReadsARealFile) {
  const std::string path = "../shared/data/kernel_details.csv";
  if (!std::ifstream(path)) GTEST_SKIP() << path << " is absent";
  const Measurements read = load_measurements(path);
  std::int64_t rows = std::ssize(read.skipped);
  for (const Case& item : read.workload.cases) rows += item.count;
  EXPECT_EQ(rows, 200);
  EXPECT_GT(read.workload.cases.size(), 30U);
  EXPECT_EQ(read.profiled->chip.name, "910b3");
  EXPECT_FALSE(read.profiled->assumed);
  EXPECT_TRUE(std::ranges::none_of(read.skipped, &SkippedRow::failed));
}

}  // namespace
}  // namespace npusim
