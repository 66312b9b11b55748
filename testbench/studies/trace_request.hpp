// The traces that a request asks for.
#pragma once

#include <optional>

#include "testbench/studies/request.hpp"

namespace npusim {

// Nothing if it asks for none. Throws for an option that needs one.
std::optional<TraceOptions> trace_options(const Request& request);

void say_how_to_open_traces(const Request& request);

}  // namespace npusim
