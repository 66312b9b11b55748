// Attention's program for the cube cores: two products a step, or five for the gradient.
#include <algorithm>
#include <utility>

#include "kernels/compute/attention/attention_plan.hpp"
#include "kernels/lib/cube/cube_pipeline.hpp"

namespace npusim::kernels {
namespace {

Factor transposed(Factor factor) {
  std::swap(factor.side, factor.depth);
  factor.by_depth = !factor.by_depth;
  return factor;
}

class AttentionProducts {
 public:
  AttentionProducts(isa::Core& core, const AttentionForm& form)
      : core_(core), form_(form), walk_(core, form), pipeline_(core, plan_.cube) {}

  void run() {
    walk_.for_each_step([&](const AttentionStep& step) { score(step); },
                        [&](const AttentionStep& step) {
                          core_.issue(isa::CrossCoreWait{weights_ready_flag});
                          form_.gradient ? add_gradients(step) : weigh_values(step);
                        });
    pipeline_.close();
  }

 private:
  void score(const AttentionStep& step) {
    multiply(queries(step), keys(step), {walk_.area(Area::scores, step.number), step.pitch()},
             step.pitch());
    if (form_.gradient) {
      multiply(output_gradients(step), values(step),
               {walk_.area(Area::weight_gradients, step.number), step.pitch()}, step.pitch());
    }
    walk_.signal(core_, isa::Pipe::fix, scores_ready_flag);
  }

  void weigh_values(const AttentionStep& step) {
    multiply(in_workspace(Area::weights, step), transposed(values(step)),
             {walk_.area(Area::partial_output, step.number), plan_.value_pitch()},
             plan_.value_pitch());
    walk_.signal(core_, isa::Pipe::fix, output_ready_flag);
  }

  void add_gradients(const AttentionStep& step) {
    const auto add = [&](const Factor& left, const Factor& right, std::int64_t first) {
      multiply(left, right,
               {walk_.result + first * element_bytes(plan_.result_dtype), right.side,
                plan_.result_dtype},
               right.side);
    };
    const std::int64_t dk = plan_.batches * plan_.heads * plan_.queries * plan_.depth;
    const std::int64_t dv = dk + plan_.batches * plan_.key_heads * plan_.keys * plan_.depth;
    const Factor score_gradients = in_workspace(Area::score_gradients, step);
    core_.issue(isa::SetAtomicAdd{plan_.result_dtype});
    add(score_gradients, transposed(keys(step)), step.first_row * plan_.depth);
    add(transposed(score_gradients), transposed(queries(step)), dk + step.first_key * plan_.depth);
    add(transposed(in_workspace(Area::weights, step)), transposed(output_gradients(step)),
        dv + step.first_key * plan_.value_depth);
    core_.issue(isa::SetAtomicAdd{});
  }

  // Stores `columns` of each row, which may take in the rest of its last fractal.
  void multiply(const Factor& left, const Factor& right, const Destination& to,
                std::int64_t columns) {
    const Split down{left.side, plan_.cube.rows};
    const Split across{columns, plan_.cube.columns};
    for (std::int64_t tile = 0; tile < down.pieces() * across.pieces(); ++tile) {
      const Range rows = down.piece(tile / across.pieces());
      const Range stored = across.piece(tile % across.pieces());
      const Range summed{stored.begin, std::min(stored.end, right.side)};
      const Range depth{0, left.depth};
      pipeline_.add_product(left.part(rows, depth, size_), right.part(summed, depth, size_),
                            {rows.size(), left.depth, summed.size()});
      const std::int64_t skipped = rows.begin * to.pitch_elements + stored.begin;
      pipeline_.store({to.first + skipped * element_bytes(to.dtype), to.pitch_elements, to.dtype},
                      rows.size(), stored.size());
    }
  }

  Factor rows_of(DeviceAddress tensor, std::int64_t first, std::int64_t rows,
                 std::int64_t width) const {
    return {tensor + first * width * size_, rows, width, width};
  }
  Factor queries(const AttentionStep& step) const {
    return rows_of(walk_.q, step.first_row, step.rows, plan_.depth);
  }
  Factor output_gradients(const AttentionStep& step) const {
    return rows_of(walk_.dy, step.first_row, step.rows, plan_.value_depth);
  }
  Factor keys(const AttentionStep& step) const {
    return rows_of(walk_.k, step.first_key, step.keys.size(), plan_.depth);
  }
  Factor values(const AttentionStep& step) const {
    return rows_of(walk_.v, step.first_key, step.keys.size(), plan_.value_depth);
  }
  Factor in_workspace(Area area, const AttentionStep& step) const {
    return {.first = walk_.area(area, step.number),
            .side = step.rows,
            .depth = step.keys.size(),
            .pitch_elements = step.pitch(),
            .changes = true};
  }

  isa::Core& core_;
  AttentionForm form_;
  AttentionWalk walk_;
  const AttentionPlan& plan_ = walk_.plan;
  std::int64_t size_ = element_bytes(plan_.cube.dtype);
  CubePipeline pipeline_;
};

}  // namespace

void attention_cube_program(isa::Core& core, const AttentionForm& form) {
  AttentionProducts(core, form).run();
}

}  // namespace npusim::kernels
