#include "testbench/workload/workload.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/output_file.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/json_records.hpp"
#include "testbench/workload/npy.hpp"
#include "tests/support/named_ops.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

const std::string good_line = R"({"dtype": "float16", "shape": [4, 8], "strides": [1, 4]})";
const CopyRequest good_request{.src = {DType::float16, {{4, 8}, {1, 4}}, 32}};

std::string good_line_with(const std::string& changes) {
  nlohmann::json line = nlohmann::json::parse(good_line);
  line.update(nlohmann::json::parse("{" + changes + "}"));
  return line.dump();
}

Case only_case(const std::string& text) {
  const Workload workload = parse_workload(text, "w");
  EXPECT_EQ(workload.cases.size(), 1) << text;
  return workload.cases.at(0);
}

// One letter a case: g for the good request, b for a bad case, ? for anything else.
std::string outline(const std::string& text) {
  std::string letters;
  for (const Case& item : parse_workload(text, "w").cases) {
    const bool good = item.request() != nullptr && *item.request() == good_request;
    letters += good ? 'g' : item.bad() != nullptr ? 'b' : '?';
  }
  return letters;
}

TEST(Workload, ViewCaseHasDefaults) {
  const Case expected{
      .name = "case#0", .origin = "w, line 3", .job = good_request, .storage_defaulted = true};
  EXPECT_EQ(only_case("\n\n" + good_line), expected);
}

TEST(Workload, ReadsEveryKeyAndWritesItBack) {
  const Case item = only_case(R"({"name": "kv", "dtype": "int8", "shape": [4], "strides": [1],
    "offset": 1, "storage": 9, "count": 24, "matmul_operand": true, "chip": "910b4",
    "clock_mhz": 1650, "measured_us": 2.5, "measured_mte2_us": 1, "quality": "A", "source": "lab",
    "assumed": "perm", "data": "a.npy", "expect": "b.npy",
    "dst": {"dtype": "half", "shape": [2, 4], "strides": [32, 8], "offset": 2, "storage": 64}})");
  const Case expected{.name = "kv",
                      .origin = "w, line 1",
                      .job = CopyRequest{{DType::int8, {{4}, {1}, 1}, 9},
                                         {{DType::float16, {{2, 4}, {32, 8}, 2}, 64}}},
                      .count = 24,
                      .matmul_operand = true,
                      .chip = "910b4",
                      .clock_mhz = 1650,
                      .measured = {{{"us", 2.5}, {"mte2_us", 1}}, "lab", "A", "perm"},
                      .data_path = "a.npy",
                      .expect_path = "b.npy"};
  EXPECT_EQ(item, expected);
  EXPECT_EQ(only_case(case_to_json(item).dump()), expected);
}

TEST(Workload, ReadsEveryOperatorAndWritesItBack) {
  const std::vector<std::pair<std::string, Op>> table{
      {R"("Transpose", "input": [2, 3], "perm": [1, 0])", op::Transpose{{2, 3}, {1, 0}}},
      {R"("slice", "input": [9], "offsets": [2], "size": [3])", op::Slice{{9}, {2}, {3}}},
      {R"("strided_slice", "input": [9], "begin": [1], "end": [8], "step": [2])",
       op::StridedSlice{{9}, {1}, {8}, {2}}},
      {R"("BroadcastTo", "input": [1], "output": [5])", op::BroadcastTo{{1}, {5}}},
      {R"("AsStrided", "input": [20], "size": [3], "strides": [2], "offset": 1)",
       op::AsStrided{{3}, {2}, 1}},
      {R"("TensorMove", "input": [7])", op::TensorMove{{7}}},
      {R"("Cast", "input": [7], "to_dtype": "DT_BF16")", op::Cast{{7}, DType::bfloat16}},
      {R"("TransData", "input": [16, 32], "format": "ND", "to_format": "fractal_nz",
          "output": [2, 1, 16, 16])",
       op::TransData{{16, 32}, {2, 1, 16, 16}, Format::nd, Format::fractal_nz}},
      {R"("MatMul", "input": [16, 32], "n": 48)", named::mat_mul(16, 32, 48)},
      {R"("MatMulBiasRelu", "m": 16, "k": 32, "n": 48)", named::mat_mul(16, 32, 48, true)},
      {R"("ReduceSum", "input": [4, 8])", named::reduce_sum({4, 8})},
      {R"("SliceTranspose", "input": [4, 8], "offsets": [0, 1], "size": [4, 2], "perm": [1, 0],
          "sync": "Soft")",
       named::slice_transpose({4, 8}, {0, 1}, {4, 2}, {1, 0}, true)},
  };
  for (const auto& [keys, op] : table) {
    const Case item = only_case(R"({"dtype": "float16", "op": )" + keys + "}");
    ASSERT_NE(item.step(), nullptr) << item.bad()->error;
    EXPECT_EQ(*item.step(), (Step{op, DType::float16})) << keys;
    EXPECT_EQ(only_case(case_to_json(item).dump()), item) << keys;
  }
}

