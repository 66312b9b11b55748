// Softmax along any axis, its logarithm, and their gradients.
#include "kernels/lib/vector/operand_types.hpp"
#include "kernels/lib/vector/row_operator.hpp"
#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {
namespace {

// Fitted by trial to one cold launch and its scalar time.
constexpr UncertainCount softmax_code_bytes{"Softmax code", 14 * kib, 10 * kib, 20 * kib,
                                            Origin::fitted};
constexpr UncertainCount softmax_setup_operations{"Softmax set-up", 800, 200, 1500, Origin::fitted};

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
  check_same_shape(op, op.inputs.size() - 1, 0);
  return AxisSet{1} << axis_number(op.attribute<std::int64_t>("axis"), op.input());
}

AxisSet masked_axis(const op::Named& op) {
  check_broadcasts(op, 1, 0);
  return AxisSet{1} << axis_number(-1, op.input());
}

Operator declare_softmax(RowOperator row) {
  row.code_bytes = softmax_code_bytes;
  row.setup_operations = softmax_setup_operations;
  Operator declared = declare_row_operator(row);
  declared.from_profile = [row](ProfiledLaunch& launch) {
    if (row.parameters.front().key == "axis")
      launch.assume("the axis is not recorded; took the last");
    launch.unfold_fractals();
    return launch.on_first_inputs(row.name, row.inputs);
  };
  return declared;
}

Operator along_any_axis(const std::string& name, std::size_t inputs, Formula formula,
                        const std::vector<Coverage>& evidence = {}) {
  const auto axis = attribute_parameter("axis", std::int64_t{-1}, {.presence = Presence::rare});
  return declare_softmax({.name = name,
                          .inputs = inputs,
                          .formula = formula,
                          .axes = softmax_axis,
                          .parameters = {axis},
                          .evidence = evidence});
}

}  // namespace

std::vector<Operator> softmax_operators() {
  const auto scale = attribute_parameter("scale", 1.0, {.presence = Presence::rare});
  return {
      along_any_axis("SoftmaxV2", 1, softmax, {{"910b", 1, 43008, 43008, {formula_key::whole}}}),
      along_any_axis("LogSoftmaxV2", 1, log_softmax),
      along_any_axis("SoftmaxGrad", 2, softmax_grad),
      along_any_axis("LogSoftmaxGrad", 2, log_softmax_grad),
      declare_softmax({.name = "ScaledMaskedSoftmax",
                       .inputs = 2,
                       .formula = scaled_masked_softmax,
                       .axes = masked_axis,
                       .parameters = {scale},
                       .number = "scale",
                       .evidence = {{"910b", 1, 24 * mib, 24 * mib, {formula_key::whole}}}})};
}

}  // namespace npusim::kernels
