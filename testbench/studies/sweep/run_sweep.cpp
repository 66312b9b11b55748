#include "testbench/studies/sweep/run_sweep.hpp"

#include "base/error.hpp"
#include "testbench/studies/sweep/sweep_file.hpp"

namespace npusim {

void run_sweep(const Sweep& sweep, const SweepOptions& options) {
  if (options.shard.count == 0 || options.shard.index > options.shard.count) {
    fail("there is no shard {} of {}", options.shard.index, options.shard.count);
  }
  SweepFile file(sweep, options.path);
  std::vector<std::size_t> pending;
  std::size_t saved = 0;
  for (std::size_t row = 0; row < sweep.grid().row_count(); ++row) {
    if (!options.shard.holds(row)) continue;
    if (file.has_result(row)) {
      ++saved;
    } else {
      pending.push_back(row);
    }
  }
  if (options.on_start) options.on_start(saved, pending.size());

  BatchOptions batch = options.batch;
  batch.isolate = true;
  batch.in_order = false;
  options.run(
      pending.size(), [&](std::size_t index) { return sweep.job(pending[index]); }, batch,
      [&](std::size_t index, const Result& result) {
        file.append(pending[index], result);
        if (options.on_row) options.on_row(pending[index], result);
      });
  file.finish();
}

}  // namespace npusim