TEST(Workload, PlanStepsListTheirParameters) {
  EXPECT_EQ(op_to_json(op::Slice{{9}, {2}, {3}}).dump(),
            R"({"op":"Slice","input":[9],"offsets":[2],"size":[3]})");
  EXPECT_EQ(op_to_json(op::FusedCopy{{{4}, {2}, 1}, {{4}, {1}}, {.blocks = 3}}).dump(),
            R"({"op":"FusedCopy","src":{"shape":[4],"strides":[2],"offset":1},)"
            R"("dst":{"shape":[4],"strides":[1],"offset":0},"blocks":3})");
}

TEST(Workload, TakesFilesAsPeopleSaveThem) {
  const nlohmann::json good = nlohmann::json::parse(good_line_with(R"("plan": [{"op": "}{\""}])"));
  const nlohmann::json pair = nlohmann::json::array({good, good});
  for (const std::string& text :
       {good_line + "\n\n \t\n" + good_line, good_line + good_line, good_line + ",\n" + good_line,
        "# views\n" + good_line + " // first\n\uFEFF" + good_line,
        good.dump(2) + "\n" + good.dump(0), pair.dump(), pair.dump(0), pair.dump(4),
        "[" + good_line + ",\n" + good_line + ",\n]\n"}) {
    EXPECT_EQ(outline(text), "gg") << text;
  }
  for (
      const char* text :
      {R"({"DType": "Torch.HALF", "Shape": [4.0, "8"], " STRIDES ": ["1.0", 4e0], "offset": null})",
       R"json({"view": "float16[8,4].t()"})json",
       R"json({"op": "AtomicClean", "view": "float16[8,4].t()"})json",
       R"({"op": "aten::mm", "dtype": "fp16", "shape": [4, 8], "strides": [1, 4], "source": [1]})"}) {
    EXPECT_EQ(outline(text), "g") << text;
  }
  EXPECT_TRUE(only_case(good_line_with(R"("matmulOperand": "TRUE")")).matmul_operand);
}

