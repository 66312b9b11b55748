// Names the resource that limited a task.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "npu_model/task_record.hpp"

namespace npusim {

// `launch` is the time outside the blocks. `code` and `tiling` are the cores' turns at their code,
// and at their arguments. No core takes part in a copy by `dma` or `ai_cpu`.
enum class Bound : std::uint8_t {
  launch,
  code,
  tiling,
  dma,
  ai_cpu,
  hbm,
  l2,
  scalar,
  mte2,
  vector,
  mte3,
  mte1,
  cube,
  fix,
  in_flight  // the requests that a pipe may have under way
};

constexpr std::string_view name_of(Bound value) {
  switch (value) {
    case Bound::launch: return "launch";
    case Bound::code: return "code";
    case Bound::tiling: return "tiling";
    case Bound::dma: return "DMA";
    case Bound::ai_cpu: return "AI CPU";
    case Bound::hbm: return "HBM";
    case Bound::l2: return "L2";
    case Bound::scalar: return "SCALAR";
    case Bound::mte2: return "MTE2";
    case Bound::vector: return "VECTOR";
    case Bound::mte3: return "MTE3";
    case Bound::mte1: return "MTE1";
    case Bound::cube: return "CUBE";
    case Bound::fix: return "FIXP";
    case Bound::in_flight: return "requests in flight";
  }
  return "";
}

struct ResourceUse {
  Bound resource = Bound::launch;
  double share = 0;  // of the task's duration, from 0 to 1
};

// The limiting resource first, then the others by falling share.
std::vector<ResourceUse> resource_use(const TaskRecord& record);

}  // namespace npusim
