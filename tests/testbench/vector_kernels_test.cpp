// The operators of the vector cores against their references, under --check.
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "testbench/run/runner.hpp"
#include "testbench/workload/npy.hpp"
#include "testbench/workload/workload.hpp"
#include "tests/support/draws.hpp"
#include "tests/support/scratch_folder.hpp"

namespace npusim {
namespace {

using draws::between;
using draws::one_of;
using ::testing::HasSubstr;
using Json = nlohmann::json;

std::string tensor_of(std::string_view dtype, const Dims& shape) {
  return fmt::format("{}[{}]", dtype, fmt::join(shape, ","));
}

const char* any_float() { return one_of({"float16", "bfloat16", "float32"}); }
const char* any_dtype() {
  return one_of({any_float(), any_float(), any_float(), "bool", "int8", "uint8", "int32", "int64"});
}

// Extents round the edges of blocks, repeats and tiles.
Dims any_shape(std::int64_t most_elements, std::int64_t least_rank = 0) {
  Dims shape;
  for (std::int64_t rank = between(least_rank, 4); std::ssize(shape) < rank;) {
    const auto extent = one_of<std::int64_t>({1, 2, 3, 8, 17, 64, 65, 300, 2051, between(1, 40)});
    const std::int64_t fitting = std::min(extent, most_elements / element_count(shape));
    shape.insert(shape.begin() + between(0, std::ssize(shape)), fitting);
  }
  return shape;
}

Dims broadcasting_to(Dims shape) {
  if (between(0, 2) == 0) return shape;
  for (std::int64_t& extent : shape) extent = one_of<std::int64_t>({1, extent});
  return {shape.begin() + one_of<std::int64_t>({0, between(0, std::ssize(shape))}), shape.end()};
}

class VectorKernels : public ::testing::Test {
 protected:
  Result run(const Json& item, const std::string& chip = "910b2",
             const std::vector<std::string>& settings = {}, bool timing_only = false) {
    RunOptions options;
    options.chip = load_chip(chip);
    options.settings = settings;
    options.device = {.timing_only = timing_only, .check = !timing_only};
    return runner_.run(parse_workload(item.dump(), "case").cases.at(0), options);
  }

  // With few cores and a small buffer, small tensors take several tiles on each.
  void verify_random(const std::function<Json()>& draw) {
    EXPECT_TRUE(rc::check([&] {
      const Json item = draw();
      const std::string chip = one_of({"910b2", "910b4", "310p3", "910a"});
      std::vector<std::string> settings;
      if (between(0, 3) > 0)
        settings = {"ub.kib=16", fmt::format("vector.cores={}", between(1, 6))};
      RC_LOG() << item.dump() << " on " << chip << fmt::format(" {}\n", settings);
      const Result checked = run(item, chip, settings);
      RC_LOG() << checked.error;
      RC_ASSERT(checked.verified == true);
      if (between(0, 3) == 0) RC_ASSERT(run(item, chip, settings, true).cycles == checked.cycles);
    }));
  }

  // Returns the strategy.
  std::string verify(const char* text, const std::string& chip = "910b2") {
    const Result result = run(Json::parse(text), chip);
    EXPECT_EQ(result.verified, true) << text << " on " << chip << ": " << result.error;
    return result.kernels.empty() ? "" : result.kernels.front().strategy;
  }

  // The inputs take the first of the numbers, one after another.
  Result run_on(Json item, const std::vector<Dims>& shapes, const std::vector<float>& numbers,
                const std::vector<std::string>& settings = {}) {
    const ScratchFolder folder;
    item["data"] = folder / "in.npy";
    std::int64_t count = 0;
    for (const Dims& shape : shapes) {
      item["in"].push_back(tensor_of("float32", shape));
      count += element_count(shape);
    }
    (std::ofstream(folder / "in.npy", std::ios::binary) << npy_header(DType::float32, {count}))
        .write(reinterpret_cast<const char*>(numbers.data()), count * 4);
    return run(item, "910b2", settings);
  }

