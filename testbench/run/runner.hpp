// Plans, simulates and checks one case at a time, in this process.
#pragma once

#include <cstdint>
#include <memory>

#include "testbench/run/result.hpp"
#include "testbench/run/run_options.hpp"
#include "testbench/workload/case.hpp"

namespace npusim {

class TraceSink;

// Plans without simulating. What goes wrong with the case is in the result, not thrown.
Result plan_case(const Case& item, const RunOptions& options);

// What few callers need.
struct RunExtras {
  std::int64_t index = 0;      // names the files of a dump
  const Plan* plan = nullptr;  // runs in place of the planner's choice
  TraceSink* sink = nullptr;   // receives the events of this case, whose clock starts at 0
};

// Keeps the platforms that it builds, so reuse it. No result depends on the cases before it.
// One thread may use it at a time; a planner that simulates needs a runner of its own.
class Runner {
 public:
  Runner();
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  // What goes wrong with the case is in the result, not thrown.
  Result run(const Case& item, const RunOptions& options, const RunExtras& extras = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace npusim
