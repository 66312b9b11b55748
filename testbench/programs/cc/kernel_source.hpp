// Turns preprocessed Ascend C into C++. Every line stays where it is, so errors name the user's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace npusim::cc {

// A kernel that hosts may launch as aclrtlaunch_NAME.
struct NamedKernel {
  std::string name;
  std::vector<std::string> parameter_types;  // as that function takes them
};

struct Translation {
  std::string code;
  std::vector<NamedKernel> kernels;
};

bool has_device_code(std::string_view preprocessed);

// Without `adds_launchers`, there are no named kernels. Throws, naming the line, for a launch that
// it cannot read.
Translation translate(std::string_view preprocessed, bool auto_sync, bool adds_launchers);

std::string launch_header(const NamedKernel& kernel);

}  // namespace npusim::cc
