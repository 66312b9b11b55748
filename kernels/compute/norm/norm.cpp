// RmsNorm and LayerNorm over the axes of their weights, and the gradients of their inputs.
#include "kernels/compute/norm/norm.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "kernels/lib/vector/operand_types.hpp"
#include "kernels/lib/vector/row_operator.hpp"
#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {
namespace {

constexpr double rms_norm_epsilon = 1e-6;

Vector centred(Terms& in, const Vector& x) { return x - in.spread(in.mean(x)); }

Vector inverse_rms(Terms& in, const Vector& x) {
  return in.spread(reciprocal(sqrt(in.mean(x * x) + in.number())));
}

Vector over_rms(Terms& in, const Vector& x) { return x * inverse_rms(in, x); }

Vector rms_norm(Terms& in) {
  Vector unit = over_rms(in, in[0]);
  return std::move(unit) * in[1];
}

Vector layer_norm(Terms& in) {
  Vector y = standardized(in, in[0]);
  y = std::move(y) * in[1];
  return std::move(y) + in[2];
}

// Of (dy, x, gamma). Unlike the vendor's, it works the forward statistics out again.
template <bool Centres>
Vector norm_grad(Terms& in) {
  Vector unit = Centres ? centred(in, in[1]) : in[1];
  const Vector scale = inverse_rms(in, unit);
  unit = std::move(unit) * scale;
  Vector grad = in[0];
  grad = std::move(grad) * in[2];
  unit = in.spread(in.mean(grad * unit)) * unit;
  if (Centres) grad = centred(in, grad);
  return (std::move(grad) - std::move(unit)) * scale;
}

// The vendor's operators take saved statistics or a shape before their weights, which come last and
// may be absent.
Op profiled_norm(const std::string& name, std::size_t gamma, std::size_t count,
                 ProfiledLaunch& launch) {
  launch.unfold_fractals();
  op::Named named = launch.on_first_inputs(name, gamma);
  op::TensorType weights{launch.input().dtype(), {launch.input().shape.back()}};
  std::size_t port = launch.inputs.size();
  while (port > gamma && !launch.has_input(port - 1)) --port;
  if (port > gamma && is_float(launch.input(port - 1).dtype())) {
    weights = launch.input(port - 1).type();
    Dims& shape = weights.shape;
    while (shape.size() > 1 && shape.front() == 1) shape.erase(shape.begin());
  } else {
    launch.assume("it has no weights to show its axes; took the last, with weights");
  }
  named.inputs.resize(count, weights.shape);
  named.dtypes.resize(count, weights.dtype);
  return named;
}

Operator declare_norm(RowOperator row, std::size_t gamma, double epsilon) {
  row.axes = [gamma](const op::Named& op) {
    for (std::size_t port = 1; port < op.inputs.size(); ++port)
      check_same_shape(op, port, port < gamma ? 0 : gamma);
    return weight_axes(op, op.input(gamma));
  };
  row.parameters = {epsilon_parameter(epsilon)};
  row.number = "epsilon";
  row.code_bytes = norm_code_bytes;
  row.setup_operations = norm_setup_operations;
  Operator declared = declare_row_operator(row);
  declared.from_profile = std::bind_front(profiled_norm, row.name, gamma, row.inputs);
  return declared;
}

}  // namespace

OpParameter epsilon_parameter(double preset) {
  return attribute_parameter("epsilon", preset, {.presence = Presence::rare});
}

AxisSet weight_axes(const op::Named& op, const Dims& weights) {
  const Dims& shape = op.input();
  if (weights.size() > shape.size() ||
      !std::equal(weights.rbegin(), weights.rend(), shape.rbegin())) {
    fail("the weights of {} have the shape {}, which is not the end of {}", op.name,
         format_dims(weights), format_dims(shape));
  }
  return ((AxisSet{1} << weights.size()) - 1) << (shape.size() - weights.size());
}

Vector standardized(Terms& in, const Vector& x) { return over_rms(in, centred(in, x)); }

std::vector<Operator> norm_operators() {
  Operator layer_norm_grad =
      declare_norm({"LayerNormGrad", 3, norm_grad<true>}, 2, layer_norm_epsilon);
  layer_norm_grad.profiler_names = {"LayerNormXBackprop"};
  return {declare_norm({.name = "RmsNorm",
                        .inputs = 2,
                        .formula = rms_norm,
                        .evidence = {{"910b", 2, 8 * mib, 8 * mib, {formula_key::whole}}}},
                       1, rms_norm_epsilon),
          declare_norm({"LayerNorm", 3, layer_norm}, 1, layer_norm_epsilon),
          declare_norm({"RmsNormGrad", 3, norm_grad<false>}, 2, rms_norm_epsilon), layer_norm_grad,
          layer_norm_weights_grad()};
}

}  // namespace npusim::kernels
