// FlashAttentionScore and its gradient, on cube and vector cores. They do work of the right size,
// and their values mean nothing.
#include <algorithm>
#include <functional>

#include "kernels/compute/attention/attention_plan.hpp"
#include "kernels/compute/attention/profiled_attention.hpp"
#include "kernels/lib/cube/cube_operands.hpp"
#include "kernels/lib/op_shapes.hpp"
#include "kernels/lib/tiling_data.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {
namespace {

// Both set by trial, from the one measured launch: its total, and its vector cores' scalar time.
constexpr UncertainCount attention_code_bytes{"attention code", 16 * kib, 8 * kib, 32 * kib,
                                              Origin::fitted};
constexpr UncertainCount attention_setup_operations{"attention set-up", 7000, 1000, 9000,
                                                    Origin::fitted};

constexpr std::int64_t longest_span = 1024;

AttentionForm form_of(const op::Named& op) {
  const bool gradient = op.name == "FlashAttentionScoreGrad";
  return {gradient, op.inputs.size() == (gradient ? 5 : 4)};
}

MaskStrides mask_strides(const op::Named& op, const Dims& scores) {
  Dims shape = op.inputs.back();
  if (!broadcasts_to(shape, scores)) {
    fail("the mask {} does not broadcast to the scores {}", format_dims(shape),
         format_dims(scores));
  }
  if (!op.dtypes.empty() && element_bytes(op.dtypes.back()) != 1 &&
      !isa::is_cube_type(op.dtypes.back())) {
    fail(ErrorCode::not_supported, "a mask holds bytes or 16- or 32-bit floats, not {}",
         dtype_name(op.dtypes.back()));
  }
  shape.insert(shape.begin(), scores.size() - shape.size(), 1);
  const auto stride = [&](std::size_t axis) {
    return shape[axis] == 1 ? 0 : dense_strides(shape)[axis];
  };
  return {stride(0), stride(1), stride(2), stride(3)};
}

// All that follows from the operands. Throws unless they fit each other.
AttentionPlan untiled_attention(const op::Named& op) {
  const AttentionForm form = form_of(op);
  const std::size_t first = form.gradient ? 1 : 0;
  check_cube_operands(op, first + 3, first + 4, first + 3);
  const Dims& q = op.input(first);
  const Dims& k = op.input(first + 1);
  const Dims& v = op.input(first + 2);
  const auto all = [&] {
    return fmt::format("{}, {} and {}", format_dims(q), format_dims(k), format_dims(v));
  };
  if (q.size() != 4 || k.size() != 4 || v.size() != 4 || k[0] != q[0] || k[3] != q[3] ||
      !std::equal(k.begin(), k.end() - 1, v.begin())) {
    fail("{} takes q [B, H, S, D], k [B, Hk, T, D] and v [B, Hk, T, Dv], not {}", op.name, all());
  }
  if (element_count(q) == 0 || element_count(v) == 0) {
    fail(ErrorCode::not_supported, "{} takes no empty tensor, but q, k and v are {}", op.name,
         all());
  }
  if (q[1] % k[1] != 0) fail("the {} heads of k do not divide the {} of q", k[1], q[1]);
  if (const Dims output{q[0], q[1], q[2], v[3]}; form.gradient && op.input(0) != output) {
    fail("dy must be {}, not {}", format_dims(output), format_dims(op.input(0)));
  }
  return {.batches = q[0],
          .heads = q[1],
          .key_heads = k[1],
          .queries = q[2],
          .keys = k[2],
          .depth = q[3],
          .value_depth = v[3],
          .mask = form.masked ? mask_strides(op, {q[0], q[1], q[2], k[2]}) : MaskStrides{},
          .causal = switch_attribute(op, "causal")};
}

OpShapes attention_shapes(const Op& op) {
  const auto& named = std::get<op::Named>(op);
  const AttentionPlan plan = untiled_attention(named);
  const Dims result = form_of(named).gradient
                          ? Dims{element_count(named.input(1)) + element_count(named.input(2)) +
                                 element_count(named.input(3))}
                          : Dims{plan.batches, plan.heads, plan.queries, plan.value_depth};
  return {.inputs = named.inputs, .result = result, .result_dtype = stated_dtype(named)};
}

Tiling tile_attention(const TilingRequest& request) {
  const auto& named = std::get<op::Named>(request.op);
  const AttentionForm form = form_of(named);
  AttentionPlan plan = untiled_attention(named);
  plan.mask_dtype = input_dtype(request.op, request.dtype, named.inputs.size() - 1);
  plan.result_dtype = output_dtype(request.op, request.dtype);
  plan.tile_queries = static_cast<std::int32_t>(std::min(plan.queries, most_tile_queries));
  plan.tile_heads = static_cast<std::int32_t>(
      divisor_up_to(plan.heads / plan.key_heads, most_tile_queries / plan.queries));
  const std::int64_t rows = std::int64_t{plan.tile_heads} * plan.tile_queries;
  const std::int64_t span = std::min(longest_span, round_up(plan.keys, isa::fractal_side));
  plan.cube = cube_rules(request, {{rows, plan.depth, span}, 1, false, false}, 1);

  plan.rules = mixed_move_rules(request, scalar_costs(request, attention_setup_operations));
  plan.span_keys = static_cast<std::int32_t>(std::min(span, softmax_buffers(plan, form).elements));
  if (plan.span_keys == 0 ||
      (!form.gradient && output_buffers(plan).elements < plan.value_pitch())) {
    refuse_small_buffer(request);
  }

  // As few blocks as take no more turns.
  const std::int64_t blocks = ceil_div(plan.tiles(), ceil_div(plan.tiles(), request.cores));
  Tiling tiling{.key = form.masked ? 1U : 0U,
                .blocks = blocks,
                .workspace_bytes = {blocks * areas_per_block * plan.area_bytes()},
                .strategy = "flash",
                .tile_shape = {rows, plan.span_keys}};
  append_bytes(tiling.data, plan);
  return tiling;
}

Operator attention_operator(const std::string& name, bool gradient) {
  Kernel kernel{.name = name,
                .tile = tile_attention,
                .max_tiling_bytes = sizeof(AttentionPlan),
                .vector_ratio = vectors_per_cube,
                .hardware_sync = true,
                .atomic_clean = gradient,
                .code_bytes = attention_code_bytes};
  for (const bool masked : {false, true}) {
    const AttentionForm form{gradient, masked};
    kernel.variants.push_back(
        {.key = masked ? 1U : 0U,
         .vector = [form](isa::Core& core) { attention_vector_program(core, form); },
         .cube = [form](isa::Core& core) { attention_cube_program(core, form); }});
  }
  return {.name = name,
          .parameters = {attribute_parameter("causal", std::int64_t{0}, {Presence::rare})},
          .shapes = attention_shapes,
          .kernels = {kernel},
          .from_profile = std::bind_front(profiled_attention, name, gradient),
          .computes = false};
}

}  // namespace

std::vector<Operator> attention_operators() {
  return {attention_operator("FlashAttentionScore", false),
          attention_operator("FlashAttentionScoreGrad", true)};
}

}  // namespace npusim::kernels
