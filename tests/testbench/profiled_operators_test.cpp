// What each kind of row in a real profile is rebuilt as.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "kernels/operator.hpp"
#include "testbench/studies/validate/profiler_ops.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

using testing::HasSubstr;
using testing::Not;

// Expects the step of a case, which is written with ' for ", and returns the guess.
std::string expect_rebuilt(const ProfiledKernel& row, std::string as_case) {
  std::ranges::replace(as_case, '\'', '"');
  const Case wanted = parse_workload(as_case, "case").cases.at(0);
  const Step& step =
      wanted.step() != nullptr ? *wanted.step() : wanted.sequence()->entries[0].step.value();
  const ProfiledWork work = rebuild_work(row);
  EXPECT_EQ(work.step ? case_to_json({.job = *work.step}).dump() : work.problem,
            case_to_json({.job = step}).dump())
      << row.type << " " << row.input_shapes;
  return work.operands.guess;
}

ProfiledKernel in_halves(std::string_view type, std::string_view inputs, std::string_view outputs,
                         std::string_view input_formats = "",
                         std::string_view output_formats = "") {
  constexpr std::string_view halves = "FLOAT16;FLOAT16;FLOAT16;FLOAT16;FLOAT16";
  return {type, inputs, halves, input_formats, outputs, halves, output_formats};
}

TEST(ProfiledOperators, GoByTheNamesOfAllTheirVersions) {
  for (const auto& [type, name] : {std::pair{"SliceV2", "Slice"},
                                   {"StridedSliceV3", "StridedSlice"},
                                   {"stridedsliced", "StridedSlice"},
                                   {"StridedSliceV2D", "StridedSlice"},
                                   {"TransposeV2", "Transpose"},
                                   {"Softmax", "SoftmaxV2"},
                                   {"GeluV2", "Gelu"},
                                   {"AddV2", "Add"},
                                   {"BatchMatMulV4", "MatMul"},
                                   {"MatMulAdd", "MatMul"}}) {
    const ProfiledWork work = rebuild_work(in_halves(type, "8,8;8,8", "8,8"));
    ASSERT_TRUE(work.step) << type << ": " << work.problem;
    EXPECT_EQ(op_name(work.step.value().op), name);
  }
  EXPECT_THAT(rebuild_work(in_halves("SliceV2", "8", "8")).operands.guess,
              HasSubstr("SliceV2 is simulated as Slice"));
  for (const char* other : {"AddN", "Expand", "Ad", "SliceWrite", "Conv2", "Log1p", "V2", ""}) {
    EXPECT_THAT(rebuild_work(in_halves(other, "8,8;8,8", "8,8")).problem, HasSubstr("not a kernel"))
        << other;
  }
}

TEST(ProfiledOperators, AllCanBeRebuiltButThoseWhoseViewsAreNotRecorded) {
  std::vector<std::string> lacking;
  for (const Operator& declared : stock_operators()) {
    if (!declared.from_profile) lacking.push_back(declared.name);
  }
  EXPECT_THAT(lacking, testing::UnorderedElementsAre("AsStrided", "ViewCopy", "FusedCopy",
                                                     "SliceTranspose", "AtomicClean", "StandIn"));
}

TEST(ProfiledOperators, OperandsInFractalsAreTheirMatrices) {
  constexpr std::string_view nz = "FRACTAL_NZ";
  expect_rebuilt(in_halves("SoftmaxV2", "3,4,2,16,16", "3,4,2,16,16", nz, nz),
                 "{'op': 'SoftmaxV2', 'in': ['half[3,32,64]'], 'result': 'half[3,32,64]'}");
  expect_rebuilt(in_halves("Add", "4,2,16,16;50", "4,2,16,16", nz, nz),
                 "{'op': 'Add', 'in': ['half[32,50]', 'half[50]'], 'result': 'half[32,50]'}");
}

