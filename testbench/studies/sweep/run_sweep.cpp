#include "testbench/studies/sweep/run_sweep.hpp"

#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/repeated_messages.hpp"
#include "testbench/studies/sweep/names.hpp"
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
  if (options.aloud && saved > 0) {
    log_info(fmt::format("{} has {} rows already; {} to go", options.path, saved, pending.size()));
  }
  // A point that cannot work fails every case for one cause, and a bad case fails at every point.
  std::set<std::string> told;
  RepeatedMessages repeated;
  const auto tell_failure = [&](std::size_t row, const Result& result) {
    const auto [draw, point, item] = sweep.grid().place_of(row);
    const std::string& origin = sweep.workload().cases[item].origin;
    const std::string cause = result.error.substr(std::min(origin.size(), result.error.size()));
    if (result.status == Status::error && !result.host_failed && !told.insert(cause).second) return;
    if (!repeated.admit(result.error)) return;
    log_error(fmt::format("at {}{}: {}{}", point_name(sweep.grid(), point),
                          draw > 0 ? fmt::format(" in draw {}", draw) : "", result.error,
                          sweep.joint_advice(row)));
  };

  BatchOptions batch = options.batch;
  batch.isolate = true;
  batch.in_order = false;
  options.run(
      pending.size(), [&](std::size_t index) { return sweep.job(pending[index]); }, batch,
      [&](std::size_t index, const Result& result) {
        file.append(pending[index], result);
        if (options.aloud && !result.ok()) tell_failure(pending[index], result);
      });
  file.finish();
  std::ranges::for_each(repeated.counts("error"), log_error);
}

}  // namespace npusim
