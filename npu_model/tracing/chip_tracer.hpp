// The observer that turns what the chip does into a sink's slices, arrows, graphs and signals.
#pragma once

#include <memory>

#include "npu_model/environment.hpp"
#include "traces/trace_sink.hpp"

namespace npusim {

// It reports everything by the end of each task, so it may be dropped at any time after that.
std::unique_ptr<ChipObserver> make_chip_tracer(TraceSink& sink, const Environment& environment);

}  // namespace npusim
