// The references of the softmaxes, the norms and their gradients.
#include <algorithm>
#include <array>
#include <functional>

#include "testbench/reference/calculation.hpp"
#include "testbench/reference/stock_definitions.hpp"

namespace npusim::reference {
namespace {

// The elements that are normalised together.
using Line = std::vector<Estimate>;
using Lines = std::array<Line, 3>;  // one for each input
using LineFormula = Line (*)(const Lines&, const Estimate& attribute);

Line each(const Line& line, const auto& term) {
  Line made;
  made.reserve(line.size());
  for (std::size_t at = 0; at < line.size(); ++at) made.push_back(term(at));
  return made;
}

EstimatedSum added(const Line& line) {
  EstimatedSum sum;
  for (const Estimate& term : line) sum.add(term);
  return sum;
}

Line times(const Line& a, const Line& b) {
  return each(a, [&](std::size_t at) { return a[at] * b[at]; });
}
Line times(const Line& a, const Estimate& b) {
  return each(a, [&](std::size_t at) { return a[at] * b; });
}
Line minus(const Line& a, const Line& b) {
  return each(a, [&](std::size_t at) { return a[at] - b[at]; });
}
Line minus(const Line& a, const Estimate& b) {
  return each(a, [&](std::size_t at) { return a[at] - b; });
}
Line exponentials(const Line& x) {
  return each(x, [&](std::size_t at) { return exp(x[at]); });
}

Line from_top(const Line& x) {
  Estimate top = x.front();
  for (const Estimate& element : x) top = greater_of(top, element);
  return minus(x, top);
}

Line shares_of(const Line& x) {
  const Line weights = exponentials(from_top(x));
  return times(weights, 1 / added(weights).total());
}

Line softmax_line(const Lines& in, const Estimate& /*none*/) { return shares_of(in[0]); }
Line masked_softmax_line(const Lines& in, const Estimate& scale) {
  return shares_of(each(in[0], [&](std::size_t at) {
    return in[1][at].value != 0 ? Estimate(-10000) : in[0][at] * scale;
  }));
}
Line log_softmax_line(const Lines& in, const Estimate& /*none*/) {
  const Line x = from_top(in[0]);
  return minus(x, log(added(exponentials(x)).total()));
}
Line softmax_grad_line(const Lines& in, const Estimate& /*none*/) {
  return times(minus(in[0], added(times(in[0], in[1])).total()), in[1]);
}
Line log_softmax_grad_line(const Lines& in, const Estimate& /*none*/) {
  return minus(in[0], times(exponentials(in[1]), added(in[0]).total()));
}

Line about_mean(const Line& x) { return minus(x, added(x).mean()); }
Estimate unit_scale(const Line& x, const Estimate& epsilon) {
  return 1 / sqrt(added(times(x, x)).mean() + epsilon);
}
Line of_unit_size(const Line& x, const Estimate& epsilon) {
  return times(x, unit_scale(x, epsilon));
}

Line rms_norm_line(const Lines& in, const Estimate& epsilon) {
  return times(of_unit_size(in[0], epsilon), in[1]);
}
Line layer_norm_line(const Lines& in, const Estimate& epsilon) {
  const Line scaled = times(of_unit_size(about_mean(in[0]), epsilon), in[1]);
  return each(scaled, [&](std::size_t at) { return scaled[at] + in[2][at]; });
}
template <bool HasMean>
Line norm_grad_line(const Lines& in, const Estimate& epsilon) {
  const Line x = HasMean ? about_mean(in[1]) : in[1];
  const Line unit = of_unit_size(x, epsilon);
  const Line grad = times(in[0], in[2]);
  const Line along = times(unit, added(times(grad, unit)).mean());
  return times(minus(HasMean ? about_mean(grad) : grad, along), unit_scale(x, epsilon));
}

// A line has `length` elements, `stride` apart.
Definition by_lines(const op::Named& op, LineFormula formula, std::int64_t length,
                    std::int64_t stride, double attribute) {
  const auto calculate = [=, shape = op.input(), ports = op.inputs.size()](
                             const WorkingInputs& inputs, std::int64_t first,
                             std::span<Estimate> out) {
    Lines batch;
    for (std::size_t port = 0; port < ports; ++port) {
      batch.at(port) = inputs.read<Estimate>(port, shape, first, std::ssize(out));
    }
    Lines lines;
    for (std::int64_t number = 0; number < std::ssize(out) / length; ++number) {
      const std::int64_t start = number / stride * stride * length + number % stride;
      for (std::size_t port = 0; port < ports; ++port) {
        lines[port].resize(length);
        for (std::int64_t at = 0; at < length; ++at)
          lines[port][at] = batch[port][start + at * stride];
      }
      const Line made = formula(lines, attribute);
      for (std::int64_t at = 0; at < length; ++at) out[start + at * stride] = made[at];
    }
  };
  Definition definition = calculated(op, {op.input(), float_like(op), length * stride, calculate});
  definition.tame = true;
  return definition;
}

Definition along_axis(LineFormula formula, const op::Named& op) {
  const Dims shape = op.input().empty() ? Dims{1} : op.input();
  const std::int64_t axis =
      (op.attribute<std::int64_t>("axis") + std::ssize(shape)) % std::ssize(shape);
  return by_lines(op, formula, shape[axis], element_count({shape.begin() + axis + 1, shape.end()}),
                  0);
}

Definition masked_softmax(const op::Named& op) {
  return by_lines(op, masked_softmax_line, op.input().empty() ? 1 : op.input().back(), 1,
                  op.attribute<double>("scale"));
}

Definition over_weights(LineFormula formula, std::size_t gamma, const op::Named& op) {
  return by_lines(op, formula, element_count(op.input(gamma)), 1, op.attribute<double>("epsilon"));
}

Definition beta_gamma_grad(const op::Named& op) {
  const Dims& both = op.result.value().shape;
  const auto calculate = [shape = op.input(), epsilon = op.attribute<double>("epsilon")](
                             const WorkingInputs& inputs, std::int64_t /*first*/,
                             std::span<Estimate> out) {
    const std::int64_t columns = std::ssize(out) / 2;
    std::vector<EstimatedSum> sums(out.size());
    for (std::int64_t first = 0; first < element_count(shape); first += columns) {
      const Line dy = inputs.read<Estimate>(0, shape, first, columns);
      const Line x = inputs.read<Estimate>(1, shape, first, columns);
      const Line products = times(of_unit_size(about_mean(x), epsilon), dy);
      for (std::int64_t at = 0; at < columns; ++at) {
        sums[at].add(products[at]);
        sums[columns + at].add(dy[at]);
      }
    }
    std::ranges::transform(sums, out.begin(), &EstimatedSum::total);
  };
  Definition definition = calculated(op, {both, {}, element_count(both), calculate});
  definition.tame = true;
  return definition;
}

}  // namespace

void add_normalization_definitions(NamedDefinitions& all) {
  all["SoftmaxV2"] = std::bind_front(along_axis, softmax_line);
  all["ScaledMaskedSoftmax"] = masked_softmax;
  all["LogSoftmaxV2"] = std::bind_front(along_axis, log_softmax_line);
  all["SoftmaxGrad"] = std::bind_front(along_axis, softmax_grad_line);
  all["LogSoftmaxGrad"] = std::bind_front(along_axis, log_softmax_grad_line);
  all["RmsNorm"] = std::bind_front(over_weights, rms_norm_line, 1);
  all["LayerNorm"] = std::bind_front(over_weights, layer_norm_line, 1);
  all["RmsNormGrad"] = std::bind_front(over_weights, norm_grad_line<false>, 2);
  all["LayerNormGrad"] = std::bind_front(over_weights, norm_grad_line<true>, 2);
  all["LayerNormBetaGammaGrad"] = beta_gamma_grad;
}

}  // namespace npusim::reference
