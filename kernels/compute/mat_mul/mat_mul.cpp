// MatMul on the cube cores, alone or with vector cores that add a bias and apply ReLU.
#include <algorithm>

#include "base/error.hpp"
#include "kernels/compute/mat_mul/mat_mul_tiling.hpp"
#include "kernels/lib/tiling_data.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {
namespace {

constexpr std::int64_t mat_mul_setup_operations = 120;  // assumed, as Slice's; 50 to 500

using isa::fractal_side;

// With these, a product takes longer than the loads that feed it, and the sums fill L0C.
constexpr std::int64_t preferred_rows = 128;
constexpr std::int64_t preferred_columns = 256;
constexpr std::int64_t deepest_step = 256;

// [m, k] times [k, n].
struct Product {
  explicit Product(const Op& op) : bias_relu(op_name(op) == "MatMulBiasRelu") {
    const Dims& left = std::get<op::Named>(op).input(0);
    const Dims& right = std::get<op::Named>(op).input(1);
    if (left.size() != 2) fail("input must be [m, k], not {}", format_dims(left));
    m = left[0];
    k = left[1];
    n = right.empty() ? 0 : right.back();
  }

  std::vector<Dims> inputs() const {
    std::vector<Dims> shapes{{m, k}, {k, n}};
    if (bias_relu) shapes.push_back({n});
    return shapes;
  }

  bool bias_relu;
  std::int64_t m, k, n;
};

OpShapes mat_mul_shapes(const Op& op) {
  const Product product(op);
  if (std::min({product.m, product.k, product.n}) < 1) {
    fail("m, k and n must be at least 1, but are {}, {} and {}", product.m, product.k, product.n);
  }
  return {.inputs = product.inputs(), .result = {product.m, product.n}};
}

// A case gives the first input and n, from which the other inputs follow.
std::vector<OpParameter> mat_mul_parameters() {
  const auto set_columns = [](Op& op, const op::Value& n) {
    std::vector<Dims>& inputs = std::get<op::Named>(op).inputs;
    inputs.push_back({std::get<std::int64_t>(n)});
    inputs = Product(op).inputs();
  };
  return {{.key = "bias_relu", .traits = {.refusal = "use the op MatMulBiasRelu"}},
          input_parameter("input", 0, {.parts = {"m", "k"}}),
          {"n",
           std::int64_t{0},
           {.of_inputs = true},
           [](const Op& op) { return Product(op).n; },
           set_columns}};
}

Op profiled_mat_mul(const ProfiledLaunch& launch) {
  const Dims& left = launch.input;
  const Dims right = launch.input_number(1);
  if (left.size() != 2 || right.size() != 2 || left[1] != right[0] ||
      launch.output != Dims{left[0], right[1]}) {
    fail("only plain [m, k] times [k, n] is simulated");
  }
  return op::Named{"MatMul", {left, right}};
}

Split split_of(std::int64_t size, std::int64_t tile) {
  return {size, static_cast<std::int32_t>(tile)};
}

// Halves the longer side of the tile until the buffers hold it and every core has one.
void choose_tile(MatMulTiling& tiling, const Product& product, const TilingRequest& request) {
  const Chip& chip = request.chip;
  std::int64_t rows = std::min(preferred_rows, round_up(product.m, fractal_side));
  std::int64_t columns = std::min(preferred_columns, round_up(product.n, fractal_side));
  // Inputs take two bytes an element, in each of two buffers.
  const auto l0_depth = [&] {
    return round_down(chip.cube_l0ab_kib * kib / (4 * std::max(rows, columns)), fractal_side);
  };
  const auto l1_depth = [&] {
    return round_down(chip.cube_l1_kib * kib / (4 * (rows + columns)), fractal_side);
  };
  while (std::max(rows, columns) > fractal_side &&
         (rows * columns * 4 > chip.cube_l0c_kib * kib || l0_depth() == 0 || l1_depth() == 0 ||
          ceil_div(product.m, rows) * ceil_div(product.n, columns) < request.cores)) {
    std::int64_t& longer = columns > rows ? columns : rows;
    longer = round_up(longer / 2, fractal_side);
  }
  tiling.m = split_of(product.m, rows);
  tiling.n = split_of(product.n, columns);
  tiling.k = split_of(product.k, std::min(l1_depth(), deepest_step));
  tiling.l0_depth = static_cast<std::int32_t>(std::min(l0_depth(), deepest_step));
}

// Two buffers each hold a row of bias and, for each row, float32 sums and float16 results.
std::int32_t rows_for_vector_core(const MatMulTiling& tiling) {
  const std::int64_t columns = tiling.n.tile;
  const std::int64_t fitting = (tiling.rules.ub_end - 8 * columns) / (12 * columns);
  return static_cast<std::int32_t>(std::min(fitting, tiling.m.tile / vectors_per_cube));
}

Tiling tile_mat_mul(const TilingRequest& request) {
  const Product product(request.op);
  const Chip& chip = request.chip;
  if (chip.cube_cores == 0 || (product.bias_relu && !chip.dma_unaligned)) {
    fail(ErrorCode::not_supported,
         "{} needs the cube cores and unaligned moves of a 910B; {} lacks them",
         kernel_name(request.op), chip.name);
  }
  MatMulTiling plan{.rules = move_rules(chip, 2, scalar_costs(request, mat_mul_setup_operations))};
  choose_tile(plan, product, request);
  plan.vector_rows = rows_for_vector_core(plan);

  Tiling tiling{.blocks = std::min(request.cores, plan.m.pieces() * plan.n.pieces()),
                .strategy = "cube",
                .tile_shape = {plan.m.tile, plan.k.tile, plan.n.tile}};
  if (product.bias_relu)
    tiling.workspace_bytes = {byte_size({product.m, product.n}, DType::float32)};
  append_bytes(tiling.data, plan);
  return tiling;
}

}  // namespace

std::vector<Operator> mat_mul_operators() {
  const Operator plain{.name = "MatMul",
                       .parameters = mat_mul_parameters(),
                       .dtypes = {DType::float16},
                       .shapes = mat_mul_shapes,
                       .kernels = {{.name = "MatMul",
                                    .tile = tile_mat_mul,
                                    .variants = {{.cube = mat_mul_program}},
                                    .max_tiling_bytes = sizeof(MatMulTiling)}},
                       .from_profile = profiled_mat_mul,
                       .profiler_names = {"MatMulV2"}};
  const Operator mixed{
      .name = "MatMulBiasRelu",
      .parameters = plain.parameters,
      .dtypes = plain.dtypes,
      .shapes = plain.shapes,
      .kernels = {{.name = "MatMulBiasRelu",
                   .tile = tile_mat_mul,
                   .variants = {{.vector = bias_relu_program, .cube = mixed_cube_program}},
                   .max_tiling_bytes = sizeof(MatMulTiling),
                   .vector_ratio = vectors_per_cube,
                   .hardware_sync = true}}};
  return {plain, mixed};
}

}  // namespace npusim::kernels
