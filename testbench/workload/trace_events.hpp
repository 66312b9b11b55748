// Reads the strided operands of a model from the events of a trace that torch.profiler exported.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include "testbench/workload/json_records.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

// Whether the text starts with an object that lists traceEvents, or with a bare list of events.
bool starts_with_trace(std::string_view text);

struct TraceFault {
  std::int64_t line = 0;
  std::string cause;  // empty if the text held whole traces and nothing else
};

// Traces may follow each other, as in joined files; `trace` counts them from 0.
TraceFault for_each_trace_event(
    std::string_view text, const std::function<void(int trace, const JsonRecord& event)>& visit);

// What cannot be read gives bad cases, after the others. Throws when a whole trace holds no
// strides, or no strided operand.
Workload read_torch_trace(std::string_view text, const std::string& name);

}  // namespace npusim
