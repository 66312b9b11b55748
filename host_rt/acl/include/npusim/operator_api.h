// What the aclnn functions that npusim-cc generates for an operator project call.
#pragma once

#include "aclnn/acl_meta.h"

namespace npusim::acl {

// `arguments` point to the inputs, attributes and outputs, as GetWorkspaceSize takes them.
aclnnStatus prepare_project_operator(const char* op, const void* const* arguments,
                                     uint64_t* workspace_bytes, aclOpExecutor** executor);
aclnnStatus run_executor(const char* call, void* workspace, uint64_t workspace_bytes,
                         aclOpExecutor* executor, aclrtStream stream);

// The npusim program, with the projects' operators.
int run_with_operators(int argc, char** argv);

}  // namespace npusim::acl
