// Makes an operator of each entry of the table: its shapes, its types and its kernel.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "base/error.hpp"
#include "kernels/compute/elementwise/table.hpp"
#include "kernels/lib/vector/formula_tiling.hpp"
#include "kernels/lib/vector/operand_types.hpp"
#include "kernels/operator.hpp"
#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {
namespace {

// Flat arrays and scalars take a kernel like Cast's, and all else a longer one.
constexpr UncertainCount flat_code_bytes{"flat code", 4 * kib, 2 * kib, 6 * kib, Origin::assumed};
// Fitted by trial to cold launches and their scalar times.
constexpr UncertainCount broadcast_code_bytes{"broadcasting code", 8 * kib, 6 * kib, 12 * kib,
                                              Origin::fitted};
constexpr UncertainCount broadcast_setup_operations{"broadcasting set-up", 400, 100, 1500,
                                                    Origin::fitted};

double number_of(const Elementwise& entry, const op::Named& named) {
  return entry.number.key.empty() ? 0 : named.attribute<double>(std::string(entry.number.key));
}

Dims filled_shape(const op::Named& named) {
  if (!named.result) fail("{} needs a result, as in \"result\": \"float16[8,64]\"", named.name);
  if (element_count(named.input()) != 1) {
    fail("{} takes one value, but its input has the shape {}", named.name,
         format_dims(named.input()));
  }
  return named.result->shape;
}

// Whether it has no form for integers.
bool needs_floats(const Elementwise& entry, const op::Named& named) {
  const double number = number_of(entry, named);
  return entry.numbers == Numbers::reals || number != std::trunc(number) ||
         std::abs(number) > INT32_MAX;
}

OpShapes elementwise_shapes(const Elementwise& entry, const Op& op) {
  const auto& named = std::get<op::Named>(op);
  std::vector<op::TensorType> values = typed_inputs(named, entry.inputs);
  if (entry.condition) {
    const DType dtype = values[*entry.condition].dtype;
    if (element_bytes(dtype) != 1) {
      fail(ErrorCode::not_supported, "input {} of {} must be bool, but is {}", *entry.condition,
           named.name, dtype_name(dtype));
    }
    values.erase(values.begin() + static_cast<std::ptrdiff_t>(*entry.condition));
  }
  return vector_shapes(named, entry.fills ? filled_shape(named) : broadcast_shape(named),
                       entry.numbers == Numbers::truth ? DType::boolean : promoted_type(values),
                       needs_floats(entry, named));
}

DType elementwise_work(const Elementwise& entry, std::span<const op::TensorType> inputs,
                       DType result) {
  using enum DType;
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(inputs, test, &op::TensorType::dtype);
  };
  const bool halves = all([](DType dtype) { return dtype == float16 || dtype == boolean; });
  if (entry.numbers == Numbers::truth) {
    return halves ? float16 : working_type(widest_kind(inputs));
  }
  const bool bools = result == boolean && all([](DType dtype) { return dtype == boolean; });
  const bool in_half = entry.numbers == Numbers::exact && halves && (result == float16 || bools);
  return in_half ? float16 : working_type(result);
}

Tiling tile_elementwise(const Elementwise& entry, const TilingRequest& request) {
  const auto& named = std::get<op::Named>(request.op);
  FormulaTask task{.formula = entry.formula,
                   .inputs = typed_inputs(named, entry.inputs, request.dtype),
                   .shape = output_shape(request.op),
                   .result = output_dtype(request.op, request.dtype),
                   .number = number_of(entry, named)};
  if (needs_floats(entry, named)) check_float_result(named, task.result);
  task.work = elementwise_work(entry, task.inputs, task.result);
  FormulaPlan plan = plan_formula(task, request);
  if (!is_flat(plan)) plan.rules.scalar = scalar_costs(request, broadcast_setup_operations);
  return tiling_of(plan);
}

