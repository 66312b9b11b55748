// The operands of aclnn operators. Each operator has two phases: the first
// plans it and sizes its workspace, and the second queues it.
#pragma once

#include "acl/acl.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t aclnnStatus;
#define ACLNN_API
#define ACLNN_SUCCESS 0
#define ACLNN_ERR_PARAM_NULLPTR 161001
#define ACLNN_ERR_PARAM_INVALID 161002
#define ACLNN_ERR_RUNTIME_ERROR 361001
#define ACLNN_ERR_INNER_INFERSHAPE_ERROR 561001
#define ACLNN_ERR_INNER_TILING_ERROR 561002
#define ACLNN_ERR_INNER_FIND_KERNEL_ERROR 561003

typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef struct aclTensorList aclTensorList;
typedef struct aclScalar aclScalar;
typedef struct aclIntArray aclIntArray;
typedef struct aclFloatArray aclFloatArray;

// Without strides it is dense.
aclTensor* aclCreateTensor(const int64_t* extents, uint64_t rank, aclDataType type,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storage_extents, uint64_t storage_rank, void* data);
// The list owns its tensors.
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count);
aclScalar* aclCreateScalar(void* value, aclDataType type);
aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count);
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count);
aclnnStatus aclDestroyTensor(const aclTensor* tensor);
aclnnStatus aclDestroyTensorList(const aclTensorList* list);
aclnnStatus aclDestroyScalar(const aclScalar* scalar);
aclnnStatus aclDestroyIntArray(const aclIntArray* array);
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array);

// An executor otherwise ends with its one run.
aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor);
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor);

#define NPUSIM_ACLNN_OPERATOR(Name, ...)                                                      \
  aclnnStatus aclnn##Name##GetWorkspaceSize(__VA_ARGS__, uint64_t* workspace_bytes,           \
                                            aclOpExecutor** executor);                        \
  aclnnStatus aclnn##Name(void* workspace, uint64_t workspace_bytes, aclOpExecutor* executor, \
                          aclrtStream stream)

#ifdef __cplusplus
}
#endif
