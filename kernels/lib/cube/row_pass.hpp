// The vector cores' side of a mixed kernel: a pass over their halves of a tile's rows.
#pragma once

#include <cstdint>

#include "kernels/lib/cube/cube_rules.hpp"
#include "kernels/lib/pipeline.hpp"
#include "kernels/lib/split.hpp"

namespace npusim::kernels {

// Runs this core's share of `tile_rows` in two slots, and waits until all of it is stored. `pass`
// has load, work and store, which take a Range of rows and a slot.
template <class Pass>
void run_row_pass(isa::Core& core, std::int64_t tile_rows, std::int64_t step_rows,
                  const Pass& pass) {
  class ByRows final : public Stages {
   public:
    ByRows(const Pass& pass, const Range& rows, std::int64_t step_rows)
        : pass_(pass), rows_(rows), step_rows_(step_rows) {}
    void load(std::int64_t step, int slot) override { pass_.load(rows_of(step), slot); }
    void work(std::int64_t step, int slot) override { pass_.work(rows_of(step), slot); }
    void store(std::int64_t step, int slot) override { pass_.store(rows_of(step), slot); }

   private:
    Range rows_of(std::int64_t step) const { return piece_of(rows_, step_rows_, 1, step); }

    const Pass& pass_;
    Range rows_;
    std::int64_t step_rows_;
  };
  const Range rows = share_of(tile_rows, core.block().index % vectors_per_cube, vectors_per_cube);
  ByRows stages(pass, rows, step_rows);
  run_pipeline(core, stages, ceil_div(rows.size(), step_rows), 2, isa::Pipe::vector);
  core.barrier_all();
}

}  // namespace npusim::kernels