TEST(Workload, BadLineIsRefusedByNameAndSparesItsNeighbours) {
  const std::vector<std::pair<std::string, std::string>> table{
      {good_line_with(R"("storage": 31)"), "storage holds 31"},
      {good_line_with(R"("storage": -1)"), "storage is -1"},
      {good_line_with(R"("strides": [1])"), "strides needs one entry"},
      {good_line_with(R"("strides": [4611686018427387904, 1])"), "strides"},
      {good_line_with(R"("shape": [4, -8])"), "negative extent"},
      {good_line_with(R"("shape": [4, 8.5])"), "shape holds 8.5"},
      {good_line_with(R"("shape": [4, true])"), "shape holds true"},
      {good_line_with(R"("shape": [4, "1,024"])"), "not a whole number"},
      {good_line_with(R"("shape": [4, 18446744073709551615])"), "too large"},
      {good_line_with(R"("shape": 4)"), "shape must be a list"},
      {good_line_with(R"("shape": [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1])"), "25"},
      {good_line_with(R"("dtype": "float17")"), "'float17'; did you mean 'float16'?"},
      {good_line_with(R"("offset": -1)"), "offset is -1"},
      {good_line_with(R"("count": -2)"), "count is -2"},
      {good_line_with(R"("clock_mhz": 0)"), "clock_mhz is 0"},
      {good_line_with(R"("measured_us": "fast")"), "measured_us holds"},
      {good_line_with(R"("matmul_operand": 2)"), "true or false"},
      {good_line_with(R"("SHAPE": [8, 4])"), "shape is given twice"},
      {good_line_with(R"("dst": {"shape": [4, 8], "strides": [0, 1]})"), "dst"},
      {good_line_with(R"("dst": {"shape": [4, 8]})"), "dst.strides is missing"},
      {good_line_with(R"("dst": {"shape": [4, -8], "strides": [8, 1]})"), "dst: shape"},
      {R"({"dtype": "int8", "shape": [4], "stride": [1]})", "is 'stride' meant to be it?"},
      {R"({"dtype": "int8", "shape": [4], "shape": [5], "strides": [1]})", "given twice"},
      {R"({"op": "Transpose", "dtype": "int8", "input": [2, 3], "perm": [0, 0]})", "perm"},
      {R"({"view": "int8[4]", "offset": 1})", "offset cannot stand beside view"},
      {R"({"op": "MatMul", "bias_relu": true})", "use the op MatMulBiasRelu"},
      {R"({"op": "Tranpose", "dtype": "int8"})", "did you mean 'Transpose'?"},
      {R"({"op": "DeviceCopy", "dtype": "int8", "input": [2]})", "only in plans"},
      {R"({"op": "AsStrided", "dtype": "int8", "input": [4], "size": [3], "strides": [2]})",
       "holds 4"},
      {R"({"dtype": "float16", "shape": [4,)", "stops before"},
      {R"({"dtype": "flo)", "stops before"},
      {R"({"dtype": )", "stops before"},
      {R"({'dtype': 'int8'})", "invalid JSON near `{'dtype'"},
      {R"({"name": "a", "count": NaN})", R"(near `"count": NaN}`)"},
      {R"({"count": 1e999})", "invalid JSON"},
      {good_line + "}", "invalid JSON"},
      {"{", "stops before"},
      {R"({"shape": )" + std::string(100'000, '['), "limit of 64"},
      {R"({"a": )" + std::string(64, '[') + std::string(64, ']') + "}", "limit of 64"},
      {std::string(100'000, '['), "expected a JSON object"},
      {"[4, 8]", "expected a JSON object"},
      {"null", "expected a JSON object"},
  };
  for (const auto& [line, cause] : table) {
    const std::string text = fmt::format("{0}\n{1}\n{0}\n", good_line, line);
    ASSERT_EQ(outline(text), "gbg") << line.substr(0, 80);
    const std::string error = parse_workload(text, "w").cases[1].bad()->error;
    EXPECT_THAT(error, AllOf(StartsWith("w, line 2: "), HasSubstr(cause)));
    EXPECT_LT(error.size(), 200);
  }
}

TEST(Workload, DamageInArraysAndPrettyFilesIsReported) {
  const std::string pretty = nlohmann::json::parse(good_line).dump(2) + "\n";
  const std::string deep = R"({"a": )" + std::string(99, '[') + std::string(99, ']') + "}";
  EXPECT_EQ(outline(pretty + "{\n  \"plan\": [\n    {\n" + pretty), "gb");
  EXPECT_EQ(outline(fmt::format("[5, {0}, \"a,b\", {1}, {0}]", good_line, deep)), "bgbb");
  EXPECT_EQ(outline(fmt::format("[\n{0},\n{{\"shape\": [4,\n{0}\n]", good_line)), "gb");
  EXPECT_EQ(outline(fmt::format("[\n{0},\n{0},\n", good_line)), "ggb");
  EXPECT_EQ(outline(good_line_with(R"("a": )" + std::string(63, '[') + std::string(63, ']'))), "g");
  EXPECT_THAT(only_case("\n{\n \"a\": 1\n \"b\": 2\n}").bad()->error, HasSubstr("on line 4"));
}

TEST(Workload, ManyCutLinesEachGetTheirOwnError) {
  std::string text;
  for (int line = 0; line < 200; ++line) text += "{\"shape\": [4,\n";
  const Workload workload = parse_workload(text + good_line, "w");
  ASSERT_EQ(workload.cases.size(), 201);
  EXPECT_THAT(workload.cases[0].bad()->error, HasSubstr("stops before"));
  EXPECT_EQ(workload.cases[200].origin, "w, line 201");
}

TEST(Workload, AKeyThatWouldBeIgnoredIsAnErrorThatNamesIt) {
  const std::string slice =
      R"({"op": "Slice", "dtype": "int8", "input": [8], "offsets": [0], "size": [4], )";
  const std::vector<std::pair<std::string, std::string>> table{
      {slice + R"("step": [2]})", "step does not apply to Slice"},
      {slice + R"("steps": [2]})", "steps does not apply to Slice"},
      {slice + R"("to_dtpe": "int32"})", "did you mean 'to_dtype'?"},
      {good_line_with(R"("ub": {"kib": 96})"), "ub is a chip parameter"},
      {good_line_with(R"("except": "e.npy")"), "did you mean 'expect'?"},
      {good_line_with(R"("expected_result": "e.npy")"), "did you mean 'expect'?"},
      {slice + R"("dst": "int8[4]"})", "dst does not apply to Slice"},
      {slice + R"("to_dtype": "int32"})", "to_dtype does not apply"},
      {slice + R"("planner": "fused"})", "planner does not apply"},
      {slice + R"("storage_offset": 1})", "storage_offset does not apply"},
      {R"({"op": "MatMul", "dtype": "half", "input": [16, 32], "n": 16, "m": 8})", "m does not"},
      {good_line_with(R"("view": "float16[4,8]")"), "shape cannot stand beside view"},
      {R"({"view": "int8[4]", "storage_offset": 1})", "storage_offset cannot stand beside view"},
      {good_line_with(R"("perm": [1, 0])"), "perm does not apply to a view case"},
      {good_line_with(R"("op": "AsStrided")"), "op \"AsStrided\" does not apply"},
      {good_line_with(R"("offset": 1, "storage_offset": 2)"), "are one key, and differ"},
      {good_line_with(R"("to_dtype": "int8", "dst": "int32[4,8]")"), "but dst holds int32"},
      {good_line_with(R"("to_dtype": "complex64")"), "to_dtype is complex64"},
      {good_line_with(R"("l2": "hot")"), "l2 is 'hot'"},
      {good_line_with(R"("transfers": true)"), "transfers is an option"},
      {good_line_with(R"("ub.kib": 96)"), "ub.kib is a chip parameter"},
      {good_line_with(R"("dst": {"shape": [4, 8], "strides": [8, 1], "data": "x.npy"})"),
       "dst.data does not apply"},
      {good_line_with(R"("dst": {"shape": [4, 8], "strides": [8, 1], "offest": 1})"),
       "did you mean 'dst.offset'?"},
      {good_line_with(R"("dst": {"shape": [4, 8], "strides": [8, 1], "type": "int8"})"),
       "is 'type' meant to be it?"},
  };
  for (const auto& [line, cause] : table) {
    const Case item = only_case(line);
    ASSERT_NE(item.bad(), nullptr) << line;
    EXPECT_THAT(item.bad()->error, HasSubstr(cause));
  }
}

TEST(Workload, ANearMissOfAnAbsentKeyIsAnErrorAndAnOrdinaryWordIsNot) {
  const std::vector<std::pair<std::string, std::string>> slips{
      {"ofset", "offset"},    {"storage_size", "storage"},
      {"expected", "expect"}, {"exepct", "expect"},
      {"dest", "dst"},        {"Cuont", "count"},
      {"planer", "planner"},  {"to_dtpye", "to_dtype"},
      {"fromat", "format"},   {"l2_state", "l2"},
      {"chips", "chip"},      {"clock_ghz", "clock_mhz"},
      {"daat", "data"},       {"matmul_operands", "matmul_operand"}};
  for (const auto& [slip, meant] : slips) {
    const Case item = only_case(good_line_with(fmt::format(R"("{}": 2)", slip)));
    ASSERT_NE(item.bad(), nullptr) << slip;
    EXPECT_THAT(item.bad()->error, HasSubstr(fmt::format("'{}'; did you mean '{}'?", slip, meant)));
  }
  for (const char* word :
       {"model",    "node",       "note",        "date", "expert", "clip",        "dist",  "type",
        "plan",     "weight",     "mode",        "code", "line",   "module",      "l1",    "async",
        "kv_dtype", "storage_id", "measured_on", "nmae", "except", "expected_us", "stride"}) {
    EXPECT_EQ(outline(good_line_with(fmt::format(R"("{}": 2)", word))), "g") << word;
  }
  EXPECT_EQ(outline(good_line_with(R"("count": 1, "counts": [1])")), "g");
}

TEST(Workload, ANearMissOfAnOperatorsOptionalKeyIsAnError) {
  const Case item =
      only_case(R"({"op": "ReduceSum", "dtype": "float32", "input": [8, 8], "axsi": 1})");
  ASSERT_NE(item.bad(), nullptr);
  EXPECT_THAT(item.bad()->error, HasSubstr("'axsi'; did you mean 'axis'?"));
}

TEST(Workload, AViewTakesACastAFormatItsConditionsAndPyTorchsNameForOffset) {
  const Case item = only_case(R"({"dtype": "half", "shape": [4, 8], "strides": [1, 4],
    "storage_offset": 3, "storage": 40, "to_dtype": "float32", "format": "NCHW",
    "planner": "fused", "L2": "Warm"})");
  const CopyRequest expected{{DType::float16, {{4, 8}, {1, 4}, 3}, 40, Format::nchw},
                             {{DType::float32, {{4, 8}, {8, 1}}, 32, Format::nchw}}};
  ASSERT_NE(item.request(), nullptr) << item.bad()->error;
  EXPECT_EQ(*item.request(), expected);
  EXPECT_EQ(item.planner, "fused");
  EXPECT_EQ(item.l2, L2State::warm);
  EXPECT_EQ(only_case(case_to_json(item).dump()), item);
  EXPECT_EQ(outline(good_line_with(R"("to_dtype": "fp16")")), "g");
}

TEST(Workload, AShapeOfMillionsOfAxesIsRefusedUnparsed) {
  std::string line = R"({"shape": [1)";
  for (int axis = 0; axis < max_json_values; ++axis) line += ",1";
  // The parser would have stumbled over the last word.
  EXPECT_THAT(only_case(line + ", oops]}").bad()->error, HasSubstr("a shape may have 25 axes"));
}

TEST(Workload, NoGlobIsIgnoredAndNoneHidesALineThatCouldNotBeRead) {
  Workload workload = parse_workload(good_line + "\n{\"name\": \"b\n{\"name\": \"c\"}", "w");
  const std::vector<std::string> one_too_many{"case#0", "absent"};
  EXPECT_THAT([&] { select_cases(workload, one_too_many); },
              ThrowsMessage<Error>(HasSubstr("a name like 'absent'")));
  select_cases(workload, {"case#0"});
  ASSERT_EQ(workload.cases.size(), 2);
  EXPECT_EQ(workload.cases[1].origin, "w, line 2");
}

TEST(Workload, RefusesWhatIsNoWorkload) {
  const auto refuses = [](const std::string& spec, const char* cause) {
    EXPECT_THAT([&] { load_workload(spec); }, ThrowsMessage<Error>(HasSubstr(cause)));
  };
  const std::string path = ::testing::TempDir() + "npusim_no_workload";
  write_file(path, " [ ]\n");
  refuses(path, "holds no cases");
  std::string table;
  for (int row = 0; row < 101; ++row) table += "a,b\n";
  write_file(path, table);
  refuses(path, "is not a workload");
  refuses("views.jsonl", "no such file");
  refuses("bert_bsae", "did you mean 'bert_base'?");
  refuses("llama", "llama3_8b_decode");
}

TEST(Workload, DataLiesBesideTheFileAndSizesTheStorage) {
  const std::string folder = ::testing::TempDir();
  write_file(folder + "npusim_own.npy", npy_header(DType::float16, {40}) + std::string(80, 0));
  write_file(folder + "npusim_own.jsonl", good_line_with(R"("data": "npusim_own.npy")"));
  const Case item = load_workload(folder + "npusim_own.jsonl").cases.at(0);
  EXPECT_EQ(item.data_path, folder + "npusim_own.npy");
  EXPECT_EQ(item.request()->src.storage_elements, 40);
  EXPECT_FALSE(item.storage_defaulted);
}

TEST(Workload, BuiltInWorkloadsAreSound) {
  std::size_t cases = 0;
  for (const std::string& name : builtin_workload_names()) {
    if (name.ends_with("_step")) continue;
    const Workload workload = load_workload(name);
    EXPECT_THAT(workload.warnings, IsEmpty());
    for (const Case& item : workload.cases) {
      EXPECT_NE(item.request(), nullptr) << item.name;
      EXPECT_THAT(item.name, StartsWith(name + "/"));
    }
    cases += workload.cases.size();
  }
  EXPECT_EQ(load_workload("all").cases.size(), cases);
}

TEST(Workload, BuiltInViewsHoldTheStridedTensorsOfTheirSteps) {
  const auto strided = [](const TensorLayout& layout) {
    return is_contiguous(layout.view) ? 0 : 1;
  };
  for (const std::string& name : builtin_workload_names()) {
    if (name.ends_with("_step")) continue;
    std::int64_t listed = 0;
    for (const Case& item : load_workload(name).cases) {
      const CopyRequest& copy = *item.request();
      EXPECT_THAT(item.from.line, HasSubstr(".py:")) << item.name;
      if (item.matmul_operand) continue;
      listed += item.count * (strided(copy.src) + (copy.dst ? strided(*copy.dst) : 0));
    }
    const Workload step = load_workload(name + "_step");
    EXPECT_THAT(step.warnings, IsEmpty());
    ASSERT_EQ(step.cases.size(), 1) << name;
    ASSERT_NE(step.cases[0].sequence(), nullptr) << name;
    std::int64_t launched = 0;
    for (const SequenceEntry& entry : step.cases[0].sequence()->entries) {
      for (const TensorUse& input : entry.inputs) launched += strided(input.layout);
      launched += strided(entry.output.layout);
    }
    EXPECT_EQ(listed, launched) << name;
  }
}

TEST(Workload, SelectsCasesByGlob) {
  Workload workload = load_workload("Bert-Base");
  EXPECT_THAT([&] { select_cases(workload, {"clone"}); },
              ThrowsMessage<Error>(HasSubstr("did you mean '*clone*'?")));
  select_cases(workload, {"*/clone#[12]", "bert_base/embedding#1"});
  ASSERT_EQ(workload.cases.size(), 3);
  EXPECT_EQ(workload.cases[2].name, "bert_base/clone#2");

  workload = load_workload("int8[4,4].t()");
  select_cases(workload, {"int8[4,4].t()"});
  EXPECT_EQ(workload.cases.size(), 1);
}

}  // namespace
}  // namespace npusim
