// Queues one step: the uploads and cleaning that it needs, then its kernel with its arguments.
#pragma once

#include "host_rt/internal/call_cache.hpp"

#include "host_rt/stream.hpp"

namespace npusim::host {

// Every buffer of the call must have its final place. The overflow flag may be no buffer.
void launch_call(const Stream& stream, KernelCall call, const Storage& overflow_flag);

}  // namespace npusim::host
