// Turns the launches of a run into the kernels and the times of its result.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "host_rt/runtime.hpp"
#include "testbench/run/result.hpp"

namespace npusim {

// All but its step and its role.
KernelResult describe_launch(Launch launch, const Chip& chip, LaunchMode mode);

class LaunchLog {
 public:
  // The result has its plan and conditions.
  LaunchLog(Runtime& runtime, Result& result) : runtime_(runtime), result_(result) {}

  // The tasks that the stream gets from now on carry out the `count` steps from `first` on.
  void expect(const Stream& stream, std::size_t first, std::size_t count);
  // Takes the launches that have ended. Their records are large, so call it often.
  void collect();
  // Once the run has ended.
  void finish();

 private:
  struct Steps {
    std::size_t next = 0;
    std::size_t end = 0;
  };

  void add(Launch launch);

  Runtime& runtime_;
  Result& result_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, Steps> steps_;  // by stream and first task
  std::map<bool, std::size_t> longest_;  // kernel, among the copies and among the rest
};

}  // namespace npusim
