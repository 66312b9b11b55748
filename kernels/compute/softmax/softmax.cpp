// Softmax along any axis, its logarithm, and their gradients.
#include "kernels/lib/vector/operand_types.hpp"
#include "kernels/lib/vector/row_operator.hpp"

namespace npusim::kernels {
namespace {

// Fitted by trial to one cold launch and its scalar time; 10 to 20 KiB, and 200 to 1500.
constexpr std::int64_t softmax_code_bytes = 14 * kib;
constexpr std::int64_t softmax_setup_operations = 800;

// What ScaledMaskedSoftmax puts where its mask is true, as Megatron's kernel of that name does.
constexpr double masked_score = -10000;

Vector below_greatest(Terms& in, const Vector& x) { return x - in.spread(in.max(x)); }

Vector softmax_of(Terms& in, Vector x) {
  x = exp(below_greatest(in, x));
  return x * in.spread(reciprocal(in.sum(x)));
}

Vector softmax(Terms& in) { return softmax_of(in, in[0]); }

Vector scaled_masked_softmax(Terms& in) {
  const Bits masked = compare(isa::Relation::not_equal, in[1], 0);
  return softmax_of(in, replaced(masked, masked_score, in[0] * in.number()));
}

Vector log_softmax(Terms& in) {
  const Vector x = below_greatest(in, in[0]);
  return x - in.spread(log(in.sum(exp(x))));
}

Vector softmax_grad(Terms& in) {
  const Vector dy = in[0];
  const Vector y = in[1];
  return (dy - in.spread(in.sum(dy * y))) * y;
}

Vector log_softmax_grad(Terms& in) {
  const Vector dy = in[0];
  const Vector total = in.spread(in.sum(dy));
  return dy - exp(in[1]) * total;
}

AxisSet softmax_axis(const op::Named& op) {
  return AxisSet{1} << axis_number(op.attribute<std::int64_t>("axis"), op.input());
}

Operator declare_softmax(RowOperator row) {
  row.axes = softmax_axis;
  row.parameters.push_back(
      attribute_parameter("axis", std::int64_t{-1}, {.presence = Presence::rare}));
  row.code_bytes = softmax_code_bytes;
  row.setup_operations = softmax_setup_operations;
  row.evidence = {{"910b"}};  // two rows in all
  return declare_row_operator(row);
}

}  // namespace

std::vector<Operator> softmax_operators() {
  return {declare_softmax({"SoftmaxV2", 1, softmax}),
          declare_softmax({"LogSoftmaxV2", 1, log_softmax}),
          declare_softmax({"SoftmaxGrad", 2, softmax_grad}),
          declare_softmax({"LogSoftmaxGrad", 2, log_softmax_grad}),
          declare_softmax(
              {.name = "ScaledMaskedSoftmax",
               .inputs = 2,
               .formula = scaled_masked_softmax,
               .parameters = {attribute_parameter("scale", 1.0, {.presence = Presence::rare})},
               .number = "scale"})};
}

}  // namespace npusim::kernels