TEST(ProfiledOperators, TransDataTakesPackedFiltersAndUnblockedShapes) {
  const auto shapes_of_row = [](std::string_view input, std::string_view output,
                                std::string_view from, std::string_view to) {
    const ProfiledWork work = rebuild_work(in_halves("TransData", input, output, from, to));
    if (!work.step) return work.problem;
    return format_dims(input_shapes(work.step->op).at(0)) +
           format_dims(output_shape(work.step->op));
  };
  EXPECT_EQ(shapes_of_row("48,24,3,3", "27,3,16,16", "NCHW", "FRACTAL_Z:2"),
            "[48, 48, 1, 9][27, 3, 16, 16]");
  EXPECT_EQ(shapes_of_row("13,4,16,16", "64,3,7,7", "FRACTAL_Z_C04", "NCHW"),
            "[49, 4, 16, 16][64, 3, 7, 7]");
  EXPECT_EQ(shapes_of_row("2,3,3,16,32", "18,2,16,16", "DHWCN", "FRACTAL_Z_3D"),
            "[32, 16, 2, 3, 3][18, 2, 16, 16]");
  EXPECT_EQ(shapes_of_row("50,100", "50,100", "ND", "FRACTAL_NZ"), "[50, 100][7, 4, 16, 16]");
}

TEST(ProfiledOperators, SlicesMayDropAndAddAxes) {
  const auto size_of = [](std::string_view input, std::string_view output) {
    const ProfiledWork work = rebuild_work(in_halves("StridedSliceD", input, output));
    return work.step ? output_shape(work.step->op) : Dims();
  };
  EXPECT_EQ(size_of("8,25", "8"), (Dims{8, 1}));
  EXPECT_EQ(size_of("30,25", "25"), (Dims{1, 25}));
  EXPECT_EQ(size_of("4,100,64", "4,64"), (Dims{4, 1, 64}));
  EXPECT_EQ(size_of("4,100,64", "1,50,1,64"), (Dims{1, 50, 64}));
  EXPECT_EQ(size_of("4,100", "100,1"), (Dims{1, 100}));
  EXPECT_EQ(size_of("7", ""), Dims{1});
  EXPECT_THAT(rebuild_work(in_halves("Slice", "4,5", "6")).problem, HasSubstr("no part of"));
  EXPECT_THAT(expect_rebuilt(in_halves("Slice", "8,25", "8"),
                             "{'op': 'Slice', 'dtype': 'float16', 'input': [8, 25], 'offsets': [0, "
                             "0], 'size': [8, 1]}"),
              HasSubstr("drops or adds"));
}

TEST(ProfiledOperators, FormatsMayHavePrefixesAndSuffixes) {
  for (const char* format :
       {"NC1HWC0:1", "FORMAT_NC1HWC0", "acl_format_nc1hwc0:32", "NC1HWC0 : 1", "NC1HWC0_C04"}) {
    expect_rebuilt(
        in_halves("TransData", "2,8,8,3", "2,1,8,8,4", "NHWC:1", format),
        "{'op': 'TransData', 'dtype': 'float16', 'input': [2, 8, 8, 3], 'format': 'NHWC',"
        "'to_format': 'NC1HWC0', 'output': [2, 1, 8, 8, 4]}");
  }
  for (const char* format : {"FRACTAL_NZ_C0_16", "NZ", "FORMAT_FRACTAL_NZ:1"}) {
    expect_rebuilt(in_halves("TransData", "2,3,1,16,16", "2,5,40", format, "NCL"),
                   "{'op': 'TransData', 'dtype': 'float16', 'input': [2, 3, 1, 16, 16], "
                   "'format': 'FRACTAL_NZ', 'to_format': 'NCL', 'output': [2, 5, 40]}");
  }
  EXPECT_THAT(
      rebuild_work(in_halves("TransData", "16,16", "1,1,16,16", "ND", "FRACTAL_ZN")).problem,
      AllOf(HasSubstr("unknown format 'FRACTAL_ZN'"), Not(HasSubstr("did you mean"))));
}

TEST(ProfiledOperators, TransDataLiftsShapesAndTakesGroupedFilters) {
  expect_rebuilt(in_halves("TransData", "40", "1,3,1,1,16", "ND", "NC1HWC0"),
                 "{'op': 'TransData', 'dtype': 'float16', 'input': [1, 40, 1, 1], 'format': 'ND',"
                 "'to_format': 'NC1HWC0', 'output': [1, 3, 1, 1, 16]}");
  EXPECT_THAT(
      expect_rebuilt(
          in_halves("TransData", "32,1,3,3", "18,1,16,16", "NCHW", "FRACTAL_Z:32"),
          "{'op': 'TransData', 'dtype': 'float16', 'input': [32, 1, 3, 3], 'format': 'NCHW',"
          "'to_format': 'FRACTAL_Z', 'output': [9, 2, 16, 16]}"),
      HasSubstr("[18, 1, 16, 16]"));
  expect_rebuilt(
      in_halves("TransData", "2,3,4,5", "2,4,5,3", "NCHW", "NHWC"),
      "{'op': 'Transpose', 'dtype': 'float16', 'input': [2, 3, 4, 5], 'perm': [0, 2, 3, 1]}");
}

