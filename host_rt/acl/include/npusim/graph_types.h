// Types, shapes and tensors, as the host code of an operator project sees them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

namespace ge {

using graphStatus = std::uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xffffffff;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;

enum DataType {
  DT_FLOAT = 0,
  DT_FLOAT16 = 1,
  DT_INT8 = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 6,
  DT_UINT16 = 7,
  DT_UINT32 = 8,
  DT_INT64 = 9,
  DT_UINT64 = 10,
  DT_DOUBLE = 11,
  DT_BOOL = 12,
  DT_STRING = 13,
  DT_COMPLEX64 = 16,
  DT_COMPLEX128 = 17,
  DT_BF16 = 27,
  DT_UNDEFINED = 28,
  DT_INT4 = 29,
  DT_COMPLEX32 = 33,
};

enum Format {
  FORMAT_NCHW = 0,
  FORMAT_NHWC = 1,
  FORMAT_ND = 2,
  FORMAT_NC1HWC0 = 3,
  FORMAT_FRACTAL_Z = 4,
  FORMAT_HWCN = 16,
  FORMAT_NDHWC = 27,
  FORMAT_FRACTAL_NZ = 29,
  FORMAT_NCDHW = 30,
  FORMAT_NCL = 47,
};

// -1 for a type that has no size in bytes.
int GetSizeByDataType(DataType type);

struct TypeUtils {
  static bool GetDataTypeLength(DataType type, std::uint32_t& bytes) {
    const int size = GetSizeByDataType(type);
    if (size > 0) bytes = size;
    return size > 0;
  }
  static std::string DataTypeToSerialString(DataType type);
};

class Shape {
 public:
  Shape() = default;
  Shape(std::vector<std::int64_t> extents) : extents_(std::move(extents)) {}

  std::size_t GetDimNum() const { return extents_.size(); }
  std::int64_t GetDim(std::size_t axis) const { return axis < GetDimNum() ? extents_[axis] : 0; }
  std::vector<std::int64_t> GetDims() const { return extents_; }

 private:
  std::vector<std::int64_t> extents_;
};

}  // namespace ge

namespace gert {

class Shape {
 public:
  static constexpr std::size_t kMaxDimNum = 25;
  static constexpr std::int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(std::initializer_list<std::int64_t> extents) {
    for (const std::int64_t extent : extents) AppendDim(extent);
  }

  std::size_t GetDimNum() const { return rank_; }
  void SetDimNum(std::size_t rank) { rank_ = std::min(rank, kMaxDimNum); }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }

  std::int64_t GetDim(std::size_t axis) const {
    return axis < kMaxDimNum ? extents_[axis] : kInvalidDimValue;
  }
  void SetDim(std::size_t axis, std::int64_t extent) {
    if (axis >= kMaxDimNum) return;
    extents_[axis] = extent;
    rank_ = std::max(rank_, axis + 1);
  }
  Shape& AppendDim(std::int64_t extent) {
    SetDim(rank_, extent);
    return *this;
  }
  std::int64_t& operator[](std::size_t axis) { return extents_.at(axis); }
  const std::int64_t& operator[](std::size_t axis) const { return extents_.at(axis); }

  std::int64_t GetShapeSize() const {
    std::int64_t size = 1;
    for (const std::int64_t extent : extents()) size *= extent;
    return size;
  }
  bool operator==(const Shape& other) const { return extents() == other.extents(); }
  bool operator!=(const Shape& other) const { return extents() != other.extents(); }

  std::vector<std::int64_t> extents() const { return {extents_.data(), extents_.data() + rank_}; }

 private:
  std::size_t rank_ = 0;
  std::array<std::int64_t, kMaxDimNum> extents_{};
};

// It serves as the tensor, its description and its shapes, since npusim stores all as they are.
class Tensor {
 public:
  const Shape& GetStorageShape() const { return shape; }
  const Shape& GetOriginShape() const { return shape; }
  const Tensor& GetShape() const { return *this; }
  std::int64_t GetShapeSize() const { return shape.GetShapeSize(); }
  std::size_t GetSize() const { return GetShapeSize() * ge::GetSizeByDataType(type); }
  ge::DataType GetDataType() const { return type; }
  ge::Format GetStorageFormat() const { return format; }
  ge::Format GetOriginFormat() const { return format; }
  const Tensor& GetFormat() const { return *this; }

  const void* GetAddr() const { return read_values ? read_values() : nullptr; }
  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }

  Shape shape;
  ge::DataType type = ge::DT_UNDEFINED;
  ge::Format format = ge::FORMAT_ND;
  std::function<const void*()> read_values;
};
using StorageShape = Tensor;
using CompileTimeTensorDesc = Tensor;

class ContinuousVector {
 public:
  std::size_t GetSize() const { return size; }
  const void* GetData() const { return data; }

  const void* data = nullptr;
  std::size_t size = 0;
};

template <class T>
class TypedContinuousVector : public ContinuousVector {
 public:
  const T* GetData() const { return static_cast<const T*>(data); }
};

class RuntimeAttrs {
 public:
  std::size_t GetAttrNum() const { return values.size(); }
  template <class T>
  const T* GetAttrPointer(std::size_t index) const {
    return index < values.size() ? static_cast<const T*>(values[index]) : nullptr;
  }
  const std::int64_t* GetInt(std::size_t index) const {
    return GetAttrPointer<std::int64_t>(index);
  }
  const float* GetFloat(std::size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(std::size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(std::size_t index) const { return GetAttrPointer<char>(index); }
  const TypedContinuousVector<std::int64_t>* GetListInt(std::size_t index) const {
    return GetAttrPointer<TypedContinuousVector<std::int64_t>>(index);
  }
  const TypedContinuousVector<float>* GetListFloat(std::size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }

  std::vector<const void*> values;
};

}  // namespace gert
