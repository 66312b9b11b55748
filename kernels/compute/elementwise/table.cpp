// To add an operator, give it an entry here and one in testbench/reference/elementwise.cpp.
// Of the operands of one call, let at most one be a calculation, since C++ leaves their order open.
#include "kernels/compute/elementwise/table.hpp"

#include <vector>

#include "kernels/compute/elementwise/functions.hpp"

namespace npusim::kernels {
namespace {

using enum Numbers;
using isa::Arithmetic;

// Fitted by trial to three cold launches.
constexpr UncertainCount pow_code_bytes{"Pows code", 12 * kib, 10 * kib, 16 * kib, Origin::fitted};

template <Arithmetic Operation>
Vector combined(Terms& in) {
  Vector a = in[0];
  return combine(Operation, std::move(a), in[1]);
}

template <isa::Relation Holds>
Vector related(Terms& in) {
  const Vector a = in[0];
  return as_number(compare(Holds, a, in[1]));
}

Vector truth_of(const Vector& x) { return as_number(compare(isa::Relation::not_equal, x, 0)); }

template <Arithmetic Operation>
Vector logical(Terms& in) {
  Vector a = truth_of(in[0]);
  return combine(Operation, std::move(a), truth_of(in[1]));
}

// Of (dy, x): dy times the slope at x.
template <Vector (*Slope)(const Vector&)>
Vector chained(Terms& in) {
  Vector slope = Slope(in[1]);
  return std::move(slope) * in[0];
}

Vector square(const Vector& x) { return x * x; }
Vector tanh_slope(const Vector& y) { return -square(y) + 1; }
Vector sigmoid_slope(const Vector& y) { return (-y + 1) * y; }

// The vendor's kernel reads its exponent, and multiplies if that is small. No kernel here may
// branch on a tensor, so an attribute other than 0 takes the place of the second input.
Vector powered(Terms& in) {
  const Vector base = in[0];
  if (in.number() == 2) return square(base);
  if (in.number() == 3) return square(base) * base;
  return pow(base, in.number() == 0 ? in[1] : in.filled(in.number()));
}

Vector relu_grad(Terms& in) {
  const Bits flat = compare(isa::Relation::less_equal, in[1], 0);
  return replaced(flat, 0, in[0]);
}

template <std::size_t Condition, std::size_t IfTrue, std::size_t IfFalse>
Vector selected(Terms& in) {
  const Bits unset = is_zero(in[Condition]);
  Vector if_false = in[IfFalse];
  return select(unset, std::move(if_false), in[IfTrue]);
}

Vector clipped(Terms& in) {
  Vector raised = combined<Arithmetic::maximum>(in);
  return min(std::move(raised), in[2]);
}

template <Arithmetic Operation>
Vector plus_combined(Terms& in) {
  Vector a = in[1];
  Vector term = combine(Operation, std::move(a), in[2]) * in.number();
  return std::move(term) + in[0];
}

Vector interpolated(Terms& in) {
  const Vector start = in[0];
  Vector distance = in[1] - start;
  return std::move(distance) * in[2] + start;
}

Vector batch_normalized_by_row(Terms& in) {
  const Vector gain = in.by_row(1) / sqrt(in.by_row(4) + in.number());
  Vector y = in.combine_by_row(Arithmetic::subtract, in[0], in.by_row(3));
  y = in.combine_by_row(Arithmetic::multiply, std::move(y), gain);
  return in.combine_by_row(Arithmetic::add, std::move(y), in.by_row(2));
}

Vector batch_normalized(Terms& in) {
  if (in.is_by_row(1) && in.is_by_row(2) && in.is_by_row(3) && in.is_by_row(4)) {
    return batch_normalized_by_row(in);
  }
  Vector deviation = sqrt(in[4] + in.number());
  Vector gain = in[1] / deviation;
  deviation = in[0];
  deviation = std::move(deviation) - in[3];
  gain = std::move(gain) * std::move(deviation);
  return std::move(gain) + in[2];
}

}  // namespace

std::span<const Elementwise> elementwise_table() {
  using enum Arithmetic;
  using enum isa::Relation;
  static const std::vector<Elementwise> table{
      {"Neg", 1, exact, [](Terms& in) { return -in[0]; }},
      {"Abs", 1, exact, [](Terms& in) { return abs(in[0]); }},
      {"Square", 1, exact, [](Terms& in) { return square(in[0]); }},
      {"Relu", 1, exact, [](Terms& in) { return max(in[0], 0); }},
      {"Exp", 1, reals, [](Terms& in) { return exp(in[0]); }},
      {"Log", 1, reals, [](Terms& in) { return log(in[0]); }},
      {"Sqrt", 1, reals, [](Terms& in) { return sqrt(in[0]); }},
      {"Rsqrt", 1, reals, [](Terms& in) { return reciprocal(sqrt(in[0])); }},
      {"Reciprocal", 1, reals, [](Terms& in) { return reciprocal(in[0]); }},
      {"Sin", 1, reals, [](Terms& in) { return sin(in[0]); }},
      {"Cos", 1, reals, [](Terms& in) { return cos(in[0]); }},
      {"Tanh", 1, reals, [](Terms& in) { return tanh(in[0]); }},
      {"Sigmoid", 1, reals, [](Terms& in) { return sigmoid(in[0]); }},
      {"Erf", 1, reals, [](Terms& in) { return erf(in[0]); }},
      {"Gelu", 1, reals, [](Terms& in) { return gelu(in[0]); }},
      {"Swish", 1, reals, [](Terms& in) { return swish(in[0]); }},
      {"Softplus", 1, reals, [](Terms& in) { return softplus(in[0]); }},
      {"Muls", 1, any, [](Terms& in) { return in[0] * in.number(); }, {"value", 1}},
      {"Adds", 1, any, [](Terms& in) { return in[0] + in.number(); }, {"value", 0}},
      {.name = "Fill", .numbers = exact, .formula = [](Terms& in) { return in[0]; }, .fills = true},

      {"Add", 2, exact, combined<add>},
      {"Sub", 2, exact, combined<subtract>},
      {"Mul", 2, exact, combined<multiply>},
      {"RealDiv", 2, reals, combined<divide>},
      {"Maximum", 2, exact, combined<maximum>},
      {"Minimum", 2, exact, combined<minimum>},
      {"Pows", 2, reals, powered, {"exponent", 0}, {}, false, pow_code_bytes},

      {"Equal", 2, truth, related<equal>},
      {"NotEqual", 2, truth, related<not_equal>},
      {"Less", 2, truth, related<less>},
      {"LessEqual", 2, truth, related<less_equal>},
      {"Greater", 2, truth, related<greater>},
      {"GreaterEqual", 2, truth, related<greater_equal>},
      {"LogicalNot", 1, truth, [](Terms& in) { return as_number(is_zero(in[0])); }},
      {"LogicalAnd", 2, truth, logical<minimum>},
      {"LogicalOr", 2, truth, logical<maximum>},

      {"ReluGrad", 2, exact, relu_grad},
      {"GeluGrad", 2, reals, chained<gelu_slope>},
      {"SwishGrad", 2, reals, chained<swish_slope>},
      {"TanhGrad", 2, reals, chained<tanh_slope>},
      {"SigmoidGrad", 2, reals, chained<sigmoid_slope>},

      {"SelectV2", 3, exact, selected<0, 1, 2>, {}, 0},
      {"MaskedFill", 3, exact, selected<1, 2, 0>, {}, 1},
      {"ClipByValue", 3, exact, clipped},
      {"Addcmul", 3, any, plus_combined<multiply>, {"value", 1}},
      {"Addcdiv", 3, reals, plus_combined<divide>, {"value", 1}},
      {"Lerp", 3, reals, interpolated},
      {"BNInfer", 5, reals, batch_normalized, {"epsilon", 1e-5}},
  };
  return table;
}

}  // namespace npusim::kernels
