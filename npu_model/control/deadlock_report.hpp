// Words for a chip on which nothing can happen any more.
#pragma once

#include <span>

#include "base/error.hpp"
#include "npu_model/core/ai_core.hpp"

namespace npusim {

// Who waits for what in the task of this core, which is stuck.
Error deadlock_report(const AiCore& stuck, std::span<AiCore* const> cores);

}  // namespace npusim
