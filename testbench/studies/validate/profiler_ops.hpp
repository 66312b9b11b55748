// Rebuilds an operator from what the vendor's profiler records of it: shapes, types and formats.
#pragma once

#include <string>
#include <string_view>

#include "host_rt/planners/planner.hpp"

namespace npusim {

// The cells of one row. Each lists its tensors with ';' between them.
struct ProfiledKernel {
  std::string_view type;
  std::string_view input_shapes, input_types, input_formats;
  std::string_view output_shapes, output_types, output_formats;
};

struct RebuiltStep {
  Step step;
  std::string guess;  // what the row left open and how it was settled; empty if nothing
};

// Throws, with the reason, when the row does not tell enough or the simulator lacks the kernel.
RebuiltStep rebuild_step(const ProfiledKernel& kernel);

}  // namespace npusim
