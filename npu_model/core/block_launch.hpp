// One block, as a core receives it.
#pragma once

#include <string>

#include "npu_model/observer.hpp"

namespace npusim {

struct BlockLaunch {
  TaskRecord* task = nullptr;
  const isa::Program* program = nullptr;
  isa::BlockInfo block;
  std::int64_t vector_ratio = 0;  // 0 unless the task is mixed
  Cycles dispatched = 0;
};

// "Load(4 x 64 B from ... to ...) at kernel.cpp:42".
std::string describe(const Operation& operation);
std::string describe(std::source_location where);
// "vector core 3, block 7".
std::string describe(const CoreId& core, const isa::BlockInfo& block);

}  // namespace npusim
