// ConcatD, and ConcatV2D, which is its name in a graph: joins any number of inputs along one axis.
#include <algorithm>
#include <functional>
#include <optional>

#include "base/error.hpp"
#include "kernels/compute/concat/concat_program.hpp"
#include "kernels/lib/listed_inputs.hpp"
#include "kernels/lib/tiling_data.hpp"
#include "kernels/lib/vector/operand_types.hpp"
#include "kernels/operator.hpp"
#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {
namespace {

// Fitted by trial to cold launches and their scalar times.
constexpr UncertainCount concat_code_bytes{"Concat code", 8 * kib, 6 * kib, 12 * kib,
                                           Origin::fitted};
constexpr UncertainCount concat_setup_operations{"Concat set-up", 200, 50, 400, Origin::fitted};

// As in PyTorch, an input of the shape [0] fits any others.
bool fits_anywhere(const Dims& shape) { return shape == Dims{0}; }

const Dims& leading_shape(const op::Named& op) {
  const auto found = std::ranges::find_if_not(op.inputs, fits_anywhere);
  return found != op.inputs.end() ? *found : op.inputs.front();
}

std::size_t concat_axis(const op::Named& op) {
  const Dims& first = leading_shape(op);
  if (first.empty()) fail("{} cannot join scalars", op.name);
  const auto axis = op.attribute<std::int64_t>("axis");
  if (axis != unstated_axis) return axis_number(axis, first);
  if (!op.result || op.result->shape.size() != first.size()) {
    fail("{} needs an axis, or a result with as many axes as its inputs", op.name);
  }
  // The first in which any input differs from the result. If none does, there is only one.
  std::size_t found = first.size() - 1;
  for (const Dims& shape : op.inputs) {
    if (fits_anywhere(shape)) continue;
    const auto differs = std::ranges::mismatch(shape, op.result->shape).in1 - shape.begin();
    found = std::min(found, static_cast<std::size_t>(differs));
  }
  return found;
}

OpShapes concat_shapes(const Op& op) {
  const auto& named = std::get<op::Named>(op);
  check_listed_inputs(named);
  const std::size_t axis = concat_axis(named);
  Dims result = leading_shape(named);
  result[axis] = 0;
  std::optional<DType> dtype;
  if (named.result) dtype = named.result->dtype;
  for (std::size_t port = 0; port < named.inputs.size(); ++port) {
    Dims shape = named.inputs[port];
    if (fits_anywhere(shape)) continue;
    if (shape.size() == result.size()) {
      result[axis] = shape[axis] = checked_add(result[axis], shape[axis], "the result");
    }
    if (shape != result) {
      fail("input {} has the shape {}, which differs from {} in more than axis {}", port,
           format_dims(named.inputs[port]), format_dims(leading_shape(named)), axis);
    }
    if (named.dtypes.empty() || element_count(named.inputs[port]) == 0) continue;
    if (dtype && dtype != named.dtypes[port]) {
      fail(ErrorCode::not_supported, "{} joins tensors of one type, but input {} is {}, not {}",
           named.name, port, dtype_name(named.dtypes[port]), dtype_name(*dtype));
    }
    dtype = named.dtypes[port];
  }
  return {.inputs = named.inputs, .result = result, .result_dtype = dtype};
}

// Above this mean size of a part of a row, storing each by itself is quicker than a Gather.
constexpr std::int64_t most_gathered_bytes = 256;
// Each input lengthens the working out of the offsets.
constexpr std::size_t most_gathered_inputs = 32;

// Returns false, having changed nothing, if it does not apply.
bool plan_gathering(ConcatTiling& plan, const std::vector<std::int64_t>& widths,
                    std::int64_t row_bytes) {
  constexpr std::int64_t row_granule = 16;
  const std::int64_t unit = gathered_bytes(widths);
  const std::int64_t buffer =
      round_down(plan.rules.ub_end / (2 + gather_registers * 4 / unit), isa::repeat_bytes);
  const std::int64_t tile = round_down(buffer / row_bytes, row_granule);
  if (!plan.rules.has_gather || unit == 1 || std::min(tile, plan.rows.size) < row_granule ||
      widths.size() > most_gathered_inputs ||
      row_bytes > most_gathered_bytes * std::ssize(widths)) {
    return false;
  }
  plan.rows.tile = static_cast<std::int32_t>(std::min(tile, round_up(plan.rows.size, row_granule)));
  plan.buffer_bytes = static_cast<std::int32_t>(buffer);
  return true;
}

// As measured, there is a block for each bufferful.
Tiling tile_concat(const TilingRequest& request) {
  const auto& named = std::get<op::Named>(request.op);
  const Dims result = output_shape(request.op);
  const DType dtype = output_dtype(request.op, request.dtype);
  if (named.dtypes.empty() && dtype != request.dtype) {
    fail(ErrorCode::not_supported, "{} cannot change the type of its inputs", named.name);
  }
  const std::int64_t rows = element_count(
      {result.begin(), result.begin() + static_cast<std::ptrdiff_t>(concat_axis(named))});
  const std::int64_t row_bytes = byte_size(result, dtype) / rows;
  std::vector<std::int64_t> widths;
  std::int64_t held_bytes = 0;  // in the buffer, where each row takes whole blocks
  for (const Dims& shape : named.inputs) {
    widths.push_back(byte_size(shape, dtype) / rows);
    held_bytes += rows * round_up(widths.back(), isa::block_bytes);
  }

  ConcatTiling plan{
      .rows = {rows},
      .rules = move_rules(request.chip, 1, scalar_costs(request, concat_setup_operations))};
  const std::int64_t buffer = round_down(
      std::min<std::int64_t>(plan.rules.ub_end / 2, max_move_bytes), concat_granule_bytes);
  if (buffer == 0) refuse_small_buffer(request);
  plan.buffer_bytes = static_cast<std::int32_t>(buffer);
  Tiling tiling{.blocks = std::min(ceil_div(held_bytes, buffer), request.cores)};

  if (rows > 1 && 2 * row_bytes <= buffer && held_bytes == rows * row_bytes) {
    plan.rows.tile = static_cast<std::int32_t>(std::min(buffer / row_bytes, rows));
    tiling.strategy = "joined rows";
    tiling.tile_shape = {plan.rows.tile, row_bytes / element_bytes(dtype)};
  } else if (held_bytes > rows * row_bytes && plan_gathering(plan, widths, row_bytes)) {
    tiling.key = 2;
    tiling.strategy = "gathered rows";
    tiling.blocks = std::min(plan.rows.pieces(), request.cores);
  } else {
    tiling.key = 1;
    tiling.strategy = "pieces";
    const auto is_short = [](std::int64_t width) { return width > 0 && width < isa::block_bytes; };
    // Without unaligned moves, a short row is patched into bytes that other cores would write.
    if (!plan.rules.unaligned && std::ranges::any_of(widths, is_short)) tiling.blocks = 1;
  }
  append_bytes(tiling.data, plan);
  for (const std::int64_t width : widths) append_bytes(tiling.data, width);
  return tiling;
}

// Those without a D in their name take the axis as a scalar, before the others or after them.
Op profiled_concat(const std::string& name, const ProfiledLaunch& launch) {
  const op::TensorType result = launch.output().type();
  std::vector<op::TensorType> pieces;
  std::int64_t elements = 0;
  for (const ProfiledTensor& input : launch.inputs) {
    const bool is_axis = input.shape == Dims{1} &&
                         (input.shapeless || result.shape.size() > 1 ||
                          elements == element_count(result.shape) || input.dtype() != result.dtype);
    if (is_axis) continue;
    pieces.push_back(input.type());
    elements = checked_add(elements, element_count(input.shape), "the result");
  }
  return named_on(name, pieces, result);
}

Operator declare_concat(const std::string& name, const Coverage& measured) {
  return {.name = name,
          .parameters = {attribute_parameter("axis", unstated_axis, {.presence = Presence::rare})},
          .shapes = concat_shapes,
          .kernels = {{.name = name,
                       .tile = tile_concat,
                       .variants = {{0, join_rows_program},
                                    {1, place_pieces_program},
                                    {2, gather_rows_program}},
                       .max_tiling_bytes = sizeof(ConcatTiling) + max_list_bytes,
                       .code_bytes = concat_code_bytes}},
          .evidence = {measured},
          .from_profile = std::bind_front(profiled_concat, name)};
}

}  // namespace

std::vector<Operator> concat_operators() {
  return {declare_concat("ConcatD", {"910b", 6, 43008, 10436608, {0}}),
          declare_concat("ConcatV2D", {"910b", 1, 10436608, 10436608, {0}})};
}

}  // namespace npusim::kernels
