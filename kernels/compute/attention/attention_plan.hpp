// What passes from attention's tiling to its device programs, and the steps that they both walk.
//
// A step is a tile of queries against a span of keys. The cube core makes its scores, its two
// vector cores turn them into weights, and the cube multiplies those with the values. The cube
// makes the next step's scores meanwhile, so the workspace has two slots.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "kernels/lib/cube/cube_rules.hpp"
#include "kernels/lib/split.hpp"

namespace npusim::kernels {

// In elements; 0 along an axis that it is broadcast over.
struct MaskStrides {
  std::int64_t batch = 0, head = 0, query = 0, key = 0;
};

struct AttentionPlan {
  std::int64_t batches = 0;
  std::int64_t heads = 0, key_heads = 0;
  std::int64_t queries = 0, keys = 0;  // of a head
  std::int64_t depth = 0, value_depth = 0;
  MaskStrides mask;
  CubeRules cube;
  MoveRules rules;
  std::int32_t tile_heads = 1;  // that share their keys, and have few enough queries for one tile
  std::int32_t tile_queries = 0;
  std::int32_t span_keys = 0;
  DType mask_dtype = DType::boolean;
  DType result_dtype = DType::float16;
  bool causal = false;
  std::uint8_t spare = 0;

  std::int64_t tiles() const {
    return batches * (heads / tile_heads) * ceil_div(queries, tile_queries);
  }
  std::int64_t value_pitch() const { return round_up(value_depth, isa::fractal_side); }
  std::int64_t area_bytes() const;
};

// The parts of a slot in the workspace. The gradient has other uses for two of them.
enum class Area : std::uint8_t {
  scores,
  weights,
  partial_output,
  output_so_far,
  weight_gradients = partial_output,
  score_gradients = output_so_far,
};
inline constexpr std::int64_t areas_per_block = 2 * 4;

inline constexpr std::uint8_t scores_ready_flag = 0;
inline constexpr std::uint8_t weights_ready_flag = 1;
inline constexpr std::uint8_t output_ready_flag = 2;

struct AttentionForm {
  bool gradient = false;
  bool masked = false;
};

// What a pass of a vector core has in the unified buffer, each in two slots.
enum class RowBuffer : std::uint8_t { first_in, second_in, mask, first_out, second_out };
struct RowBuffers {
  std::int64_t start = 0;
  std::int64_t elements = 0;            // of each
  std::array<std::int64_t, 5> sizes{};  // of their elements; 0 for one that is not used

  isa::LocalAddress at(RowBuffer buffer, int slot) const;
};
// Before the buffers of the softmax lie as many floats, for its intermediate values.
RowBuffers softmax_buffers(const AttentionPlan& plan, const AttentionForm& form);
RowBuffers output_buffers(const AttentionPlan& plan);

// A block and an element for each row of a tile, at the start of the unified buffer.
inline constexpr std::int64_t most_tile_queries = 128;
inline constexpr std::int64_t statistics_bytes = most_tile_queries * (isa::block_bytes + 4);

struct AttentionStep {
  std::int64_t number = 0;  // among the block's steps
  std::int64_t turn = 0;    // among its tiles
  std::int64_t batch = 0, head = 0;
  Range queries, keys;         // within a head
  std::int64_t first_row = 0;  // of q, and of k, with all heads end to end
  std::int64_t first_key = 0;
  std::int64_t rows = 0;
  bool last = false;  // of its tile

  std::int64_t pitch() const { return round_up(keys.size(), isa::fractal_side); }
};

// A cube core's share of a launch, as it and its vector cores see it.
class AttentionWalk {
 public:
  // Reads the arguments and the tiling data.
  AttentionWalk(isa::Core& core, const AttentionForm& form);

  // Calls first(step) one step ahead of second(step).
  void for_each_step(const auto& first, const auto& second) const {
    std::optional<AttentionStep> before;
    for (std::optional<AttentionStep> step = step_at(0, 0, 0); step; step = after(*step)) {
      first(*step);
      if (before) second(*before);
      before = step;
    }
    if (before) second(*before);
  }

  DeviceAddress area(Area which, std::int64_t round) const;
  void signal(isa::Core& core, isa::Pipe after, std::uint8_t flag) const;

  AttentionPlan plan;
  DeviceAddress dy{}, q{}, k{}, v{}, mask{}, result{};

 private:
  std::optional<AttentionStep> step_at(std::int64_t number, std::int64_t turn,
                                       std::int64_t first_key) const;
  std::optional<AttentionStep> after(const AttentionStep& step) const;

  DeviceAddress sync_{}, workspace_{};
  std::int64_t cube_ = 0, cubes_ = 0;
};

void attention_cube_program(isa::Core& core, const AttentionForm& form);
void attention_vector_program(isa::Core& core, const AttentionForm& form);

}  // namespace npusim::kernels
