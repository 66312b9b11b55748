// Makes and destroys aclnn's operands and executors, and the older descriptions of tensors.
#include "host_rt/acl/operands.hpp"

#include <algorithm>

#include "base/convert.hpp"
#include "host_rt/acl/include/npusim/operator_api.h"

struct aclScalar {
  aclDataType type;
  std::vector<std::byte> bytes;
};
struct aclTensorDesc {
  aclDataType type;
  aclFormat format;
  npusim::Dims shape;
};
struct aclDataBuffer {
  void* data;
  std::size_t bytes;
};

namespace npusim::acl {
namespace {

auto& executors = *new Handles<aclOpExecutor>("executor");

std::optional<DType> known_dtype(aclDataType type) {
  const auto found = std::ranges::find(all_dtypes(), static_cast<int>(type),
                                       [](DType it) { return static_cast<int>(it); });
  return found == all_dtypes().end() || is_opaque(*found) ? std::nullopt : std::optional(*found);
}

template <class T>
std::vector<T> list_of(const T* values, std::uint64_t count, std::string_view name) {
  if (count > mib) refuse(ACLNN_ERR_PARAM_INVALID, "{} has {} entries", name, count);
  return count == 0 ? std::vector<T>() : std::vector<T>(&operand(values, name), values + count);
}

// Null after an error.
template <class Make>
auto created(std::string_view call, const Make& make) {
  decltype(make())* made = nullptr;
  Session::call(call, [&](Session&) { made = new auto(make()); });
  return made;
}

template <class T>
aclnnStatus destroy(const T* handle) {
  delete handle;
  return ACLNN_SUCCESS;
}

}  // namespace

DType dtype_from(aclDataType type) {
  const std::optional<DType> dtype = known_dtype(type);
  if (!dtype) refuse(ACLNN_ERR_PARAM_INVALID, "there is no data type {}", static_cast<int>(type));
  return *dtype;
}

Tensor tensor_of(Session& session, const aclTensor* given, std::string_view name) {
  const aclTensor& tensor = operand(given, name);
  try {
    const DType dtype = dtype_from(tensor.type);
    if (is_private(static_cast<Format>(tensor.format)))
      fail("npusim's aclnn takes no private format");
    const std::int64_t elements =
        tensor.storage_shape ? element_count(*tensor.storage_shape) : least_storage(tensor.view);
    const bool is_empty = element_count(tensor.view.shape) == 0;
    validate_view(tensor.view, elements);
    const Storage storage =
        is_empty ? session.runtime().allocate(0) : session.device_storage(tensor.data, "its data");
    const Descriptor flat{.dtype = dtype, .shape = {is_empty ? 0 : elements}};
    if (storage_bytes(flat) > storage.bytes()) {
      fail("its storage takes {} bytes, and its allocation has {} left", storage_bytes(flat),
           storage.bytes());
    }
    return Tensor(flat, storage.slice(0, storage_bytes(flat)))
        .with_view(is_empty ? dense_view(tensor.view.shape) : tensor.view);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", name, error.what());
  }
}

aclnnStatus prepare_executor(std::string_view op, std::uint64_t* workspace_bytes,
                             aclOpExecutor** executor,
                             const std::function<aclOpExecutor(Session&)>& prepare) {
  return Session::call_operator(fmt::format("aclnn{}GetWorkspaceSize", op), [&](Session& session) {
    std::uint64_t& bytes = operand(workspace_bytes, "the place for the workspace's size");
    aclOpExecutor*& handle = operand(executor, "the place for the executor");
    handle = static_cast<aclOpExecutor*>(executors.add(prepare(session)));
    bytes = handle->workspace_bytes;
  });
}

aclnnStatus run_executor(const char* call, void* workspace, uint64_t workspace_bytes,
                         aclOpExecutor* executor, aclrtStream stream) {
  return Session::call_operator(call, [&](Session& session) {
    const aclOpExecutor& prepared = executors.at(&operand(executor, "the executor"));
    Storage memory;
    if (prepared.workspace_bytes > 0) {
      memory = session.device_storage(&operand(static_cast<char*>(workspace), "the workspace"),
                                      "the workspace");
      const std::uint64_t given = std::min<std::uint64_t>(workspace_bytes, memory.bytes());
      if (std::cmp_less(given, prepared.workspace_bytes)) {
        fail("the workspace has {} bytes, and needs {}", given, prepared.workspace_bytes);
      }
    }
    prepared.launch(session.stream(stream), memory);
    if (!prepared.is_repeatable) executors.erase(executor);
  });
}

}  // namespace npusim::acl

