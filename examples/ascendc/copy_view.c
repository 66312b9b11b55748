// Makes a permuted view dense through aclnn, and so through the planner of the run:
//   npusim-cc copy_view.c -o copy_view && npusim exec --planner fused -- ./copy_view
#include <stdio.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_copy.h"

enum { tokens = 384, heads = 12, width = 64, count = tokens * heads * width / 2 };

#define MUST(call) \
  if ((call) != ACL_SUCCESS) return printf("%s\n", aclGetRecentErrMsg()), 1

static int32_t stored[2 * count], copied[count];

int main(void) {
  for (int32_t i = 0; i < 2 * count; ++i) stored[i] = i;
  MUST(aclInit(NULL));
  MUST(aclrtSetDevice(0));
  void *src = NULL, *dst = NULL;
  MUST(aclrtMalloc(&src, sizeof stored, ACL_MEM_MALLOC_HUGE_FIRST));
  MUST(aclrtMalloc(&dst, sizeof copied, ACL_MEM_MALLOC_HUGE_FIRST));
  MUST(aclrtMemcpy(src, sizeof stored, stored, sizeof stored, ACL_MEMCPY_HOST_TO_DEVICE));

  // stored[tokens, heads, width].permute(1, 0, 2)[:, :, width / 2:]
  const int64_t storage[] = {tokens, heads, width};
  const int64_t shape[] = {heads, tokens, width / 2}, strides[] = {width, heads * width, 1};
  aclTensor* view =
      aclCreateTensor(shape, 3, ACL_INT32, strides, width / 2, ACL_FORMAT_ND, storage, 3, src);
  aclTensor* dense = aclCreateTensor(shape, 3, ACL_INT32, NULL, 0, ACL_FORMAT_ND, shape, 3, dst);

  uint64_t workspace_bytes = 0;
  aclOpExecutor* executor = NULL;
  void* workspace = NULL;
  MUST(aclnnInplaceCopyGetWorkspaceSize(dense, view, &workspace_bytes, &executor));
  if (workspace_bytes > 0) {
    MUST(aclrtMalloc(&workspace, workspace_bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  }
  MUST(aclnnInplaceCopy(workspace, workspace_bytes, executor, NULL));
  MUST(aclrtSynchronizeDevice());
  MUST(aclrtMemcpy(copied, sizeof copied, dst, sizeof copied, ACL_MEMCPY_DEVICE_TO_HOST));
  aclDestroyTensor(view);
  aclDestroyTensor(dense);
  MUST(aclrtResetDevice(0));
  MUST(aclFinalize());

  int wrong = 0;
  for (int i = 0; i < count; ++i) {
    const int head = i / (tokens * width / 2), token = i / (width / 2) % tokens;
    wrong += copied[i] != (token * heads + head) * width + width / 2 + i % (width / 2);
  }
  printf("%d elements are wrong\n", wrong);
  return wrong != 0;
}
