// Rebuilds an operator from what the vendor's profiler records of it: shapes, types and formats.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host_rt/planners/planner.hpp"
#include "kernels/profiled_launch.hpp"

namespace npusim {

// The cells of one row. Each lists its tensors with ';' between them.
struct ProfiledKernel {
  std::string_view type;
  std::string_view input_shapes, input_types, input_formats;
  std::string_view output_shapes, output_types, output_formats;
};

// What launches with those cells do.
struct ProfiledWork {
  std::string type;
  ProfiledLaunch operands;  // none where the cells hold no shapes
  bool lacks_shapes = false;
  std::optional<Step> step;
  std::string problem;   // why there is no step
  bool spoiled = false;  // the cells are not as a profiler writes them
};

ProfiledWork rebuild_work(const ProfiledKernel& kernel);

}  // namespace npusim