  Runner runner_;
};

struct Family {
  int inputs = 1;
  std::vector<std::string> names;
};
const std::vector<Family> elementwise_families{
    {1, {"Neg",  "Abs",     "Square", "Relu",  "Muls",       "Adds",    "LogicalNot",
         "Exp",  "Log",     "Sqrt",   "Rsqrt", "Reciprocal", "Sin",     "Cos",
         "Tanh", "Sigmoid", "Erf",    "Gelu",  "Swish",      "Softplus"}},
    {2, {"Add",       "Sub",      "Mul",      "RealDiv",   "Maximum",  "Minimum",      "Pows",
         "Equal",     "NotEqual", "Less",     "LessEqual", "Greater",  "GreaterEqual", "LogicalAnd",
         "LogicalOr", "ReluGrad", "GeluGrad", "SwishGrad", "TanhGrad", "SigmoidGrad"}},
    {3, {"SelectV2", "MaskedFill", "ClipByValue", "Addcmul", "Addcdiv", "Lerp"}},
    {5, {"BNInfer"}}};

Json elementwise_case(const std::string& name, int inputs,
                      const std::function<std::string()>& dtype,
                      const std::function<Dims()>& shape) {
  Json item{{"op", name}};
  for (int port = 0; port < inputs; ++port) {
    const bool condition = (name == "SelectV2" && port == 0) || (name == "MaskedFill" && port == 1);
    item["in"].push_back(tensor_of(condition ? "bool" : dtype(), shape()));
  }
  if (name == "Muls" || name == "Adds" || name.starts_with("Addc")) item["value"] = -3;
  return item;
}

TEST_F(VectorKernels, EveryElementwiseOperatorInEachWorkingType) {
  for (const Family& family : elementwise_families) {
    for (const std::string& name : family.names) {
      for (const char* dtype : {"float32", "float16", "int32", "int64"}) {
        const Json item =
            elementwise_case(name, family.inputs, [=] { return dtype; }, [] { return Dims{3001}; });
        const Result result = run(item);
        EXPECT_EQ(result.verified, true) << item << ": " << result.error;
      }
    }
  }
}

TEST_F(VectorKernels, ElementwiseOperatorsBroadcastAndMixTypes) {
  verify_random([] {
    const Family& family = elementwise_families[one_of({0, 1, 1, 1, 2, 2, 3})];
    const Dims shape = any_shape(6000);
    const char* usual = any_dtype();
    return elementwise_case(
        family.names[between(0, std::ssize(family.names) - 1)], family.inputs,
        [&] { return one_of({usual, usual, any_dtype()}); },
        [&] { return broadcasting_to(shape); });
  });
}

TEST_F(VectorKernels, OperandsForEachChannel) {
  verify_random([] {
    const Dims shape{between(1, 3), between(2, 60), one_of<std::int64_t>({3, 49, 64, 300, 900})};
    const std::string x = tensor_of(any_float(), shape);
    const std::string each = tensor_of(any_float(), {shape[1], 1});
    const std::string other =
        tensor_of(any_float(), {shape[0], one_of<std::int64_t>({1, shape[1]}), 1});
    return one_of<Json>({Json{{"op", "BNInfer"}, {"in", {x, each, each, other, each}}},
                         Json{{"op", "Addcmul"}, {"in", {x, each, other}}}});
  });
}

TEST_F(VectorKernels, OperandsForEachChannelCostLittle) {
  const auto cycles = [&](const char* name, std::size_t operands) {
    std::vector<std::string> inputs{"float16[8,256,56,56]"};
    inputs.resize(1 + operands, "float16[256,1,1]");
    return static_cast<double>(run({{"op", name}, {"in", inputs}}, "910b2", {}, true).cycles);
  };
  const double flat = cycles("Relu", 0);
  EXPECT_LT(cycles("BNInfer", 4), 1.5 * flat);
  EXPECT_LT(cycles("Addcmul", 2), 1.5 * flat);
}

TEST_F(VectorKernels, PowsMultipliesWhenItIsToldASmallExponent) {
  const auto cycles = [&](double exponent) {
    const Result result = run({{"op", "Pows"},
                               {"in", Json::array({"float32[3001]", "float32[]"})},
                               {"exponent", exponent}});
    EXPECT_EQ(result.verified, true) << exponent << ": " << result.error;
    return result.cycles;
  };
  EXPECT_LT(cycles(2), cycles(3));
  EXPECT_LT(cycles(3), cycles(-0.3));
}

TEST_F(VectorKernels, ReductionsOverAnyAxes) {
  verify_random([] {
    const Dims shape = any_shape(20000);
    Dims axes;
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (between(0, 1) == 0) axes.push_back(one_of({axis, axis - std::ssize(shape)}));
    }
    return Json{{"op", one_of({"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"})},
                {"in", {tensor_of(any_dtype(), shape)}},
                {"axes", axes}};
  });
}

TEST_F(VectorKernels, SoftmaxesAlongAnyAxis) {
  verify_random([] {
    const Dims shape = any_shape(6000, 1);
    const std::string name = one_of(
        {"SoftmaxV2", "LogSoftmaxV2", "SoftmaxGrad", "LogSoftmaxGrad", "ScaledMaskedSoftmax"});
    Json item{{"op", name},
              {"in", {tensor_of(any_float(), shape)}},
              {"axis", between(-std::ssize(shape), std::ssize(shape) - 1)}};
    if (name.ends_with("Grad")) item["in"].push_back(tensor_of(any_float(), shape));
    if (name.starts_with("Scaled")) {
      item["in"].push_back(tensor_of("bool", broadcasting_to(shape)));
      item["scale"] = 0.125;
      item.erase("axis");
    }
    return item;
  });
}

TEST_F(VectorKernels, NormsOverTheAxesOfTheirWeights) {
  verify_random([] {
    const Dims shape = any_shape(6000);
    Dims last(shape.begin() + between(0, std::ssize(shape)), shape.end());
    const std::string x = tensor_of(any_float(), shape);
    const std::string gamma = tensor_of(any_float(), last);
    last.insert(last.begin(), 2);
    const std::string both = tensor_of(any_float(), last);
    const std::vector<Json> all{
        {{"op", "RmsNorm"}, {"in", Json::array({x, gamma})}},
        {{"op", "LayerNorm"}, {"in", {x, gamma, gamma}}, {"epsilon", 0.5}},
        {{"op", "RmsNormGrad"}, {"in", {x, x, gamma}}},
        {{"op", "LayerNormGrad"}, {"in", {x, x, gamma}}},
        {{"op", "LayerNormBetaGammaGrad"}, {"in", Json::array({x, x})}, {"result", both}}};
    return all[between(0, std::ssize(all) - 1)];
  });
}

// In a step, a reduction meets whatever the operators before it made.
TEST_F(VectorKernels, RowsOfAnyNumbersStayWithinTheTolerance) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  constexpr std::array specials{INFINITY, -INFINITY, NAN, 0.0F, -FLT_MAX, FLT_MAX};
  std::vector<float> numbers(2 * 600 * 9 + 9);
  float scale = 1;
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    if (at % 9 == 0) scale = std::pow(10.0F, 9 * normal(random));
    numbers[at] =
        random() % 40 == 0 ? specials[random() % specials.size()] : scale * normal(random);
  }
  const auto check = [&](const char* name, const std::vector<Dims>& shapes) {
    Json item{{"op", name}};
    if (std::string_view(name).starts_with("Reduce")) item["axis"] = 1;
    const Result result = run_on(item, shapes, numbers);
    EXPECT_EQ(result.verified, true) << name << ": " << result.error;
  };
  const Dims rows{600, 9};
  for (const char* name : {"SoftmaxV2", "LogSoftmaxV2", "ReduceSum", "ReduceMean", "ReduceMin"})
    check(name, {rows});
  for (const char* name : {"SoftmaxGrad", "LogSoftmaxGrad"}) check(name, {rows, rows});
  for (const char* name : {"RmsNormGrad", "LayerNormGrad"}) check(name, {rows, rows, {9}});
  check("RmsNorm", {rows, {9}});
  check("LayerNorm", {rows, {9}, {9}});
}

