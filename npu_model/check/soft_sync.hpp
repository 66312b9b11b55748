// What a poll of device memory is sure to come after: the write that alone can have ended it.
#pragma once

#include <memory>

#include "npu_model/check/memory_history.hpp"

namespace npusim::check {

// For a write that has not yet reached memory or the history; null if it can end no poll.
std::shared_ptr<const Signal> signal_of(const isa::Access& write, const Timestamp& stamp,
                                        const Allocation& allocation, MemoryHistory& history);

// What a poll has learnt when it ends. It is still a read, which races with any other write.
VectorClock learnt_by(const isa::PollSlots& poll, const Timestamp& stamp, MemoryHistory& history);

}  // namespace npusim::check
