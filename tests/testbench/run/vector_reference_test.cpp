// The references of the vector operators: their values, and how little their tolerance lets pass.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "testbench/reference/generated.hpp"
#include "testbench/reference/problem.hpp"

namespace npusim::reference {
namespace {

op::Named on_floats(const std::string& name, const std::vector<Dims>& shapes) {
  return {name, shapes, {}, std::vector(shapes.size(), DType::float32)};
}

ArrayPtr float_inputs(const std::vector<std::vector<float>>& inputs) {
  std::vector<Input> all;
  for (const std::vector<float>& numbers : inputs) {
    const auto bytes = std::as_bytes(std::span(numbers));
    all.push_back({stored(DType::float32, {bytes.begin(), bytes.end()}), std::ssize(numbers)});
  }
  return joined(all);
}

struct KnownValues {
  std::string name;
  std::vector<std::vector<float>> inputs;
  std::vector<double> expected;
};

// The expected values are PyTorch's, in float64; those of the gradients are from its autograd.
TEST(VectorReference, GivesPyTorchsValues) {
  const std::vector<float> x{-1, 0.5, 2};
  const std::vector<float> dy{1, -2, 4};
  const std::vector<float> gamma{2, 3, 0.5};
  const std::vector<float> y{0.25, 0.125, 0.625};
  const std::vector<KnownValues> table{
      {"Gelu", {x}, {-0.158808, 0.345714, 1.954598}},
      {"Swish", {x}, {-0.268941, 0.31123, 1.761594}},
      {"Softplus", {x}, {0.313262, 0.974077, 2.126928}},
      {"Erf", {x}, {-0.842701, 0.5205, 0.995322}},
      {"Pows", {gamma, x}, {0.5, 1.732051, 0.25}},
      {"Lerp", {x, dy, y}, {-0.5, 0.1875, 3.25}},
      {"Addcdiv", {x, dy, gamma}, {-0.5, -0.166667, 10.000000}},
      {"ClipByValue", {dy, x, gamma}, {1, 0.5, 0.5}},
      {"BNInfer", {x, gamma, dy, y, gamma}, {-0.767763, -1.350482, 4.972262}},
      {"ReluGrad", {dy, x}, {0, -2, 4}},
      {"GeluGrad", {dy, x}, {-0.082964, -1.73474, 4.344397}},
      {"SwishGrad", {dy, x}, {0.072329, -1.479922, 4.363137}},
      {"TanhGrad", {dy, y}, {0.9375, -1.96875, 2.4375}},
      {"SigmoidGrad", {dy, y}, {0.1875, -0.21875, 0.9375}},
      {"SoftmaxV2", {x}, {0.039113, 0.17529, 0.785597}},
      {"LogSoftmaxV2", {x}, {-3.241311, -1.741311, -0.241311}},
      {"SoftmaxGrad", {dy, y}, {-0.375, -0.5625, 0.9375}},
      {"LogSoftmaxGrad", {dy, {-1.3862944F, -2.0794415F, -0.4700036F}}, {0.25, -2.375, 2.125}},
      {"RmsNorm", {x, gamma}, {-1.511857, 1.133893, 0.755929}},
      {"LayerNorm", {x, gamma, y}, {-2.199482, 0.125, 1.23737}},
      {"RmsNormGrad", {dy, x, gamma}, {1.367871, -4.463579, 1.79983}},
      {"LayerNormGrad", {dy, x, gamma}, {2.177317, -4.354634, 2.177317}},
  };
  for (const auto& [name, inputs, expected] : table) {
    const Definition definition =
        definition_of(on_floats(name, std::vector(inputs.size(), Dims{3})));
    const ElementsPtr values = definition.values(float_inputs(inputs));
    for (std::int64_t at = 0; at < std::ssize(expected); ++at) {
      EXPECT_NEAR(value_at(*values, at), expected[at], 2e-6) << name << " at " << at;
    }
  }
}

// The share of the elements for which an error of that much of the value is caught.
double caught_share(const op::Named& op, double error) {
  const Definition definition = definition_of(op);
  std::vector<Input> inputs;
  for (const Dims& shape : op.inputs) {
    inputs.push_back(
        {random_tame_numbers(DType::float32, nth_seed(inputs.size())), element_count(shape)});
  }
  const ArrayPtr source = joined(inputs);
  const ElementsPtr values = definition.values(source);
  const Tolerance passes = tolerance_of(definition, source, false);
  const std::int64_t count = element_count(definition.result);
  double caught = 0;
  for (std::int64_t at = 0; at < count; ++at) {
    const double value = value_at(*values, at);
    const bool has_size = std::isfinite(value) && value != 0;
    caught += passes(at, value, has_size ? value * (1 + error) : 1e-5) ? 0 : 1;
  }
  return caught / static_cast<double>(count);
}

TEST(VectorReference, CatchesErrorsThatFloat16WouldHide) {
  const Dims rows{200, 100};
  const auto expect_caught = [](double error, const std::vector<Dims>& shapes,
                                const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      EXPECT_GT(caught_share(on_floats(name, shapes), error), 0.9) << name;
    }
  };
  expect_caught(1e-4, {rows},
                {"Exp", "Log", "Rsqrt", "Sin", "Cos", "Tanh", "Erf", "Sigmoid", "Gelu", "Swish",
                 "Softplus", "SoftmaxV2", "LogSoftmaxV2", "ReduceSum", "ReduceMax"});
  expect_caught(1e-4, {{200}}, {"ReduceMean"});
  expect_caught(1e-4, {rows, rows}, {"Add", "Mul", "RealDiv", "Pows", "GeluGrad", "SwishGrad"});
  expect_caught(1e-4, {rows, rows, rows}, {"Addcdiv", "Lerp"});
  expect_caught(1e-4, {rows, {100}}, {"RmsNorm"});
  // The terms of these cancel, so their values are often small beside their errors.
  expect_caught(4e-4, {rows, {100}, {100}}, {"LayerNorm"});
  expect_caught(4e-4, {rows, rows}, {"SoftmaxGrad", "LogSoftmaxGrad"});
  expect_caught(4e-4, {rows, rows, {100}}, {"RmsNormGrad", "LayerNormGrad"});
}

TEST(VectorReference, ALongSumMayNotLoseATile) {
  constexpr std::int64_t terms = 1 << 20;
  const ArrayPtr ones = float_inputs({std::vector<float>(terms, 1)});
  for (const auto& [name, term] : {std::pair{"ReduceSum", 1.0}, {"ReduceMean", 1.0 / terms}}) {
    const Tolerance passes = tolerance_of(definition_of(on_floats(name, {{terms}})), ones, false);
    EXPECT_TRUE(passes(0, terms * term, (terms - 1) * term)) << name;
    EXPECT_FALSE(passes(0, terms * term, (terms - 32) * term)) << name;
  }
}

TEST(VectorReference, PromisesNothingOnlyWhereFloat32MayOverflow) {
  const auto passes = [](const std::vector<float>& x, double actual) {
    const Definition definition = definition_of(on_floats("RmsNorm", {{2}, {2}}));
    const ArrayPtr source = float_inputs({x, {1, 1}});
    const double expected = value_at(*definition.values(source), 0);
    return tolerance_of(definition, source, false)(0, expected, actual);
  };
  EXPECT_TRUE(passes({1e15F, 1e15F}, 1));
  EXPECT_FALSE(passes({1e15F, 1e15F}, 0));
  EXPECT_FALSE(passes({1e15F, 1e15F}, NAN));
  EXPECT_TRUE(passes({1e25F, 1e25F}, 0));
  EXPECT_FALSE(passes({1, NAN}, 1));
}

TEST(VectorReference, AMaskOfTheLeastFloatLeavesASoftmaxChecked) {
  const Definition definition = definition_of(on_floats("SoftmaxV2", {{3}}));
  const ArrayPtr source = float_inputs({{7, std::numeric_limits<float>::lowest(), -INFINITY}});
  const Tolerance passes = tolerance_of(definition, source, false);
  EXPECT_FALSE(passes(0, 1, 0.999));
  EXPECT_FALSE(passes(1, 0, 1e-9));
  EXPECT_FALSE(passes(2, 0, 1e-9));
}

}  // namespace
}  // namespace npusim::reference
