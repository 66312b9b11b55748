// The references of the elementwise operators, as a table of formulas.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <tuple>

#include "testbench/reference/calculation.hpp"
#include "testbench/reference/stock_definitions.hpp"

namespace npusim::reference {
namespace {

// An element of each input, then the operator's attribute.
template <class Number>
using Point = std::array<Number, 6>;

struct Pointwise {
  Estimate (*on_floats)(const Point<Estimate>&) = nullptr;
  Whole (*on_integers)(const Point<Whole>&) = nullptr;
  bool compares = false;
  std::optional<std::size_t> condition;  // an input that has no say in the result's type
  bool fills = false;
};

Pointwise on_reals(Estimate (*formula)(const Point<Estimate>&)) { return {formula}; }
Pointwise on_any(const auto& formula, std::optional<std::size_t> condition = {}) {
  return {formula, formula, false, condition};
}
template <class Test>
Pointwise predicate(Test /*test*/) {
  return {[](const Point<Estimate>& x) { return Estimate(Test()(x[0].value, x[1].value)); },
          [](const Point<Whole>& x) { return Whole(Test()(x[0].value, x[1].value)); }, true};
}

Estimate logistic(const Estimate& x) {
  // Below this, a kernel's exponential overflows and it gives 0.
  return through([](double v) { return 1 / (1 + std::exp(-v)); }, x, 0x1p-126);
}

// A kernel takes multiples of pi from its input in float32.
Estimate periodic(double value, const Estimate& x) {
  if (std::isnan(value)) return value;
  return {value, float_rounding * (2 + std::abs(x.value))};
}

// A kernel goes through the logarithm of the result.
Estimate power_of(double base, double exponent) {
  const double value = std::pow(base, exponent);
  if (value == 0 || !std::isfinite(value)) return rounded(value, 0);
  return rounded(value, 2 * float_rounding * std::abs(value * std::log(std::abs(value))));
}

// Gelu is x times the logistic function of this, whose slope follows.
Estimate gelu_argument(const Estimate& x) {
  return 2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * (x * x * x));
}
Estimate gelu_argument_slope(const Estimate& x) {
  return 2 * std::sqrt(2 / std::numbers::pi) * (1 + 3 * 0.044715 * (x * x));
}

// Of x times logistic(u), where u has that slope.
Estimate gated_slope(const Estimate& x, const Estimate& u, const Estimate& slope) {
  const Estimate gate = logistic(u);
  return gate + x * slope * (gate * (1 - gate));
}

// Rounding near 1 is what is left of these where they are small.
template <double (*Function)(double)>
Pointwise near_one() {
  return on_reals([](const auto& x) { return through(Function, x[0], 4 * float_rounding); });
}
double real_tanh(double x) { return std::tanh(x); }
double real_erf(double x) { return std::erf(x); }
double real_softplus(double x) { return x > 40 ? x : std::log1p(std::exp(x)); }

std::vector<std::pair<std::string, Pointwise>> pointwise_table() {
  Pointwise fill = on_any([](const auto& x) { return x[0]; });
  fill.fills = true;
  return {
      {"Neg", on_any([](const auto& x) { return -x[0]; })},
      {"Abs", on_any([](const auto& x) { return x[0].value < 0 ? -x[0] : x[0]; })},
      {"Square", on_any([](const auto& x) { return x[0] * x[0]; })},
      {"Relu", on_any([](const auto& x) { return greater_of(x[0], {}); })},
      {"Exp", on_reals([](const auto& x) { return exp(x[0]); })},
      {"Log", on_reals([](const auto& x) { return log(x[0]); })},
      {"Sqrt", on_reals([](const auto& x) { return sqrt(x[0]); })},
      {"Rsqrt", on_reals([](const auto& x) {
         return through([](double v) { return 1 / std::sqrt(v); }, x[0]);
       })},
      {"Reciprocal", on_reals([](const auto& x) { return 1 / x[0]; })},
      {"Sin", on_reals([](const auto& x) { return periodic(std::sin(x[0].value), x[0]); })},
      {"Cos", on_reals([](const auto& x) { return periodic(std::cos(x[0].value), x[0]); })},
      {"Tanh", near_one<real_tanh>()},
      {"Erf", near_one<real_erf>()},
      {"Softplus", near_one<real_softplus>()},
      {"Sigmoid", on_reals([](const auto& x) { return logistic(x[0]); })},
      {"Gelu", on_reals([](const auto& x) { return x[0] * logistic(gelu_argument(x[0])); })},
      {"Swish", on_reals([](const auto& x) { return x[0] * logistic(x[0]); })},
      {"Muls", on_any([](const auto& x) { return x[0] * x[1]; })},
      {"Adds", on_any([](const auto& x) { return x[0] + x[1]; })},
      {"Fill", fill},

      {"Add", on_any([](const auto& x) { return x[0] + x[1]; })},
      {"Sub", on_any([](const auto& x) { return x[0] - x[1]; })},
      {"Mul", on_any([](const auto& x) { return x[0] * x[1]; })},
      {"RealDiv", on_reals([](const auto& x) { return x[0] / x[1]; })},
      {"Maximum", on_any([](const auto& x) { return greater_of(x[0], x[1]); })},
      {"Minimum", on_any([](const auto& x) { return lesser_of(x[0], x[1]); })},
      {"Pows", on_reals([](const auto& x) {
         return power_of(x[0].value, x[2].value == 0 ? x[1].value : static_cast<float>(x[2].value));
       })},

      {"Equal", predicate(std::equal_to())},
      {"NotEqual", predicate(std::not_equal_to())},
      {"Less", predicate(std::less())},
      {"LessEqual", predicate(std::less_equal())},
      {"Greater", predicate(std::greater())},
      {"GreaterEqual", predicate(std::greater_equal())},
      {"LogicalNot", predicate([](auto x, auto /*none*/) { return x == 0; })},
      {"LogicalAnd", predicate(std::logical_and())},
      {"LogicalOr", predicate(std::logical_or())},

      {"ReluGrad",
       on_any([](const auto& x) { return x[1].value <= 0 ? decltype(-x[0]){} : x[0]; })},
      {"GeluGrad", on_reals([](const auto& x) {
         return x[0] * gated_slope(x[1], gelu_argument(x[1]), gelu_argument_slope(x[1]));
       })},
      {"SwishGrad", on_reals([](const auto& x) { return x[0] * gated_slope(x[1], x[1], 1); })},
      {"TanhGrad", on_reals([](const auto& x) { return x[0] * (1 - x[1] * x[1]); })},
      {"SigmoidGrad", on_reals([](const auto& x) { return x[0] * (x[1] * (1 - x[1])); })},

      {"SelectV2", on_any([](const auto& x) { return x[0].value != 0 ? x[1] : x[2]; }, 0)},
      {"MaskedFill", on_any([](const auto& x) { return x[1].value != 0 ? x[2] : x[0]; }, 1)},
      {"ClipByValue",
       on_any([](const auto& x) { return lesser_of(greater_of(x[0], x[1]), x[2]); })},
      {"Addcmul", on_any([](const auto& x) { return x[0] + x[1] * x[2] * x[3]; })},
      {"Addcdiv", on_reals([](const auto& x) { return x[0] + x[1] / x[2] * x[3]; })},
      {"Lerp", on_reals([](const auto& x) { return x[0] + x[2] * (x[1] - x[0]); })},
      {"BNInfer",
       on_reals([](const auto& x) { return x[1] / sqrt(x[4] + x[5]) * (x[0] - x[3]) + x[2]; })},
  };
}

double attribute_of(const op::Named& op) {
  if (op.name == "BNInfer") return op.attribute<double>("epsilon");
  if (op.name == "Pows") return op.attribute<double>("exponent");
  const bool has = op.name == "Muls" || op.name == "Adds" || op.name.starts_with("Addc");
  return has ? op.attribute<double>("value") : 0;
}

Dims common_shape(const std::vector<Dims>& shapes) {
  Dims common(std::ranges::max(shapes, {}, &Dims::size).size(), 1);
  for (const Dims& shape : shapes) {
    std::transform(shape.rbegin(), shape.rend(), common.rbegin(), common.rbegin(),
                   [](std::int64_t own, std::int64_t so_far) { return own == 1 ? so_far : own; });
  }
  return common;
}

// As PyTorch promotes: the kind comes first, then tensors before scalars, then the size.
std::optional<DType> promoted(const op::Named& op, const Pointwise& rule) {
  using enum DType;
  const auto standing = [&](std::size_t port) {
    const DType dtype = op.dtypes[port];
    return std::tuple(port != rule.condition, is_float(dtype), dtype != boolean,
                      !op.inputs[port].empty(), element_bytes(dtype));
  };
  if (op.dtypes.empty()) return std::nullopt;
  std::size_t best = 0;
  for (std::size_t port = 1; port < op.dtypes.size(); ++port) {
    if (standing(port) > standing(best)) best = port;
  }
  DType dtype = op.dtypes[best];
  for (std::size_t port = 0; port < op.dtypes.size(); ++port) {
    if (standing(port) != standing(best) || op.dtypes[port] == op.dtypes[best]) continue;
    dtype = is_float(dtype) ? float32 : element_bytes(op.dtypes[best]) == 1 ? int16 : int32;
  }
  const double number = attribute_of(op);
  const bool integral =
      rule.on_integers != nullptr && std::abs(number) < 0x1p31 && number == std::floor(number);
  return integral || is_float(dtype) ? dtype : float32;
}

template <class Number>
Calculate<Number> point_by_point(Number (*formula)(const Point<Number>&), const Dims& shape,
                                 std::size_t ports, Number attribute) {
  return [=](const WorkingInputs& inputs, std::int64_t first, std::span<Number> out) {
    std::vector<std::vector<Number>> columns;
    for (std::size_t port = 0; port < ports; ++port) {
      columns.push_back(inputs.read<Number>(port, shape, first, std::ssize(out)));
    }
    Point<Number> point;
    point.at(ports) = attribute;
    for (std::size_t at = 0; at < out.size(); ++at) {
      for (std::size_t port = 0; port < ports; ++port) point[port] = columns[port][at];
      out[at] = formula(point);
    }
  };
}

Definition define_pointwise(const Pointwise& rule, const op::Named& op) {
  const Dims shape = rule.fills ? op.result.value().shape : common_shape(op.inputs);
  const double number = attribute_of(op);
  const Whole whole = static_cast<std::int64_t>(std::clamp(number, -0x1p31, 0x1p31));
  return calculated(
      op, {.result = shape,
           .natural_dtype = rule.compares ? DType::boolean : promoted(op, rule),
           .on_floats = point_by_point(rule.on_floats, shape, op.inputs.size(), Estimate(number)),
           .on_integers = point_by_point(rule.on_integers, shape, op.inputs.size(), whole),
           .compares = rule.compares});
}

}  // namespace

void add_elementwise_definitions(NamedDefinitions& all) {
  for (const auto& [name, rule] : pointwise_table()) {
    all[name] = std::bind_front(define_pointwise, rule);
  }
}

}  // namespace npusim::reference