TEST_F(VectorKernels, LongSumsOfEqualTermsStayWithinTheTolerance) {
  // Added to the first ones alone, each of the others would be rounded away.
  std::vector<float> tiny(1 << 20, 0x1p-28F);
  std::fill_n(tiny.begin(), 64, 1);
  for (const std::vector<float>& numbers : {std::vector(tiny.size(), 0.1F), tiny}) {
    for (const Dims& shape : {Dims{1 << 20}, Dims{1 << 14, 64}}) {
      for (const char* buffer : {"ub.kib=16", "ub.kib=1024"}) {
        const Result result =
            run_on({{"op", "ReduceSum"}}, {shape}, numbers, {buffer, "vector.cores=1"});
        EXPECT_EQ(result.verified, true) << buffer << ": " << result.error;
      }
    }
  }
}

TEST_F(VectorKernels, ReductionsOfManyGroupsOfTiles) {
  for (const char* text : {R"({"op": "ReduceSum", "in": ["int64[3,30001]"], "axis": 1})",
                           R"({"op": "ReduceSum", "in": ["float32[9001,70]"]})",
                           R"({"op": "LayerNorm", "in": ["float32[2,20001]", "float32[20001]",
                                                         "float32[20001]"]})"}) {
    const Result result = run(Json::parse(text), "910b2", {"ub.kib=16", "vector.cores=1"});
    EXPECT_EQ(result.verified, true) << text << ": " << result.error;
  }
}

