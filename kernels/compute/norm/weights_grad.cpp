// LayerNormBetaGammaGrad: the gradient of gamma, then that of beta. Each block takes some rows. It
// writes dy times the standardized x to a workspace, and sums that and dy over its rows. The last
// block adds those sums up.
#include <algorithm>
#include <cstddef>

#include "base/error.hpp"
#include "kernels/compute/norm/norm.hpp"
#include "kernels/lib/tiling_data.hpp"
#include "kernels/lib/vector/operand_types.hpp"
#include "kernels/lib/vector/shared_sums.hpp"
#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {
namespace {

// With fewer, the last block would have more to add up than the others.
constexpr std::int64_t least_block_rows = 32;
constexpr std::int64_t sum_bytes = sizeof(float);

struct RowsPlans {
  FormulaPlan products, sum_of_products, sum_of_dy;
};

struct WeightsGradTiling {
  struct Sizes {
    std::int64_t block_rows = 0;  // of all but the last
    std::int64_t columns = 0;

    // With room for what whole-block moves touch beyond the end.
    std::int64_t product_bytes() const {
      return round_up(block_rows * columns * sum_bytes + isa::block_bytes, kib);
    }
  } sizes;
  RowsPlans others, last;
  FormulaPlan combination;
};

Vector weighted_products(Terms& in) {
  Vector unit = standardized(in, in[1]);
  return std::move(unit) * in[0];
}

struct WeightsGradSlots {
  DeviceAddress dy, x, result, products, sums, meeting, tiling;
};

void weights_grad_program(isa::Core& core) {
  const auto slots = core.read<WeightsGradSlots>(core.block().arguments);
  const auto sizes = core.read<WeightsGradTiling::Sizes>(slots.tiling);
  const std::int64_t block = core.block().index;
  const DeviceAddress plans =
      slots.tiling + (block + 1 < core.block().count ? offsetof(WeightsGradTiling, others)
                                                     : offsetof(WeightsGradTiling, last));
  const FormulaPlan plan = read_formula_plan(core, plans);
  const std::int64_t first = block * sizes.block_rows * sizes.columns;
  const DeviceAddress dy = slots.dy + first * element_bytes(plan.dtypes[0]);
  const DeviceAddress x = slots.x + first * element_bytes(plan.dtypes[1]);
  const DeviceAddress products = slots.products + block * sizes.product_bytes();
  const DeviceAddress sums = slots.sums + block * 2 * sizes.columns * sum_bytes;
  const auto add_up = [&](DeviceAddress own_plan, DeviceAddress rows, DeviceAddress total) {
    core.barrier_all();
    run_formula(core, sum_of_first, read_formula_plan(core, own_plan), {{rows}, total}, 0);
  };

  run_formula(core, weighted_products, plan, {{dy, x}, products}, 0);
  add_up(plans + offsetof(RowsPlans, sum_of_products), products, sums);
  add_up(plans + offsetof(RowsPlans, sum_of_dy), dy, sums + sizes.columns * sum_bytes);
  if (meet_in_last_block(core, slots.meeting)) {
    add_up(slots.tiling + offsetof(WeightsGradTiling, combination), slots.sums, slots.result);
  }
}

void no_rows_program(isa::Core& core) {
  const auto slots = core.read<WeightsGradSlots>(core.block().arguments);
  run_formula(core, only_number, read_formula_plan(core, slots.tiling), {.result = slots.result},
              core.block().index);
}

OpShapes weights_grad_shapes(const Op& op) {
  const auto& named = std::get<op::Named>(op);
  typed_inputs(named, 2);
  check_same_shape(named, 1, 0);
  if (!named.result || named.result->shape.empty() || named.result->shape.front() != 2) {
    fail("{} needs a result of the shape [2, gamma's shape...]", named.name);
  }
  const Dims& both = named.result->shape;
  weight_axes(named, {both.begin() + 1, both.end()});
  return vector_shapes(named, both, DType::float32, true);
}

RowsPlans plan_rows(std::int64_t rows, std::int64_t columns, TilingRequest request) {
  const auto& named = std::get<op::Named>(request.op);
  const Dims shape{rows, columns};
  std::vector<op::TensorType> inputs = typed_inputs(named, 2, request.dtype);
  for (op::TensorType& input : inputs) input.shape = shape;
  request.cores = 1;
  const auto sum_of = [&](DType dtype) {
    return plan_formula({sum_of_first, {{dtype, shape}}, shape, 0b01}, request);
  };
  return {plan_formula({.formula = weighted_products,
                        .inputs = inputs,
                        .shape = shape,
                        .reduced = 0b10,
                        .number = named.attribute<double>("epsilon"),
                        .setup_operations = norm_setup_operations},
                       request),
          sum_of(DType::float32), sum_of(inputs.front().dtype)};
}

Tiling tile_weights_grad(const TilingRequest& request) {
  const auto& named = std::get<op::Named>(request.op);
  const std::int64_t columns = element_count(named.result->shape) / 2;
  const std::int64_t rows = element_count(named.input()) / columns;
  if (rows == 0) {
    Tiling tiling = tiling_of(plan_filling(*named.result, 0, request));
    tiling.key = 1;
    tiling.workspace_bytes = {0, 0, meeting_bytes(1)};
    return tiling;
  }
  // Sums under a block long would be patched into those of the next core.
  const bool alone = !request.chip.dma_unaligned && columns * sum_bytes < isa::block_bytes;
  const std::int64_t block_rows =
      std::min(rows, std::max(ceil_div(rows, alone ? 1 : request.cores), least_block_rows));
  const std::int64_t blocks = ceil_div(rows, block_rows);
  const WeightsGradTiling plan{
      {block_rows, columns},
      plan_rows(block_rows, columns, request),
      plan_rows(rows - (blocks - 1) * block_rows, columns, request),
      plan_combination(sum_of_first, DType::float32, blocks, *named.result, request)};
  Tiling tiling{.blocks = blocks,
                .workspace_bytes = {blocks * plan.sizes.product_bytes(),
                                    blocks * 2 * columns * sum_bytes, meeting_bytes(blocks)},
                .strategy = "shared",
                .tile_shape = tiling_of(plan.others.products).tile_shape};
  append_bytes(tiling.data, plan);
  return tiling;
}

// The vendor's operator gives the two gradients as two outputs.
Op profiled_weights_grad(ProfiledLaunch& launch) {
  launch.unfold_fractals();
  op::Named named = launch.on_first_inputs("LayerNormBetaGammaGrad", 2);
  if (launch.outputs.size() > 1) named.result->shape.insert(named.result->shape.begin(), 2);
  return named;
}

}  // namespace

Operator layer_norm_weights_grad() {
  return {.name = "LayerNormBetaGammaGrad",
          .parameters = {epsilon_parameter(layer_norm_epsilon)},
          .shapes = weights_grad_shapes,
          .kernels = {{.name = "LayerNormBetaGammaGrad",
                       .tile = tile_weights_grad,
                       .variants = {{0, weights_grad_program}, {1, no_rows_program}},
                       .max_tiling_bytes = sizeof(WeightsGradTiling),
                       .soft_sync = true,
                       .code_bytes = norm_code_bytes}},
          .from_profile = profiled_weights_grad,
          .profiler_names = {"LayerNormBetaGammaBackprop"}};
}

}  // namespace npusim::kernels