TEST(ProfiledOperators, FiltersInHwcnAreTakenAsNchw) {
  expect_rebuilt(
      in_halves("TransData", "3,3,16,32", "9,2,16,16", "HWCN", "FRACTAL_Z"),
      "{'op': 'TransData', 'dtype': 'float16', 'input': [32, 16, 3, 3], 'format': 'NCHW',"
      "'to_format': 'FRACTAL_Z', 'output': [9, 2, 16, 16]}");
}

TEST(ProfiledOperators, MatMulTakesFractalsAndAbsentInputs) {
  expect_rebuilt(
      {"MatMulV2", "8,40;24,40;;", "FLOAT16;FLOAT16;DT_UNDEFINED;DT_UNDEFINED", "ND;ND;NULL;NULL",
       "8,24", "FLOAT", "ND"},
      "{'op': 'MatMul', 'in': ['float16[8,40]', 'float16[24,40].t()'], 'result': 'float32[8,24]'}");
  EXPECT_THAT(expect_rebuilt(in_halves("MatMulV2", "8,40;7,3,16,16", "8,100", "ND;FRACTAL_NZ"),
                             "{'op': 'MatMul', 'in': ['float16[8,40]', 'float16[40,100]'], "
                             "'result': 'float16[8,100]'}"),
              HasSubstr("FRACTAL_NZ"));
  expect_rebuilt(in_halves("BatchMatMul", "5,3,1,16,16;3,7,16,16;100", "5,7,1,16,16",
                           "FRACTAL_NZ;FRACTAL_NZ;ND", "FRACTAL_NZ"),
                 "{'op': 'MatMul', 'in': ['float16[5,16,48]', 'float16[100,48].t()', "
                 "'float16[100]'], 'result': 'float16[5,16,100]'}");
  EXPECT_THAT(rebuild_work(in_halves("MatMul", "8,40;41,24", "8,24")).problem,
              HasSubstr("not those of a product"));
}

TEST(ProfiledOperators, VectorOperatorsLeaveOutWhatTheVendorsAlsoTake) {
  expect_rebuilt({"Fill", "2;", "INT64;FLOAT", "ND;ND", "4,8", "FLOAT", "ND"},
                 "{'op': 'Fill', 'in': ['float32[1]'], 'result': 'float32[4,8]'}");
  expect_rebuilt(
      {"ConcatV2", "4,8;4,2;", "FLOAT;FLOAT;INT32", "", "4,10", "FLOAT", ""},
      "{'op': 'ConcatD', 'in': ['float32[4,8]', 'float32[4,2]'], 'result': 'float32[4,10]'}");
  expect_rebuilt(in_halves("BNInfer", "2,3,5,3;3;3;3;3", "2,3,5,3", "NCHW"),
                 "{'op': 'BNInfer', 'in': ['float16[2,3,5,3]', 'float16[3,1,1]', 'float16[3,1,1]', "
                 "'float16[3,1,1]', 'float16[3,1,1]'], 'result': 'float16[2,3,5,3]'}");
  const std::string layer_norm =
      "{'op': 'LayerNorm', 'in': ['float16[4,8]', 'float16[8]', 'float16[8]'], 'result': "
      "'float16[4,8]'}";
  EXPECT_THAT(expect_rebuilt(in_halves("LayerNormV3", "4,8;8;8", "4,8;4,1;4,1"), layer_norm),
              HasSubstr("main output"));
  EXPECT_THAT(expect_rebuilt(
                  {"LayerNormV4", "4,8;1;;", "FLOAT16;INT32;FLOAT;FLOAT", "", "4,8", "FLOAT16", ""},
                  layer_norm),
              HasSubstr("no weights"));
  expect_rebuilt(in_halves("RmsNormGrad", "4,8;4,8;4,1;8", "4,8;8"),
                 "{'op': 'RmsNormGrad', 'in': ['float16[4,8]', 'float16[4,8]', 'float16[8]'], "
                 "'result': 'float16[4,8]'}");
  expect_rebuilt(in_halves("LayerNormBetaGammaBackpropV2", "4,8;4,8", "8;8"),
                 "{'op': 'LayerNormBetaGammaGrad', 'in': ['float16[4,8]', 'float16[4,8]'], "
                 "'result': 'float16[2,8]'}");
}

