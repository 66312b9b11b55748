// Finds the events in a trace of Chrome's format, as torch.profiler exports it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "testbench/workload/json_records.hpp"
#include "testbench/workload/text_window.hpp"

namespace npusim {

struct TraceFault {
  std::int64_t line = 0;
  std::string cause;  // empty if the text held whole traces and nothing else
};

// Traces may follow each other, as in joined files; `trace` counts them from 0.
TraceFault for_each_trace_event(
    TextWindow& text, const std::function<void(int trace, const JsonRecord& event)>& visit);

}  // namespace npusim
