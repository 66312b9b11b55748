// Attention's program for the vector cores: the softmax between the products, and the running
// output.
#include <algorithm>
#include <cmath>

#include "kernels/compute/attention/attention_plan.hpp"
#include "kernels/compute/attention/row_work.hpp"
#include "kernels/lib/cube/row_pass.hpp"

namespace npusim::kernels {
namespace {

using isa::Arithmetic;

// What the two passes over a step's rows share.
struct AttentionPass {
  isa::LocalAddress at(RowBuffer buffer, int slot) const { return buffers.at(buffer, slot); }
  void load_rows(DeviceAddress area, const Range& rows, isa::LocalAddress to) const {
    load_tile(io, area + rows.begin * pitch * 4, to, Box(rows.size() * pitch * 4));
  }
  void store_rows(isa::LocalAddress from, DeviceAddress area, const Range& rows,
                  DType dtype) const {
    const std::int64_t row_bytes = pitch * element_bytes(dtype);
    store_tile(io, from, area + rows.begin * row_bytes, Box(rows.size() * row_bytes));
  }
  MoveRules rules_for(DType dtype) const {
    MoveRules rules = io.rules;
    rules.element_bytes = static_cast<std::uint8_t>(element_bytes(dtype));
    return rules;
  }

  TileCore io;
  AttentionForm form;
  const AttentionWalk& walk;
  const AttentionStep& step;
  std::int64_t pitch;
  const RowBuffers& buffers;
  const AttentionPlan& plan = walk.plan;
};

// From scores to weights and, in the gradient, from the weights' gradients to the scores'.
struct SoftmaxPass : AttentionPass {
  void load(const Range& rows, int slot) const {
    io.core.scalar_work(io.rules.scalar.tile_cycles);
    load_rows(walk.area(Area::scores, step.number), rows, at(RowBuffer::first_in, slot));
    if (form.gradient) {
      load_rows(walk.area(Area::weight_gradients, step.number), rows,
                at(RowBuffer::second_in, slot));
    }
    if (!form.masked) return;
    const std::int64_t size = element_bytes(plan.mask_dtype);
    const MaskStrides& strides = plan.mask;
    const std::int64_t first = step.batch * strides.batch + step.head * strides.head +
                               first_query(rows) * strides.query + step.keys.begin * strides.key;
    Box box(mask_row_bytes());
    box.add({mask_rows(rows), strides.query * size, round_up(box.bytes, isa::block_bytes)});
    load_tile({io.core, rules_for(plan.mask_dtype)}, walk.mask + first * size,
              at(RowBuffer::mask, slot), box);
  }

  void work(const Range& rows, int slot) const {
    const RowWork work(io, rows.size(), pitch);
    const isa::LocalAddress scores = at(RowBuffer::first_in, slot);
    const double scale = 1 / std::sqrt(static_cast<double>(plan.depth));
    work.scale(scores, scale);
    if (form.masked) widen_mask(work, rows, slot);
    if (form.masked || (plan.causal && step.keys.end > step.queries.begin + 1)) {
      work.combine(Arithmetic::add, scores, RowWork::intermediates);
    }
    // The gradient has the statistics from the forward pass.
    if (!form.gradient) work.reduce(Arithmetic::maximum, scores);
    work.apply_statistics(Arithmetic::subtract, scores);
    work.exponentiate(scores);
    if (!form.gradient) work.reduce(Arithmetic::add, scores);
    work.convert(at(RowBuffer::first_out, slot), plan.cube.dtype, scores);
    if (!form.gradient) return;
    const isa::LocalAddress gradients = at(RowBuffer::second_in, slot);
    work.apply_statistics(Arithmetic::subtract, gradients);
    work.combine(Arithmetic::multiply, gradients, scores);
    work.scale(gradients, scale);
    work.convert(at(RowBuffer::second_out, slot), plan.cube.dtype, gradients);
  }

  void store(const Range& rows, int slot) const {
    store_rows(at(RowBuffer::first_out, slot), walk.area(Area::weights, step.number), rows,
               plan.cube.dtype);
    if (!form.gradient) return;
    store_rows(at(RowBuffer::second_out, slot), walk.area(Area::score_gradients, step.number), rows,
               plan.cube.dtype);
  }