TEST(ProfiledOperators, AttentionFindsItsHeadsAndItsMask) {
  const std::string operands =
      "'in': ['float16[2,4,24,16]', 'float16[2,1,40,16]', 'float16[2,1,40,16]'";
  const std::string result = "], 'result': 'float16[2,4,24,16]'";
  for (const char* qkv : {"2,4,24,16;2,1,40,16;2,1,40,16", "2,24,4,16;2,40,1,16;2,40,1,16",
                          "2,24,64;2,40,16;2,40,16", "24,2,64;40,2,16;40,2,16"}) {
    for (const std::string mask : {"2048,2048", "24,40"}) {
      expect_rebuilt({"FlashAttentionScore", fmt::format("{};;;;{};", qkv, mask),
                      "FLOAT16;FLOAT16;FLOAT16;FLOAT16;UINT8;FLOAT16;BOOL;INT64", "",
                      "2,4,24,8;2,4,24,8;;2,4,24,16", "FLOAT;FLOAT;FLOAT16;FLOAT16", ""},
                     "{'op': 'FlashAttentionScore', " + operands +
                         (mask == "24,40" ? ", 'bool[24,40]'" + result : result + ", 'causal': 1") +
                         "}");
    }
  }
  expect_rebuilt(
      in_halves("FlashAttentionScoreGrad", "1,2,8,16;1,1,4,16;1,1,4,16;1,2,8,16",
                "1,2,8,16;1,1,4,16;1,1,4,16;"),
      "{'op': 'FlashAttentionScoreGrad', 'in': ['float16[1,2,8,16]', 'float16[1,2,8,16]', "
      "'float16[1,1,4,16]', 'float16[1,1,4,16]'], 'result': 'float16[384]'}");
}

TEST(ProfiledOperators, ConvolutionsComeOutOfTheirPrivateFormats) {
  expect_rebuilt(in_halves("Conv2D", "2,2,8,8,16;18,4,16,16;60", "2,4,4,4,16",
                           "NC1HWC0;FRACTAL_Z;ND", "NC1HWC0"),
                 "{'op': 'Conv2D', 'in': ['float16[2,32,8,8]', 'float16[64,32,9,1]', "
                 "'float16[64]'], 'result': 'float16[2,64,4,4]'}");
  expect_rebuilt(
      in_halves("Conv2D", "2,2,8,8,16;18,1,16,16", "2,2,8,8,16", "NC1HWC0;FRACTAL_Z:32", "NC1HWC0"),
      "{'op': 'Conv2D', 'in': ['float16[2,32,8,8]', 'float16[32,16,9,1]'], 'groups': 2, 'result': "
      "'float16[2,32,8,8]'}");
  const std::string input_gradient =
      "{'op': 'Conv2DBackpropInput', 'in': ['float16[2,6,4,4]', 'float16[6,3,3,3]'], 'result': "
      "'float16[2,3,8,8]'}";
  expect_rebuilt(in_halves("Conv2DBackpropInput", "4;6,3,3,3;2,6,4,4", "2,3,8,8"), input_gradient);
  expect_rebuilt(in_halves("Conv2DBackpropInput", "2,6,4,4;6,3,3,3", "2,3,8,8"), input_gradient);
  expect_rebuilt(
      in_halves("Conv2DBackpropFilter", "2,8,8,3;4;2,4,4,6", "6,3,3,3", "NHWC;ND;NHWC", "NCHW"),
      "{'op': 'Conv2DBackpropFilter', 'in': ['float16[2,3,8,8]', 'float16[2,6,4,4]'], 'result': "
      "'float16[6,3,3,3]'}");
}

TEST(ProfiledOperators, AShapeThatASpreadsheetTookForANumberIsAFault) {
  for (const char* shape : {"2,048", "84.128", "8.4128E+04"}) {
    const ProfiledWork work = rebuild_work(in_halves("Relu", shape, shape));
    EXPECT_TRUE(work.spoiled) << shape;
    EXPECT_THAT(work.problem, HasSubstr("spreadsheet"));
  }
  EXPECT_TRUE(rebuild_work(in_halves("Relu", "2,0", "2,0")).step);
}

}  // namespace
}  // namespace npusim