using namespace npusim;
using namespace npusim::acl;

aclTensor* aclCreateTensor(const int64_t* extents, uint64_t rank, aclDataType type,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storage_extents, uint64_t storage_rank, void* data) {
  return created(__func__, [&] {
    aclTensor tensor{
        type, format, dense_view(list_of(extents, rank, "the shape"), offset), {}, data};
    if (strides != nullptr) tensor.view.strides = list_of(strides, rank, "the strides");
    if (storage_extents != nullptr) {
      tensor.storage_shape = list_of(storage_extents, storage_rank, "the storage's shape");
    }
    return tensor;
  });
}
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count) {
  return created(__func__, [&] { return aclTensorList{list_of(tensors, count, "the list")}; });
}
aclScalar* aclCreateScalar(void* value, aclDataType type) {
  return created(__func__, [&] {
    const std::int64_t bytes = element_bytes(dtype_from(type));
    return aclScalar{type, list_of(static_cast<const std::byte*>(value), bytes, "the value")};
  });
}
aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) {
  return created(__func__, [&] { return aclIntArray{list_of(values, count, "the array")}; });
}
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count) {
  return created(__func__, [&] { return aclFloatArray{list_of(values, count, "the array")}; });
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return destroy(tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy(scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return destroy(array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return destroy(array); }
aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  if (list != nullptr) std::ranges::for_each(list->tensors, aclDestroyTensor);
  return destroy(list);
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  return Session::call_operator(__func__, [&](Session&) {
    executors.at(&operand(executor, "the executor")).is_repeatable = true;
  });
}
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return Session::call_operator(__func__, [&](Session&) {
    executors.erase(&executors.at(&operand(executor, "the executor")));
  });
}

float aclFloat16ToFloat(aclFloat16 value) { return float16_to_float(value); }
aclFloat16 aclFloatToFloat16(float value) {
  aclFloat16 result = 0;
  convert_elements(DType::float32, DType::float16, reinterpret_cast<const std::byte*>(&value),
                   reinterpret_cast<std::byte*>(&result), 1, {.overflows_to_infinity = true});
  return result;
}
size_t aclDataTypeSize(aclDataType type) {
  return element_bytes(known_dtype(type).value_or(DType::string));
}

aclTensorDesc* aclCreateTensorDesc(aclDataType type, int rank, const int64_t* extents,
                                   aclFormat format) {
  return created(__func__, [&] {
    aclTensorDesc desc{type, format, list_of(extents, rank, "the shape")};
    element_count(desc.shape);
    return desc;
  });
}
void aclDestroyTensorDesc(const aclTensorDesc* desc) { destroy(desc); }
size_t aclGetTensorDescElementCount(const aclTensorDesc* desc) {
  return desc ? element_count(desc->shape) : 0;
}
size_t aclGetTensorDescSize(const aclTensorDesc* desc) {
  return aclGetTensorDescElementCount(desc) * aclDataTypeSize(aclGetTensorDescType(desc));
}
size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) { return desc ? desc->shape.size() : 0; }
aclDataType aclGetTensorDescType(const aclTensorDesc* desc) {
  return desc ? desc->type : ACL_DT_UNDEFINED;
}
aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc) {
  return desc ? desc->format : ACL_FORMAT_UNDEFINED;
}
aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t axis, int64_t* extent) {
  return Session::call(__func__, [&](Session&) {
    const Dims& shape = required(desc, "the description").shape;
    if (axis >= shape.size()) fail("the shape {} has no axis {}", format_dims(shape), axis);
    required(extent, "the extent") = shape[axis];
  });
}

aclDataBuffer* aclCreateDataBuffer(void* data, size_t bytes) {
  return created(__func__, [&] { return aclDataBuffer{data, bytes}; });
}
aclError aclDestroyDataBuffer(const aclDataBuffer* buffer) {
  return buffer ? destroy(buffer) : ACL_ERROR_INVALID_PARAM;
}
void* aclGetDataBufferAddr(const aclDataBuffer* buffer) { return buffer ? buffer->data : nullptr; }
size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer) { return buffer ? buffer->bytes : 0; }
