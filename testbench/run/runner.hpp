// Plans, simulates and checks one case at a time, in this process.
#pragma once

#include <cstdint>
#include <list>

#include "host_rt/runtime.hpp"
#include "testbench/run/planning.hpp"

namespace npusim {

// Plans without simulating. What goes wrong with the case is in the result, not thrown.
Result plan_case(const Case& item, const RunOptions& options);

// What few callers need.
struct RunExtras {
  std::int64_t index = 0;      // names the files of a dump
  const Plan* plan = nullptr;  // runs in place of the planner's choice, in a lone case
  TraceSink* sink = nullptr;   // receives the events of this case, whose clock starts at 0
};

// Keeps the platforms that it builds, so reuse it. No result depends on the cases before it.
// One thread may use it at a time; a planner that simulates needs a runner of its own.
class Runner {
 public:
  // What goes wrong with the case is in the result, not thrown.
  Result run(const Case& item, const RunOptions& options, const RunExtras& extras = {});

 private:
  bool find_platform(const Chip& chip, const DeviceOptions& options);
  std::optional<std::string> try_run(const Case& item, const PlannedCase& planned,
                                     const RunOptions& options, const RunExtras& extras,
                                     const Chip& chip, Result& result);

  std::list<Runtime> platforms_;  // the last used first
};

}  // namespace npusim
