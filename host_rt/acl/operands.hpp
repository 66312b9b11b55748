// What aclnn's handles hold.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "host_rt/acl/session.hpp"
#include "host_rt/executor.hpp"

struct aclTensor {
  aclDataType type;
  aclFormat format;
  npusim::View view;
  std::optional<npusim::Dims> storage_shape;
  void* data;
};
struct aclTensorList {
  std::vector<const aclTensor*> tensors;
};
struct aclIntArray {
  npusim::Dims values;
};
struct aclFloatArray {
  std::vector<float> values;
};

struct aclOpExecutor {
  std::int64_t workspace_bytes = 0;
  std::function<void(const npusim::Stream&, const npusim::Storage& workspace)> launch;
  bool is_repeatable = false;
};

namespace npusim::acl {

template <class T>
T& operand(T* pointer, std::string_view name) {
  return required(pointer, name, ACLNN_ERR_PARAM_NULLPTR);
}

DType dtype_from(aclDataType type);
// Throws, naming it, unless the view lies in device memory.
Tensor tensor_of(Session& session, const aclTensor* given, std::string_view name);

// The first phase of an operator.
aclnnStatus prepare_executor(std::string_view op, std::uint64_t* workspace_bytes,
                             aclOpExecutor** executor,
                             const std::function<aclOpExecutor(Session&)>& prepare);

}  // namespace npusim::acl
