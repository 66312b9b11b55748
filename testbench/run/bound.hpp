// Names the resource that limited a task.
#pragma once

#include <string>
#include <vector>

#include "npu_model/task_record.hpp"

namespace npusim {

struct ResourceUse {
  // "HBM", "L2", a pipe's name, "launch" (time outside the blocks) or "DMA" (a copy).
  std::string resource;
  double share = 0;  // of the task's duration, from 0 to 1
};

// The limiting resource first, then the others by falling share.
std::vector<ResourceUse> resource_use(const TaskRecord& record);

}  // namespace npusim
