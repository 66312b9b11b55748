// For Operator::from_profile, where the shapes and types of the operands say all, or nearly.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/operator.hpp"

namespace npusim::kernels {

// With its first `count` inputs: the vendor's operator may take attributes as further ones.
inline op::Named profiled_operands(const std::string& name, const ProfiledLaunch& launch,
                                   std::size_t count = SIZE_MAX) {
  op::Named named{.name = name, .result = {{parse_dtype(launch.output_dtype), launch.output}}};
  for (const auto& [dtype, shape] : launch.typed_inputs()) {
    if (named.inputs.size() == count) break;
    named.inputs.push_back(shape);
    named.dtypes.push_back(dtype);
  }
  return named;
}

}  // namespace npusim::kernels