std::vector<Coverage> elementwise_evidence(std::string_view name) {
  using namespace formula_key;
  static const std::multimap<std::string_view, Coverage> measured{
      {"Add", {"910b", 19, 336, 100663296, {flat, broadcast}}},
      {"Cos", {"910b", 1, 43008, 43008, {flat}}},
      {"Equal", {"910b", 2, 66, 84, {flat + emulated}}},
      {"Exp", {"910b", 1, 2489319424, 2489319424, {flat}}},
      {"Greater", {"910b", 2, 4, 4, {flat}}},
      {"GreaterEqual", {"910b", 1, 672, 672, {flat + emulated}}},
      {"Less", {"910b", 1, 1048576, 1048576, {flat}}},
      {"Log", {"910b", 2, 16384, 16384, {flat}}},
      {"LogicalAnd", {"910b", 1, 66, 66, {flat}}},
      {"LogicalNot", {"910b", 4, 4096, 4096, {flat}}},
      {"Mul", {"910b", 36, 256, 880936960, {flat, broadcast}}},
      {"Muls", {"910b", 3, 86016, 688128, {flat}}},
      {"Neg", {"910b", 2, 43008, 344064, {flat}}},
      {"NotEqual", {"910b", 1, 66, 66, {flat + emulated}}},
      {"Pows", {"910b", 3, 172032, 1376256, {flat}}},
      {"RealDiv", {"910b", 2, 2688, 104857600, {broadcast}}},
      {"Relu", {"910b", 3, 524288, 24780800, {flat}}},
      {"ReluGrad", {"910b", 2, 5537792, 8306688, {flat}}},
      {"Rsqrt", {"910b", 3, 336, 10752, {flat}}},
      {"Sin", {"910b", 1, 43008, 43008, {flat}}},
      {"Sub", {"910b", 6, 16384, 16384, {flat}}},
      {"Sub", {"910b", 1, 32768, 32768, {flat + emulated}}},
      {"Swish", {"910b", 1, 24786944, 24786944, {flat}}},
  };
  std::vector<Coverage> found;
  for (auto [at, end] = measured.equal_range(name); at != end; ++at) found.push_back(at->second);
  return found;
}

std::vector<KernelVariant> elementwise_variants(const Elementwise& entry) {
  using namespace formula_key;
  const isa::KernelFunction program = formula_program(entry.formula, entry.inputs);
  const auto at_least = [&](const UncertainCount& family) {
    return std::ranges::max(family, entry.code_bytes, {}, &UncertainCount::nominal);
  };
  std::vector<KernelVariant> variants;
  for (const std::uint64_t lanes : {std::uint64_t{0}, emulated}) {
    variants.push_back({flat + lanes, program, {}, at_least(flat_code_bytes)});
    variants.push_back({broadcast + lanes, program, {}, at_least(broadcast_code_bytes)});
  }
  return variants;
}

// The vendor's Fill takes the shape before the value, and may have both compiled in.
op::Named profiled_fill(const std::string& name, const ProfiledLaunch& launch) {
  const op::TensorType result = launch.output().type();
  const bool has_value = !launch.inputs.empty() && launch.inputs.back().shape == Dims{1};
  return named_on(name, {{has_value ? launch.inputs.back().dtype() : result.dtype, {1}}}, result);
}

// The vendor's BNInfer takes its parameters as vectors, wherever the channels lie.
void align_with_channels(op::Named& named, Format format) {
  const Dims& x = named.inputs.front();
  if (x.size() < 3 || format == Format::nhwc || format == Format::ndhwc) return;
  for (Dims& shape : std::span(named.inputs).subspan(1)) {
    if (format == Format::nc1hwc0 && x.size() == 5 && shape.size() == 1) {
      shape = {x[1], 1, 1, x[4]};
    } else if (shape == Dims{x[1]}) {
      shape.resize(x.size() - 1, 1);
    }
  }
}

Op profiled_elementwise(const Elementwise& entry, ProfiledLaunch& launch) {
  const std::string name(entry.name);
  if (entry.fills) return profiled_fill(name, launch);
  launch.unfold_fractals();
  op::Named named = launch.on_first_inputs(name, entry.inputs);
  if (name == "ReluGrad" && named.dtypes[1] != named.dtypes[0]) {
    launch.assume("its mask is simulated as a tensor like the gradient");
    named.inputs[1] = named.inputs[0];
    named.dtypes[1] = named.dtypes[0];
  }
  if (name == "BNInfer") align_with_channels(named, launch.input().format());
  if (name == "Pows") launch.assume("the exponent is not recorded; took one that needs a power");
  return named;
}

Operator declare_elementwise(const Elementwise& entry) {
  Operator declared{.name = std::string(entry.name),
                    .shapes = std::bind_front(elementwise_shapes, entry),
                    .kernels = {{.name = std::string(entry.name),
                                 .tile = std::bind_front(tile_elementwise, entry),
                                 .variants = elementwise_variants(entry),
                                 .max_tiling_bytes = sizeof(FormulaPlan)}},
                    .evidence = elementwise_evidence(entry.name),
                    .from_profile = std::bind_front(profiled_elementwise, entry),
                    .writes_in_place = true};
  if (!entry.number.key.empty()) {
    declared.parameters = {attribute_parameter(std::string(entry.number.key), entry.number.preset,
                                               {.presence = Presence::rare})};
  }
  return declared;
}

}  // namespace

std::vector<Operator> elementwise_operators() {
  std::vector<Operator> all;
  for (const Elementwise& entry : elementwise_table()) all.push_back(declare_elementwise(entry));
  return all;
}

}  // namespace npusim::kernels