  void widen_mask(const RowWork& work, const Range& rows, int slot) const {
    const std::int64_t size = element_bytes(plan.mask_dtype);
    const std::int64_t loaded =
        mask_rows(rows) * round_up(mask_row_bytes(), isa::block_bytes) / size;
    work.issue(isa::Cast{RowWork::intermediates, at(RowBuffer::mask, slot),
                         std::min(static_cast<std::uint32_t>(loaded), work.elements()),
                         size == 1 ? DType::float16 : DType::float32,
                         size == 1 ? DType::uint8 : plan.mask_dtype});
  }

  std::int64_t first_query(const Range& rows) const {
    return step.queries.begin + rows.begin % step.queries.size();
  }
  std::int64_t mask_rows(const Range& rows) const {
    return plan.mask.query == 0 ? 1 : std::min(rows.size(), step.queries.end - first_query(rows));
  }
  std::int64_t mask_row_bytes() const {
    return (plan.mask.key == 0 ? 1 : step.keys.size()) * element_bytes(plan.mask_dtype);
  }
};

// Adds a step's product to the rescaled output so far. The last divides by the weights' sums.
struct OutputPass : AttentionPass {
  DeviceAddress so_far() const { return walk.area(Area::output_so_far, step.turn); }

  void load(const Range& rows, int slot) const {
    io.core.scalar_work(io.rules.scalar.tile_cycles);
    load_rows(walk.area(Area::partial_output, step.number), rows, at(RowBuffer::first_in, slot));
    if (step.keys.begin > 0) load_rows(so_far(), rows, at(RowBuffer::second_in, slot));
  }

  void work(const Range& rows, int slot) const {
    const RowWork work(io, rows.size(), pitch);
    const isa::LocalAddress output = at(RowBuffer::first_in, slot);
    if (step.keys.begin > 0) {
      work.apply_statistics(Arithmetic::multiply, at(RowBuffer::second_in, slot));
      work.combine(Arithmetic::add, output, at(RowBuffer::second_in, slot));
    }
    if (step.last) work.apply_statistics(Arithmetic::divide, output);
    work.convert(at(RowBuffer::first_out, slot), step.last ? plan.result_dtype : DType::float32,
                 output);
  }

  void store(const Range& rows, int slot) const {
    if (!step.last)
      return store_rows(at(RowBuffer::first_out, slot), so_far(), rows, DType::float32);
    const std::int64_t size = element_bytes(plan.result_dtype);
    Box box(plan.value_depth * size);
    box.add({rows.size(), pitch * size, plan.value_depth * size});
    store_tile({io.core, rules_for(plan.result_dtype)}, at(RowBuffer::first_out, slot),
               walk.result + (step.first_row + rows.begin) * plan.value_depth * size, box);
  }
};

}  // namespace

void attention_vector_program(isa::Core& core, const AttentionForm& form) {
  const AttentionWalk walk(core, form);
  const AttentionPlan& plan = walk.plan;
  const TileCore io{core, plan.rules};
  core.scalar_work(plan.rules.scalar.setup_cycles);
  const RowBuffers for_softmax = softmax_buffers(plan, form);
  const RowBuffers for_output = output_buffers(plan);
  // The positions that make a causal mask. They also give every statistic a value.
  io.issue(isa::Iota{0, static_cast<std::uint32_t>(for_softmax.start / 4)});
  core.barrier(isa::Pipe::vector);
  const auto run = [&](std::uint8_t awaited, const auto& pass) {
    core.issue(isa::CrossCoreWait{awaited});
    run_row_pass(core, pass.step.rows, pass.buffers.elements / pass.pitch, pass);
  };
  walk.for_each_step(
      [&](const AttentionStep& step) {
        run(scores_ready_flag, SoftmaxPass{{io, form, walk, step, step.pitch(), for_softmax}});
        walk.signal(core, isa::Pipe::mte3, weights_ready_flag);
      },
      [&](const AttentionStep& step) {
        if (!form.gradient)
          run(output_ready_flag,
              OutputPass{{io, form, walk, step, plan.value_pitch(), for_output}});
      });
}

}  // namespace npusim::kernels
