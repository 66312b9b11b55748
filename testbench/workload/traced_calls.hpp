// From the nested calls that a profiler saw on another device to the copies that an NPU would make.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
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

  bool is_strided() const;
};

struct TracedCall {
  std::string thread;
  double start_us = 0;
  double end_us = 0;
  std::int64_t line = 0;
  std::int64_t place = 0;  // among the calls of the file
  std::string name;        // with its namespace, unless that is aten
  std::vector<TracedArgument> arguments;
};

struct TracedCopies {
  std::function<void(const TracedCall&, const CopyRequest&)> add;
  std::set<std::string> unknown;       // operators that may copy more than is listed
  bool took_results_as_dense = false;  // an operand had the layout of an earlier call's result
};

// Takes the calls of one thread in the order of their starts, the outer ones first.
class CallWalk {
 public:
  explicit CallWalk(TracedCopies& found);
  ~CallWalk();
  CallWalk(const CallWalk&) = delete;
  CallWalk& operator=(const CallWalk&) = delete;

  void add(TracedCall call);
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace npusim
