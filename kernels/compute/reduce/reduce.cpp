// ReduceSum, ReduceMean, ReduceMax and ReduceMin over any axes.
#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "base/error.hpp"
#include "kernels/lib/tiling_data.hpp"
#include "kernels/lib/vector/operand_types.hpp"
#include "kernels/lib/vector/shared_sums.hpp"
#include "kernels/operator.hpp"
#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {
namespace {

// Fitted by trial to cold launches in a profile, and their scalar times.
constexpr UncertainCount reduce_code_bytes{"reduction code", 10 * kib, 6 * kib, 14 * kib,
                                           Origin::fitted};
constexpr UncertainCount reduce_setup_operations{"reduction set-up", 600, 200, 1200,
                                                 Origin::fitted};

struct Reduction {
  std::string name;
  Formula formula = nullptr;
  Formula combination = nullptr;     // of the results of blocks that share one
  std::optional<double> of_nothing;  // its value over an empty axis
  std::vector<Coverage> evidence;
};

Vector mean_of_first(Terms& in) { return in.mean(in[0]); }
Vector max_of_first(Terms& in) { return in.max(in[0]); }
Vector min_of_first(Terms& in) { return in.reduce(isa::Arithmetic::minimum, in[0]); }

Dims without_axes(const Dims& shape, AxisSet axes) {
  Dims kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if ((axes >> axis & 1) == 0) kept.push_back(shape[axis]);
  }
  return kept;
}

AxisSet reduced_axes(const op::Named& op) {
  const Dims& input = op.input();
  const Dims& listed = op.attribute<Dims>("axes");
  AxisSet axes = listed.empty() ? ~AxisSet{0} : 0;
  for (const std::int64_t axis : listed) {
    const AxisSet bit = AxisSet{1} << axis_number(axis, input);
    if ((axes & bit) != 0) fail("axes {} names an axis twice", format_dims(listed));
    axes |= bit;
  }
  return axes;
}

OpShapes reduce_shapes(const Reduction& reduction, const Op& op) {
  const auto& named = std::get<op::Named>(op);
  const Dims& input = named.input();
  const DType dtype = typed_inputs(named, 1).front().dtype;
  const Dims kept = without_axes(input, reduced_axes(named));
  if (!reduction.of_nothing && element_count(input) == 0 && element_count(kept) > 0) {
    fail("{} has no value over an empty axis, which the shape {} has", named.name,
         format_dims(input));
  }
  const bool counts = reduction.formula == sum_of_first && dtype == DType::boolean;
  return vector_shapes(named, kept, counts ? DType::int64 : dtype,
                       reduction.formula == mean_of_first);
}

struct ReduceSlots {
  DeviceAddress input, result, partial, meeting, tiling;
};

void reduce_program(const Reduction& reduction, isa::Core& core) {
  const auto slots = core.read<ReduceSlots>(core.block().arguments);
  const FormulaPlan plan = read_formula_plan(core, slots.tiling);
  const bool shared = plan.parts > 1;
  run_formula(core, reduction.formula, plan, {{slots.input}, shared ? slots.partial : slots.result},
              core.block().index);
  if (shared && meet_in_last_block(core, slots.meeting)) {
    const DeviceAddress second = slots.tiling + static_cast<std::int64_t>(plan.used_bytes());
    run_formula(core, reduction.combination, read_formula_plan(core, second),
                {{slots.partial}, slots.result}, 0);
  }
}

void nothing_to_reduce_program(isa::Core& core) {
  const auto slots = core.read<ReduceSlots>(core.block().arguments);
  run_formula(core, only_number, read_formula_plan(core, slots.tiling), {.result = slots.result},
              core.block().index);
}

