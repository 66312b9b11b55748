// The built-in aclnn operators. Each is a copy of a view, by the run's planner.
#pragma once

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

NPUSIM_ACLNN_OPERATOR(InplaceCopy, aclTensor* dst, const aclTensor* src);
NPUSIM_ACLNN_OPERATOR(Permute, const aclTensor* x, const aclIntArray* axes, aclTensor* out);
NPUSIM_ACLNN_OPERATOR(Cast, const aclTensor* x, aclDataType type, aclTensor* out);
NPUSIM_ACLNN_OPERATOR(Expand, const aclTensor* x, const aclIntArray* size, aclTensor* out);
NPUSIM_ACLNN_OPERATOR(Slice, const aclTensor* x, int64_t axis, int64_t start, int64_t end,
                      int64_t step, aclTensor* out);
NPUSIM_ACLNN_OPERATOR(SliceV2, const aclTensor* x, const aclIntArray* starts,
                      const aclIntArray* ends, const aclIntArray* axes, const aclIntArray* steps,
                      aclTensor* out);
NPUSIM_ACLNN_OPERATOR(Cat, const aclTensorList* list, int64_t axis, aclTensor* out);

#ifdef __cplusplus
}
#endif
