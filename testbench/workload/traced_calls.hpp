// From the nested calls that a profiler saw on another device to the copies that an NPU would make.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host_rt/planners/planner.hpp"

namespace npusim {

struct TracedArgument {
  std::vector<TensorLayout> tensors;  // one, or a list
  std::optional<Dims> numbers;        // its value, if that is whole numbers and was recorded
  bool unrecorded = false;            // a list of tensors that was too long for the profiler
};

struct TracedCall {
  std::string thread;
  double start_us = 0;
  double end_us = 0;
  std::int64_t line = 0;
  std::string name;  // with its namespace, unless that is aten
  std::vector<TracedArgument> arguments;
};

struct TracedCopy {
  const TracedCall* call = nullptr;
  CopyRequest request;
};

struct TracedCopies {
  std::vector<TracedCopy> copies;
  std::set<std::string> unknown;       // operators that may copy more than is listed
  bool took_results_as_dense = false;  // an operand had the layout of an earlier call's result
};

// Sorts the calls, to which the copies then point.
TracedCopies find_traced_copies(std::vector<TracedCall>& calls);

}  // namespace npusim
