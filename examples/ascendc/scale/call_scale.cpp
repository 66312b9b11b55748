// Calls the project's operator as aclnn does:
//   npusim-cc --operator scale scale/call_scale.cpp -o call_scale && npusim exec -- ./call_scale
#include <cstdio>
#include <numeric>
#include <vector>

#include "acl/acl.h"
#include "aclnn_scale.h"

int main() {
  constexpr int64_t count = 100003;
  constexpr size_t bytes = count * sizeof(float);
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);

  aclInit(nullptr);
  aclrtSetDevice(0);
  void *x = nullptr, *y = nullptr;
  aclrtMalloc(&x, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&y, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  aclTensor* in = aclCreateTensor(&count, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &count, 1, x);
  aclTensor* out = aclCreateTensor(&count, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &count, 1, y);

  uint64_t workspace_bytes = 0;  // Scale needs none
  aclOpExecutor* executor = nullptr;
  if (aclnnScaleGetWorkspaceSize(in, 2.5, out, &workspace_bytes, &executor) != ACL_SUCCESS ||
      aclnnScale(nullptr, 0, executor, nullptr) != ACL_SUCCESS ||
      aclrtSynchronizeDevice() != ACL_SUCCESS) {
    return 1;
  }
  aclrtMemcpy(values.data(), bytes, y, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
  aclDestroyTensor(in);
  aclDestroyTensor(out);
  aclrtResetDevice(0);
  aclFinalize();

  int wrong = 0;
  for (int64_t i = 0; i < count; ++i) wrong += values[i] != static_cast<float>(i) * 2.5F;
  std::printf("%d elements are wrong\n", wrong);
  return wrong == 0 ? 0 : 1;
}
