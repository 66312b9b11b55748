// Keeps a command's outputs from replacing its inputs or each other.
#pragma once

#include "testbench/cli/command.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

// Whether an option asks for a file or a folder, other than standard output.
bool writes_files(const Arguments& arguments);

// Throws, naming both, if an output is an input or another output, under whatever name. Side files,
// dumps and redirected standard streams count. Call it again with the workload, for its own files.
void refuse_shared_paths(const Arguments& arguments, const Workload& workload = {});

}  // namespace npusim
