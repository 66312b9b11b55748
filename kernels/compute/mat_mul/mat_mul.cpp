// MatMul on the cube cores, alone or with vector cores that add a bias and apply ReLU.
#include <algorithm>
#include <functional>
#include <utility>

#include "base/error.hpp"
#include "kernels/compute/mat_mul/mixed_mat_mul.hpp"
#include "kernels/compute/mat_mul/product_shape.hpp"
#include "kernels/compute/mat_mul/profiled_mat_mul.hpp"
#include "kernels/lib/cube/cube_operands.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {
namespace {

// Measured scalar and MTE2 times show a load for every product with up to 84 rows, and one for
// every four from 512 on. No launch lies between, so the depth of a load doubles with the rows.
constexpr UncertainCount most_thin_rows{"MatMul thin rows", 128, 84, 255, Origin::assumed};

std::int64_t products_per_load(std::int64_t rows, const Chip& chip) {
  const std::int64_t thin_rows = most_thin_rows.on(chip);
  if (rows <= thin_rows) return 1;
  return rows <= 2 * thin_rows ? 2 : most_products_per_load;
}

bool has_relu(const Op& op) { return op_name(op) == "MatMulBiasRelu"; }
ProductShape product_shape(const Op& op) { return ProductShape(std::get<op::Named>(op)); }

OpShapes mat_mul_shapes(const Op& op) {
  const auto& named = std::get<op::Named>(op);
  if (has_relu(op)) named.input(2);
  return {.inputs = named.inputs,
          .result = ProductShape(named).result(),
          .result_dtype = stated_dtype(named)};
}

// A case without `in` gives the first input and n, from which the other inputs follow.
std::vector<OpParameter> mat_mul_parameters() {
  const auto set_columns = [](Op& op, const op::Value& value) {
    auto& named = std::get<op::Named>(op);
    const Dims left = named.input(0);
    if (left.size() != 2) fail("input must be [m, k], not {}", format_dims(left));
    const std::int64_t k = left[switch_attribute(named, transpose_keys[0]) ? 0 : 1];
    const std::int64_t n = std::get<std::int64_t>(value);
    named.inputs = {left, switch_attribute(named, transpose_keys[1]) ? Dims{n, k} : Dims{k, n}};
    if (has_relu(op)) named.inputs.push_back({n});
  };
  const auto get_columns = [](const Op& op) { return product_shape(op).size.n; };
  return {{.key = "bias_relu", .traits = {.refusal = "use the op MatMulBiasRelu"}},
          input_parameter("input", 0, {.parts = {"m", "k"}}),
          attribute_parameter(transpose_keys[0], std::int64_t{0}, {Presence::rare}),
          attribute_parameter(transpose_keys[1], std::int64_t{0}, {Presence::rare}),
          {"n", std::int64_t{0}, {.of_inputs = true}, get_columns, set_columns}};
}

bool reads_transposed(op::Named& named, std::size_t port, const View& view) {
  if (port >= transpose_keys.size() || view.shape.size() < 2) return false;
  View stored = view;
  for (Dims* axes : {&stored.shape, &stored.strides}) std::swap(axes->back(), axes->end()[-2]);
  if (!is_contiguous(stored)) return false;
  const bool was_transposed = switch_attribute(named, transpose_keys[port]);
  named.inputs[port] = stored.shape;
  named.attributes[transpose_keys[port]] = std::int64_t{was_transposed ? 0 : 1};
  return true;
}

// Nothing if the bias is no row or column, which the cube could add by itself.
BiasAlong bias_along(const ProductShape& shape) {
  if (shape.bias.empty()) return BiasAlong::nothing;
  const std::pair extents{shape.bias.end()[-2], shape.bias.back()};
  if (extents == std::pair{std::int64_t{1}, shape.size.n}) return BiasAlong::row;
  if (extents == std::pair{shape.size.m, std::int64_t{1}}) return BiasAlong::column;
  return BiasAlong::nothing;
}

bool needs_vector_cores(const Op& op) {
  const ProductShape shape = product_shape(op);
  return has_relu(op) || (!shape.bias.empty() && bias_along(shape) == BiasAlong::nothing);
}

Tiling tile_mat_mul(const TilingRequest& request) {
  const ProductShape shape = product_shape(request.op);
  const bool bias_has_rows = !shape.bias.empty() && shape.bias.end()[-2] > 1;
  std::vector<BatchAxis> batch = shape.batch_axes();
  ProductSize size = shape.size;
  // A single row or column lies the same either way, and loads best as one burst.
  const bool left_by_depth = shape.left_transposed && size.m > 1;
  // Matrices that meet the same second one are one taller matrix.
  if (!batch.empty() && batch[0].right == 0 && batch[0].bias == 0 && !left_by_depth &&
      !bias_has_rows && bias_along(shape) != BiasAlong::column) {
    size.m *= batch[0].count;
    batch.erase(batch.begin());
  }
  ProductTiling plan{.size = size,
                     .left_depth = size.k,
                     .right_depth = size.k,
                     .right_side = size.n,
                     .result_columns = size.n,
                     .left_by_depth = left_by_depth || size.k == 1,
                     .right_by_depth = size.k == 1 || (!shape.right_transposed && size.n > 1)};
  if (needs_vector_cores(request.op)) {
    return tile_mixed_mat_mul(request, plan, batch, products_per_load(size.m, request.chip),
                              {bias_has_rows, shape.bias.back() > 1, has_relu(request.op)});
  }
  plan.bias = bias_along(shape);
  return tile_products(request, plan, batch, products_per_load(size.m, request.chip));
}

}  // namespace

std::vector<Operator> mat_mul_operators() {
  const Operator plain{
      .name = "MatMul",
      .parameters = mat_mul_parameters(),
      .dtypes = {DType::float16, DType::bfloat16, DType::float32},
      .shapes = mat_mul_shapes,
      .kernels = {product_kernel("MatMul", tile_mat_mul),
                  mixed_mat_mul_kernel("MatMulAdd", tile_mat_mul)},
      .pick_kernel = [](const Op& op) { return needs_vector_cores(op) ? 1U : 0U; },
      .evidence = {{"910b", 30, 1344, 1244659712, {product_key::plain, product_key::biased}},
                   {"910b", 1, 12 * mib, 12 * mib, {product_key::batched}}},
      .from_profile = std::bind_front(profiled_mat_mul, "MatMul"),
      .profiler_names = {"MatMulV2", "MatMulV3", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"},
      .reads_in_place = reads_transposed};
  const Operator mixed{.name = "MatMulBiasRelu",
                       .parameters = plain.parameters,
                       .dtypes = plain.dtypes,
                       .shapes = plain.shapes,
                       .kernels = {mixed_mat_mul_kernel("MatMulBiasRelu", tile_mat_mul)},
                       .from_profile = std::bind_front(profiled_mat_mul, "MatMulBiasRelu"),
                       .reads_in_place = reads_transposed};
  return {plain, mixed};
}

}  // namespace npusim::kernels
