// The commands behind the Python functions. Each returns its rows as JSON Lines, and may run on
// any thread, without Python's lock.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "testbench/cli/command.hpp"
#include "testbench/studies/sweep/run_sweep.hpp"

namespace npusim::python {

struct Call {
  Workload workload;
  Arguments arguments;
  std::function<void()> poll;  // throws to stop the work
};

std::string plan(Call call);
std::string run(Call call);
std::string compare(Call call);

// Also leaves the rows in the file that --out names.
std::string sweep(Call call, std::vector<SweepAxis> axes, Shard shard,
                  const BatchFunction& run_jobs);

}  // namespace npusim::python