TEST_F(VectorKernels, ConcatenationsOfAnyParts) {
  verify_random([] {
    Dims shape = any_shape(3000, 1);
    const std::int64_t axis = between(0, std::ssize(shape) - 1);
    const char* dtype = one_of({any_dtype(), "complex128"});
    const std::int64_t usual = one_of<std::int64_t>({shape[axis], 32});
    Json item{{"op", "ConcatD"}, {"axis", axis}};
    for (std::int64_t parts = between(1, 4); parts > 0; --parts) {
      shape[axis] = one_of<std::int64_t>({usual, usual, usual, 0, between(1, 9)});
      item["in"].push_back(tensor_of(dtype, shape));
    }
    return item;
  });
}

TEST_F(VectorKernels, StandInsTakeAnyOperands) {
  verify_random([] {
    Json item{{"op", "Unheard"}, {"result", tensor_of(any_dtype(), any_shape(20000))}};
    for (std::int64_t inputs = between(1, 4); inputs > 0; --inputs) {
      item["in"].push_back(tensor_of(one_of({any_dtype(), "float64"}), any_shape(20000)));
    }
    return item;
  });
}

TEST_F(VectorKernels, AStandInTakesAboutAsLongAsAnElementwiseKernel) {
  for (const char* x : {"float32[100]", "float32[84,512]", "float32[2048,2048]"}) {
    const auto time_of = [&](const char* name) {
      const Json item{{"op", name}, {"in", Json::array({x, x})}, {"result", x}};
      return static_cast<double>(run(item, "910b2", {}, true).cycles);
    };
    EXPECT_NEAR(time_of("Unheard") / time_of("Add"), 1, 0.15) << x;
  }
}

TEST_F(VectorKernels, NarrowRowsAreNotStoredOneByOne) {
  const auto cycles = [&](const char* text) {
    return run(Json::parse(text), "910b2", {}, true).cycles;
  };
  const Cycles flat = cycles(R"({"op": "Neg", "in": ["float16[300000,3]"]})");
  EXPECT_LT(cycles(R"({"op": "Add", "in": ["float16[300000,3]", "float16[3]"]})"), 8 * flat);
  EXPECT_LT(
      cycles(R"({"op": "ConcatD", "in": ["float16[300000,1]", "float16[300000,2]"], "axis": 1})"),
      4 * flat);
}

TEST_F(VectorKernels, RowsLongerThanTheBuffer) {
  EXPECT_EQ(verify(R"({"op": "LogSoftmaxV2", "in": ["bfloat16[2,150001]"]})"), "in pieces");
  EXPECT_EQ(verify(R"({"op": "SoftmaxV2", "in": ["float16[3000,16]"], "axis": 0})"), "in pieces");
  EXPECT_EQ(verify(R"({"op": "SoftmaxV2", "in": ["float32[3,500]"]})"), "whole");
  EXPECT_EQ(verify(R"({"op": "ReduceSum", "in": ["bool[150001]"]})"), "shared");
  for (const char* chip : {"910b2", "310p3", "910a"}) {
    EXPECT_EQ(verify(R"({"op": "ReduceMean", "in": ["float32[3000,41]"], "axis": 0})", chip),
              "shared");
  }
}

TEST_F(VectorKernels, WorkInPlaceAndShareReductionsOnTwoStreams) {
  for (const char* chip : {"910b2", "910a"}) {
    verify(R"({"tensors": {"x": "float16[300,77]", "b": "float16[77]", "y": "float32[3000,41]"},
               "sequence": [{"op": "Add", "in": ["x", "b"], "into": "x"},
                            {"op": "ReduceMax", "in": ["y"], "axis": 0, "out": "top", "stream": 1},
                            {"op": "ReduceSum", "in": ["y"], "out": "total"},
                            {"op": "Exp", "in": ["x"], "into": "x"}]})",
           chip);
  }
}

