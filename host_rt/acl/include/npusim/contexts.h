// What an operator's tiling and inference functions are given.
#pragma once

#include <cstring>
#include <vector>

#include "npusim/graph_types.h"
#include "npusim/platform.h"

namespace gert {

class TilingData {
 public:
  void* GetData() { return bytes.data(); }
  std::size_t GetCapacity() const { return bytes.size(); }
  std::size_t GetDataSize() const { return size; }
  void SetDataSize(std::size_t used) { size = used; }
  template <class T>
  ge::graphStatus Append(const T& value) {
    if (size + sizeof(T) > bytes.size()) return ge::GRAPH_FAILED;
    std::memcpy(bytes.data() + size, &value, sizeof(T));
    size += sizeof(T);
    return ge::GRAPH_SUCCESS;
  }

  std::vector<unsigned char> bytes;
  std::size_t size = 0;
};

// A plain index counts the tensors that are given. A port is a place in the definition, which
// holds none or one for an optional operand, and any number for a dynamic one.
class OperatorContext {
 public:
  using Ports = std::vector<std::vector<Tensor>>;

  const char* GetNodeName() const { return name; }
  const char* GetNodeType() const { return name; }
  const RuntimeAttrs* GetAttrs() const { return &attributes; }
  std::size_t GetComputeNodeInputNum() const { return count(inputs); }
  std::size_t GetComputeNodeOutputNum() const { return count(outputs); }
  fe::PlatFormInfos* GetPlatformInfo() const { return &chip; }

  const Tensor* GetInputTensor(std::size_t index) const { return nth(inputs, index); }
  const Tensor* GetDynamicInputTensor(std::size_t port, std::size_t index) const {
    return port < inputs.size() && index < inputs[port].size() ? &inputs[port][index] : nullptr;
  }
  const Tensor* GetOptionalInputTensor(std::size_t port) const {
    return GetDynamicInputTensor(port, 0);
  }
  const Tensor* GetRequiredInputTensor(std::size_t port) const {
    return GetDynamicInputTensor(port, 0);
  }
  const Tensor* GetOutputDesc(std::size_t index) const { return nth(outputs, index); }

// The four ways to name an input, for one aspect of it.
#define NPUSIM_INPUT_GETTERS(Aspect, of)                                               \
  auto GetInput##Aspect(std::size_t index) const { return of(GetInputTensor(index)); } \
  auto GetOptionalInput##Aspect(std::size_t port) const {                              \
    return of(GetOptionalInputTensor(port));                                           \
  }                                                                                    \
  auto GetRequiredInput##Aspect(std::size_t port) const {                              \
    return of(GetRequiredInputTensor(port));                                           \
  }                                                                                    \
  auto GetDynamicInput##Aspect(std::size_t port, std::size_t index) const {            \
    return of(GetDynamicInputTensor(port, index));                                     \
  }
  NPUSIM_INPUT_GETTERS(Desc, )

  const char* name = "";
  Ports inputs;
  Ports outputs;
  RuntimeAttrs attributes;
  mutable fe::PlatFormInfos chip;

 protected:
  template <class AnyPorts>
  static auto nth(AnyPorts& ports, std::size_t index) -> decltype(ports[0].data()) {
    for (auto& port : ports) {
      if (index < port.size()) return &port[index];
      index -= port.size();
    }
    return nullptr;
  }

 private:
  static std::size_t count(const Ports& ports) {
    std::size_t tensors = 0;
    for (const auto& port : ports) tensors += port.size();
    return tensors;
  }
};

class TilingContext : public OperatorContext {
 public:
  NPUSIM_INPUT_GETTERS(Shape, )
  const StorageShape* GetOutputShape(std::size_t index) const { return nth(outputs, index); }

  ge::graphStatus SetBlockDim(std::uint32_t count) {
    blocks = count;
    return ge::GRAPH_SUCCESS;
  }
  ge::graphStatus SetSimdNumBlocks(std::uint32_t count) { return SetBlockDim(count); }
  std::uint32_t GetBlockDim() const { return blocks; }
  ge::graphStatus SetTilingKey(std::uint64_t value) {
    key = value;
    return ge::GRAPH_SUCCESS;
  }
  std::uint64_t GetTilingKey() const { return key; }
  ge::graphStatus SetScheduleMode(std::uint32_t /*mode*/) { return ge::GRAPH_SUCCESS; }

  std::size_t* GetWorkspaceSizes(std::size_t count) {
    return count <= workspaces.size() ? workspaces.data() : nullptr;
  }
  TilingData* GetRawTilingData() { return &data; }
  template <class T>
  T* GetTilingData() {
    if (sizeof(T) > data.GetCapacity()) return nullptr;
    data.SetDataSize(sizeof(T));
    return static_cast<T*>(data.GetData());
  }
  const void* GetCompileInfo() const { return compile_info; }
  template <class T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(compile_info);
  }

  std::uint32_t blocks = 0;
  std::uint64_t key = 0;
  std::array<std::size_t, 16> workspaces{};
  TilingData data;
  void* compile_info = nullptr;
};

class TilingParseContext : public OperatorContext {
 public:
  template <class T>
  T* GetCompiledInfo() {
    return static_cast<T*>(compile_info);
  }

  void* compile_info = nullptr;
};

class InferShapeContext : public OperatorContext {
  static const Shape* shape_of(const Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }

 public:
  NPUSIM_INPUT_GETTERS(Shape, shape_of)
  Shape* GetOutputShape(std::size_t index) {
    Tensor* output = nth(outputs, index);
    return output ? &output->shape : nullptr;
  }
};

class InferDataTypeContext : public OperatorContext {
  static ge::DataType type_of(const Tensor* it) { return it ? it->type : ge::DT_UNDEFINED; }

 public:
  NPUSIM_INPUT_GETTERS(DataType, type_of)
  ge::DataType GetOutputDataType(std::size_t index) const { return type_of(nth(outputs, index)); }
  ge::graphStatus SetOutputDataType(std::size_t index, ge::DataType type) {
    Tensor* output = nth(outputs, index);
    if (output != nullptr) output->type = type;
    return output ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
  }
};

}  // namespace gert
