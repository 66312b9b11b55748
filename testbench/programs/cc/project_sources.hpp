// Writes what the vendor's build generates for an operator project, from what its host code has
// registered in this process.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host_rt/acl/project/project.hpp"

namespace npusim::cc {

// "ThreeNN" has the kernel three_nn.
std::string snake_case(const std::string& name);

std::string aclnn_header(const acl::Project& project);
// It also has a `main` that any other replaces.
std::string aclnn_source(const acl::Project& project);

// One for each combination of types. Each includes the kernel's file.
std::vector<std::string> kernel_sources(const acl::Project& project,
                                        const std::filesystem::path& kernel_file, bool auto_sync);

}  // namespace npusim::cc