TEST_F(VectorKernels, HundredsOfInputsAndEmptyOnes) {
  Json item{{"op", "ConcatD"}, {"axis", -1}};
  for (int part = 0; part < 500; ++part) item["in"].push_back(tensor_of("int16", {5, part % 40}));
  EXPECT_EQ(run(item).verified, true);
  EXPECT_EQ(verify(R"({"op": "ConcatV2D", "in": ["float32[0]", "float16[3,2,16]", "float16[3,0,16]",
                       "float16[3,1,16]"], "result": "float16[3,3,16]"})"),
            "joined rows");
  EXPECT_EQ(
      verify(R"({"op": "ConcatD", "in": ["float16[9001,1]", "float16[9001,0]", "float16[9001,2]"],
                       "axis": 1})"),
      "gathered rows");
  verify(R"({"op": "ReduceSum", "in": ["int64[0,5]"]})");
  verify(R"({"op": "ReduceMean", "in": ["float16[5,0]"], "axes": [1]})");
  verify(R"({"op": "LayerNormBetaGammaGrad", "in": ["float16[0,5]", "float16[0,5]"],
             "result": "float32[2,5]"})");
  verify(R"({"op": "Add", "in": ["float16[0,5]", "float16[5]"]})");
}

TEST_F(VectorKernels, AStatedResultGivesTheTypeAndForFillTheShape) {
  for (const char* dtype : {"bool", "float16", "bfloat16", "int8", "int64"}) {
    for (Json item : {Json{{"op", "Fill"}, {"in", {"float32[]"}}},
                      Json{{"op", "Mul"}, {"in", Json::array({"int64[7,11]", "float32[]"})}},
                      Json{{"op", "Less"}, {"in", Json::array({"int64[77]", "int32[77]"})}}}) {
      item["result"] = tensor_of(dtype, {77});
      EXPECT_EQ(run(item).verified, true) << item;
    }
  }
}

// The counts are those that the vendor's profiler gave on a 910B3, in lishanni/npu-mfu-analyzer.
TEST_F(VectorKernels, LaunchAsManyBlocksAsTheVendorsDo) {
  const std::vector<std::pair<const char*, int>> table{
      {R"({"op": "Neg", "in": ["bfloat16[4,84,64]"]})", 21},
      {R"({"op": "Mul", "in": ["bfloat16[32,84,128]", "bfloat16[84,128]"]})", 32},
      {R"({"op": "Mul", "in": ["bfloat16[4,84,128]", "bfloat16[84,128]"]})", 40},
      {R"({"op": "SoftmaxV2", "in": ["float32[84,128]"]})", 28}};
  for (const auto& [text, blocks] : table) {
    EXPECT_EQ(run(Json::parse(text), "910b3", {}, true).kernels.at(0).record.blocks, blocks)
        << text;
  }
}

TEST_F(VectorKernels, BadOperandsAreNamed) {
  const std::vector<std::pair<const char*, const char*>> table{
      {R"({"op": "Add", "in": ["float16[3,4]", "float16[3]"]})", "do not broadcast"},
      {R"({"op": "Add", "in": ["float16[3]"]})", "takes 2 inputs, but has 1"},
      {R"({"op": "Exp", "in": ["float64[3]"]})", "cannot work on float64"},
      {R"({"op": "Exp", "in": ["int32[3]"], "result": "int32[3]"})", "gives floats here"},
      {R"({"op": "SelectV2", "in": ["int32[3]", "int32[3]", "int32[3]"]})", "must be bool"},
      {R"({"op": "Fill", "in": ["float16[]"]})", "needs a result"},
      {R"({"op": "ReduceSum", "in": ["int32[3,4]"], "axes": [1, -1]})", "names an axis twice"},
      {R"({"op": "ReduceMax", "in": ["int32[3,0]"], "axis": 1})", "no value over an empty axis"},
      {R"({"op": "SoftmaxV2", "in": ["float16[3]"], "axis": 1})", "has no axis 1"},
      {R"({"op": "SoftmaxGrad", "in": ["float16[3]", "float16[2,3]"]})",
       "must have that of input 0"},
      {R"({"op": "ScaledMaskedSoftmax", "in": ["float16[3]", "bool[2]"]})", "does not broadcast"},
      {R"({"op": "RmsNorm", "in": ["float16[3,4]", "float16[3]"]})", "is not the end of"},
      {R"({"op": "ConcatD", "in": ["int8[3,4]", "int8[2,5]"], "axis": 0})", "in more than axis 0"},
      {R"({"op": "ConcatD", "in": ["int8[3]", "int16[3]"], "axis": 0})", "of one type"},
      {R"({"op": "ConcatD", "in": ["int8[3]", "int8[3]"]})", "needs an axis"},
      {R"({"op": "StandIn", "in": ["int8[3]"]})", "needs a result"}};
  for (const auto& [text, message] : table) {
    EXPECT_THAT(run(Json::parse(text)).error, HasSubstr(message)) << text;
  }
}

}  // namespace
}  // namespace npusim
