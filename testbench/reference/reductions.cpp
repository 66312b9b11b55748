// The references of ReduceSum, ReduceMean, ReduceMax and ReduceMin.
#include <algorithm>
#include <functional>
#include <optional>

#include "testbench/reference/calculation.hpp"
#include "testbench/reference/stock_definitions.hpp"

namespace npusim::reference {
namespace {

enum class Reducing : std::uint8_t { sum, mean, max, min };

// Walks the input in order. `targets` has its shape, and addresses the result.
template <class Number>
void for_each_term(const WorkingInputs& inputs, const View& targets, const auto& visit) {
  constexpr std::int64_t piece = 8192;
  const std::int64_t total = element_count(targets.shape);
  Dims index(targets.shape.size(), 0);
  std::int64_t target = 0;
  for (std::int64_t first = 0; first < total; first += piece) {
    for (const Number& term :
         inputs.read<Number>(0, targets.shape, first, std::min(piece, total - first))) {
      visit(target, term);
      for (std::size_t axis = index.size(); axis-- > 0;) {
        target += targets.strides[axis];
        if (++index[axis] < targets.shape[axis]) break;
        target -= targets.strides[axis] * std::exchange(index[axis], 0);
      }
    }
  }
}

void add_terms(Reducing kind, const WorkingInputs& inputs, const View& targets,
               std::span<Estimate> out) {
  std::vector<EstimatedSum> sums(out.size());
  for_each_term<Estimate>(inputs, targets,
                          [&](std::int64_t at, const Estimate& term) { sums[at].add(term); });
  std::ranges::transform(sums, out.begin(),
                         kind == Reducing::mean ? &EstimatedSum::mean : &EstimatedSum::total);
}

void add_terms(Reducing /*sum*/, const WorkingInputs& inputs, const View& targets,
               std::span<Whole> out) {
  for_each_term<Whole>(inputs, targets,
                       [&](std::int64_t at, Whole term) { out[at] = out[at] + term; });
}

template <class Number>
void reduce_terms(Reducing kind, const View& targets, const WorkingInputs& inputs,
                  std::int64_t /*first*/, std::span<Number> out) {
  if (kind == Reducing::sum || kind == Reducing::mean) return add_terms(kind, inputs, targets, out);
  std::vector<bool> begun(out.size());
  for_each_term<Number>(inputs, targets, [&](std::int64_t at, const Number& term) {
    if (!begun[at]) out[at] = term;
    begun[at] = true;
    out[at] = kind == Reducing::max ? greater_of(out[at], term) : lesser_of(out[at], term);
  });
}

Definition define_reduction(Reducing kind, const op::Named& op) {
  const Dims& input = op.input();
  const Dims& axes = op.attribute<Dims>("axes");
  const std::int64_t rank = std::ssize(input);
  Dims result;
  Dims in_place = input;  // the result, with the reduced axes kept
  std::int64_t terms = 1;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (axes.empty() ||
        std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) > 0) {
      terms *= std::exchange(in_place[axis], 1);
    } else {
      result.push_back(input[axis]);
    }
  }
  const View targets = broadcast(dense_view(in_place), input);
  const std::optional<DType> own = op.dtypes.empty() ? std::nullopt : std::optional(op.dtypes[0]);
  const bool counts = kind == Reducing::sum && own == DType::boolean;
  Definition definition =
      calculated(op, {.result = result,
                      .natural_dtype = kind == Reducing::mean ? float_like(op)
                                       : counts               ? DType::int64
                                                              : own,
                      .unit = element_count(result),
                      .on_floats = std::bind_front(reduce_terms<Estimate>, kind, targets),
                      .on_integers = std::bind_front(reduce_terms<Whole>, kind, targets)});
  definition.tame = !own || is_float(*own);
  if (kind == Reducing::sum && definition.tame) definition.addends = terms;
  return definition;
}

}  // namespace

void add_reduction_definitions(NamedDefinitions& all) {
  all["ReduceSum"] = std::bind_front(define_reduction, Reducing::sum);
  all["ReduceMean"] = std::bind_front(define_reduction, Reducing::mean);
  all["ReduceMax"] = std::bind_front(define_reduction, Reducing::max);
  all["ReduceMin"] = std::bind_front(define_reduction, Reducing::min);
}

}  // namespace npusim::reference
