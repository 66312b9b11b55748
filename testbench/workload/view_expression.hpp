// Views written as in PyTorch, such as float16[8,384,12,64].permute(0,2,1,3)[:, :, ::2].
#pragma once

#include <string_view>

#include "host_rt/planners/planner.hpp"

namespace npusim {

// The storage is the dense tensor that the expression starts from. Errors name the column.
TensorLayout parse_view_expression(std::string_view text);

}  // namespace npusim
