#include "kernels/compute/attention/attention_plan.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

namespace npusim::kernels {
namespace {

RowBuffers filling_the_buffer(const AttentionPlan& plan, const std::array<std::int64_t, 5>& sizes,
                              std::int64_t intermediate_size) {
  const std::int64_t room = std::max<std::int64_t>(plan.rules.ub_end - statistics_bytes, 0);
  const std::int64_t each = intermediate_size + 2 * std::reduce(sizes.begin(), sizes.end());
  const std::int64_t elements = round_down(room / each, isa::fractal_side);
  return {statistics_bytes + elements * intermediate_size, elements, sizes};
}

}  // namespace

isa::LocalAddress RowBuffers::at(RowBuffer buffer, int slot) const {
  const auto number = static_cast<std::size_t>(buffer);
  const std::int64_t before =
      2 * std::reduce(sizes.begin(), sizes.begin() + number) + slot * sizes[number];
  return static_cast<isa::LocalAddress>(start + before * elements);
}

RowBuffers softmax_buffers(const AttentionPlan& plan, const AttentionForm& form) {
  const std::int64_t size = element_bytes(plan.cube.dtype);
  // A row of bytes is padded to a whole block, which may double it.
  const std::int64_t mask =
      form.masked ? std::max<std::int64_t>(element_bytes(plan.mask_dtype), 2) : 0;
  return filling_the_buffer(plan, {4, form.gradient ? 4 : 0, mask, size, form.gradient ? size : 0},
                            4);
}

RowBuffers output_buffers(const AttentionPlan& plan) {
  return filling_the_buffer(plan, {4, 4, 0, 4, 0}, 0);
}

std::int64_t AttentionPlan::area_bytes() const {
  return std::int64_t{tile_heads} * tile_queries *
         std::max<std::int64_t>(span_keys, value_pitch()) * 4;
}

AttentionWalk::AttentionWalk(isa::Core& core, const AttentionForm& form) {
  DeviceAddress tiling{};
  std::vector<DeviceAddress*> wanted{&sync_, &q, &k, &v, &result, &workspace_, &tiling};
  if (form.masked) wanted.insert(wanted.end() - 3, &mask);
  if (form.gradient) wanted.insert(wanted.begin() + 1, &dy);
  std::vector<DeviceAddress> slots(wanted.size());
  core.read_bytes(isa::Space::gm, raw(core.block().arguments),
                  std::as_writable_bytes(std::span(slots)));
  for (std::size_t slot = 0; slot < slots.size(); ++slot) *wanted[slot] = slots[slot];
  plan = core.read<AttentionPlan>(tiling);
  const std::int64_t per_cube = core.block().kind == isa::CoreKind::cube ? 1 : vectors_per_cube;
  cube_ = core.block().index / per_cube;
  cubes_ = core.block().count / per_cube;
}

DeviceAddress AttentionWalk::area(Area which, std::int64_t round) const {
  const std::int64_t number =
      cube_ * areas_per_block + 2 * static_cast<std::int64_t>(which) + round % 2;
  return workspace_ + number * plan.area_bytes();
}

void AttentionWalk::signal(isa::Core& core, isa::Pipe after, std::uint8_t flag) const {
  core.issue(isa::CrossCoreSet{sync_, isa::SyncMode::cube_and_vectors, after, flag});
}

// Heads turn fastest, so that under a causal mask every core gets short and long tiles alike.
std::optional<AttentionStep> AttentionWalk::step_at(std::int64_t number, std::int64_t turn,
                                                    std::int64_t first_key) const {
  const std::int64_t tile = cube_ + turn * cubes_;
  if (tile >= plan.tiles()) return std::nullopt;
  const std::int64_t head_tiles = plan.heads / plan.tile_heads;
  const Split queries{plan.queries, plan.tile_queries};
  AttentionStep step{
      .number = number,
      .turn = turn,
      .batch = tile / head_tiles / queries.pieces(),
      .head = tile % head_tiles * plan.tile_heads,
      .queries = queries.piece(queries.pieces() - 1 - tile / head_tiles % queries.pieces())};
  const std::int64_t seen = plan.causal ? std::min(plan.keys, step.queries.end) : plan.keys;
  const std::int64_t key_head = step.head / (plan.heads / plan.key_heads);
  step.keys = {first_key, std::min(first_key + plan.span_keys, seen)};
  step.first_row = (step.batch * plan.heads + step.head) * plan.queries + step.queries.begin;
  step.first_key = (step.batch * plan.key_heads + key_head) * plan.keys + first_key;
  step.rows = plan.tile_heads * step.queries.size();
  step.last = step.keys.end == seen;
  return step;
}

std::optional<AttentionStep> AttentionWalk::after(const AttentionStep& step) const {
  return step.last ? step_at(step.number + 1, step.turn + 1, 0)
                   : step_at(step.number + 1, step.turn, step.keys.end);
}

}  // namespace npusim::kernels