Tiling tile_reduce(const Reduction& reduction, const TilingRequest& request) {
  const auto& named = std::get<op::Named>(request.op);
  const op::TensorType result{output_dtype(request.op, request.dtype), output_shape(request.op)};
  if (reduction.formula == mean_of_first) check_float_result(named, result.dtype);
  const FormulaTask task{.formula = reduction.formula,
                         .inputs = typed_inputs(named, 1, request.dtype),
                         .shape = named.input(),
                         .reduced = reduced_axes(named),
                         .work = working_type(result.dtype),
                         .result = result.dtype,
                         .setup_operations = reduce_setup_operations,
                         .may_share = true};
  const bool empty = element_count(task.shape) == 0;
  const FormulaPlan plan = empty ? plan_filling(result, reduction.of_nothing.value_or(0), request)
                                 : plan_formula(task, request);
  Tiling tiling = tiling_of(plan);
  tiling.workspace_bytes = {0, meeting_bytes(plan.blocks)};
  if (plan.parts > 1) {
    tiling.workspace_bytes.front() = plan.parts * byte_size(result.shape, task.work);
    const FormulaPlan second =
        plan_combination(reduction.combination, task.work, plan.parts, result, request);
    append_bytes(tiling.data, second, second.used_bytes());
  }
  return tiling;
}

// The kept axes are the first that match those of the output, which may have a 1 for the others.
Op profiled_reduction(const std::string& name, ProfiledLaunch& launch) {
  launch.unfold_fractals();
  op::Named named = launch.on_first_inputs(name, 1);
  const Dims& input = launch.input().shape;
  const Dims& output = launch.output().shape;
  const bool same_rank = input.size() == output.size();
  Dims kept = output;
  std::erase(kept, 1);
  Dims axes;
  std::size_t matched = 0;
  for (std::int64_t axis = 0; axis < std::ssize(input); ++axis) {
    if (matched < kept.size() && input[axis] == kept[matched] &&
        (!same_rank || output[axis] != 1)) {
      ++matched;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) fail("the output's shape shows no reduced axis");
  if (!kept.empty() && !same_rank) {
    launch.assume("the axes are not recorded; took " + format_dims(axes));
  }
  if (axes != named.attribute<Dims>("axes")) named.attributes["axes"] = axes;
  return named;
}

std::vector<KernelVariant> reduce_variants(const Reduction& reduction) {
  using namespace formula_key;
  std::vector<KernelVariant> variants;
  for (const std::uint64_t lanes : {std::uint64_t{0}, emulated}) {
    variants.push_back({flat + lanes, nothing_to_reduce_program});
    for (const std::uint64_t strategy : {whole, in_pieces, shared}) {
      variants.push_back({strategy + lanes, std::bind_front(reduce_program, reduction)});
    }
  }
  return variants;
}

Operator declare_reduction(const Reduction& reduction, const Dims& default_axes = {}) {
  // `axis` is a short way to write a list of one, and is never printed.
  OpParameter axis{"axis",
                   unstated_axis,
                   {.presence = Presence::rare},
                   [](const Op& /*any*/) { return op::Value(unstated_axis); },
                   [](Op& op, const op::Value& value) {
                     std::get<op::Named>(op).attributes["axes"] =
                         Dims{std::get<std::int64_t>(value)};
                   }};
  return {.name = reduction.name,
          .parameters = {std::move(axis),
                         attribute_parameter("axes", default_axes, {.presence = Presence::rare})},
          .shapes = std::bind_front(reduce_shapes, reduction),
          .kernels = {{.name = reduction.name,
                       .tile = std::bind_front(tile_reduce, reduction),
                       .variants = reduce_variants(reduction),
                       .max_tiling_bytes = 2 * sizeof(FormulaPlan),
                       .soft_sync = true,
                       .code_bytes = reduce_code_bytes}},
          .evidence = reduction.evidence,
          .from_profile = std::bind_front(profiled_reduction, reduction.name)};
}

}  // namespace

std::vector<Operator> reduce_operators() {
  Operator sum = declare_reduction(
      {"ReduceSum", sum_of_first, sum_of_first, 0, {{"910b", 3, 4, 336, {formula_key::whole}}}},
      {0});
  sum.parameters.insert(sum.parameters.begin(), input_parameter("input"));
  return {sum,
          declare_reduction({"ReduceMean",
                             mean_of_first,
                             sum_of_first,
                             std::numeric_limits<double>::quiet_NaN(),
                             {{"910b", 3, 336, 10752, {formula_key::whole}}}}),
          declare_reduction({"ReduceMax", max_of_first, max_of_first}),
          declare_reduction({"ReduceMin", min_of_first, min_of_first})};
}

}  // namespace npusim::kernels
