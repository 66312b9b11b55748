// Tensors in device memory and in the unified buffer, and the helpers that every kernel uses.
#pragma once

#include "npusim/language.h"

namespace AscendC {

namespace calls = npusim::ascendc;

enum class TPosition : std::int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  MAX,
};
using QuePosition = TPosition;
enum class Hardware : std::uint8_t { GM, UB };
enum class CacheMode {
  CACHE_MODE_DISABLE = 0,
  CACHE_MODE_NORMAL = 1,
  CACHE_MODE_LAST = 2,
  CACHE_MODE_PERSISTENT = 4,
};
enum class CacheRwMode { READ = 1, WRITE = 2, RW = 3 };

inline constexpr std::uint16_t ONE_BLK_SIZE = 32;
inline constexpr std::uint16_t DEFAULT_C0_SIZE = 32;
inline constexpr std::uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr std::uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr std::int32_t DEFAULT_BLK_NUM = 8;
inline constexpr std::int32_t DEFAULT_BLK_STRIDE = 1;
inline constexpr std::uint8_t DEFAULT_REPEAT_STRIDE = 8;
inline constexpr std::int32_t BLOCK_CUBE = 16;
inline constexpr std::uint32_t TOTAL_UB_SIZE = 192 * 1024;
inline constexpr std::uint32_t RESERVED_WORKSPACE = 16 * 1024 * 1024;

using ::int4b_t;

template <class A, class B>
using IsSameType = std::is_same<A, B>;
template <bool Which, class A, class B>
using Conditional = std::conditional<Which, A, B>;
template <class T>
using PrimT = T;

namespace Std {
using npusim::builtins::max;
using npusim::builtins::min;
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::is_same;
using std::is_same_v;
}  // namespace Std

// The empty packs make these lose against a kernel's own functions of the same names.
#define NPUSIM_INTEGER_HELPER(Name, value)                                  \
  template <class A, class B, class... None>                                \
  NPUSIM_INLINE constexpr auto Name(A a, B b, None...) -> decltype(a % b) { \
    return value;                                                           \
  }
NPUSIM_INTEGER_HELPER(DivCeil, (a + b - 1) / b)
NPUSIM_INTEGER_HELPER(Ceil, (a + b - 1) / b)
NPUSIM_INTEGER_HELPER(CeilDivision, b == 0 ? 0 : (a + b - 1) / b)
NPUSIM_INTEGER_HELPER(AlignUp, (a + b - 1) / b * b)

NPUSIM_INLINE float ToFloat(bfloat16_t value) { return value; }
NPUSIM_INLINE bfloat16_t ToBfloat16(float value) { return value; }

NPUSIM_INLINE std::int64_t GetBlockIdx() { return block_idx; }
NPUSIM_INLINE std::int64_t GetBlockNum() { return block_num; }
NPUSIM_INLINE std::int64_t GetSubBlockIdx() { return 0; }
NPUSIM_INLINE std::int64_t GetSubBlockNum() { return 1; }
NPUSIM_INLINE std::int64_t GetTaskRation() { return 1; }
NPUSIM_INLINE std::int64_t GetSystemCycle() {
  return static_cast<std::int64_t>(calls::read_register(calls::Register::ticks));
}

NPUSIM_INLINE void SetSysWorkspace(GM_ADDR workspace) {
  calls::set(calls::Setting::workspace, reinterpret_cast<std::uint64_t>(workspace));
}
NPUSIM_INLINE GM_ADDR GetSysWorkSpacePtr() {
  return reinterpret_cast<GM_ADDR>(calls::read_register(calls::Register::workspace));
}
// A plain launch has no workspace that the core knows of, so there the argument is it.
NPUSIM_INLINE GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
  GM_ADDR known = GetSysWorkSpacePtr();
  return (known != nullptr ? known : workspace) + RESERVED_WORKSPACE;
}

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  NPUSIM_INLINE void SetGlobalBuffer(T* data, std::uint64_t size = 0) {
    address_ = reinterpret_cast<std::uint64_t>(data);
    size_ = size;
  }
  template <CacheRwMode Moves = CacheRwMode::RW>
  NPUSIM_INLINE void SetL2CacheHint(CacheMode mode) {
    const bool bypasses = mode == CacheMode::CACHE_MODE_DISABLE;
    if constexpr (Moves != CacheRwMode::WRITE) bypasses_l2_.in_loads = bypasses;
    if constexpr (Moves != CacheRwMode::READ) bypasses_l2_.in_stores = bypasses;
  }

  NPUSIM_INLINE GlobalTensor operator[](std::uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.address_ = address(offset);
    rest.size_ = size_ - offset;
    return rest;
  }
  template <class U>
  NPUSIM_INLINE GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> other;
    other.address_ = address_;
    other.size_ = size_ * calls::element_bits<T> / calls::element_bits<U>;
    other.bypasses_l2_ = bypasses_l2_;
    return other;
  }

  NPUSIM_INLINE T GetValue(std::uint64_t offset) const {
    return calls::from_bits<T>(calls::read_scalar(address(offset), sizeof(T)));
  }
  NPUSIM_INLINE void SetValue(std::uint64_t offset, T value) const {
    calls::write_scalar(address(offset), sizeof(T), calls::bits_of(value));
  }
  NPUSIM_INLINE T& operator()(std::uint64_t offset) const {
    calls::reach_scalar(address(offset), sizeof(T));
    return *GetPhyAddr(offset);
  }
  NPUSIM_INLINE T* GetPhyAddr(std::uint64_t offset = 0) const {
    return reinterpret_cast<T*>(address(offset));
  }
  NPUSIM_INLINE std::uint64_t GetSize() const { return size_; }

  NPUSIM_INLINE std::uint64_t address(std::uint64_t offset = 0) const {
    return address_ + calls::bytes_of<T>(offset);
  }
  NPUSIM_INLINE calls::Bypass bypasses_l2() const { return bypasses_l2_; }

 private:
  template <class U>
  friend class GlobalTensor;

  std::uint64_t address_ = 0;
  std::uint64_t size_ = 0;
  calls::Bypass bypasses_l2_;
};

template <class T>
class LocalTensor;

// What `a + b` and the like are, until they are assigned to a tensor.
template <class T>
struct TensorExpression {
  const char* name;
  calls::Function function;
  std::uint32_t left;
  std::uint32_t right;
  std::uint8_t relation = 0;
};

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  NPUSIM_INLINE constexpr LocalTensor() {}
  NPUSIM_INLINE constexpr explicit LocalTensor(calls::Piece of) : piece(of) {}
  NPUSIM_INLINE constexpr LocalTensor(TPosition /*ub*/, std::uint32_t address, std::uint32_t size)
      : piece{address, bytes(size)} {}

  NPUSIM_INLINE LocalTensor operator[](std::uint32_t offset) const {
    return LocalTensor(
        calls::Piece{piece.address + bytes(offset), piece.bytes - bytes(offset), piece.buffer});
  }
  template <class U>
  NPUSIM_INLINE LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(piece);
  }

  NPUSIM_INLINE T GetValue(std::uint32_t offset) const {
    return calls::from_bits<T>(calls::read_scalar(GetPhyAddr(offset), sizeof(T), piece.buffer));
  }
  template <class U>
  NPUSIM_INLINE void SetValue(std::uint32_t offset, U value) const {
    calls::write_scalar(GetPhyAddr(offset), sizeof(T), calls::bits_of(static_cast<T>(value)),
                        piece.buffer);
  }
  NPUSIM_INLINE T& operator()(std::uint32_t offset) const {
    calls::reach_scalar(GetPhyAddr(offset), sizeof(T), piece.buffer);
    return *reinterpret_cast<T*>(GetPhyAddr(offset));
  }
  NPUSIM_INLINE std::uint64_t GetPhyAddr(std::uint32_t offset = 0) const {
    return calls::ub_window + static_cast<std::uint32_t>(piece.address + bytes(offset));
  }

  NPUSIM_INLINE std::uint32_t GetSize() const {
    return std::uint64_t{piece.bytes} * 8 / calls::element_bits<T>;
  }
  NPUSIM_INLINE std::uint32_t GetLength() const { return piece.bytes; }
  NPUSIM_INLINE void SetSize(std::uint32_t size) { piece.bytes = bytes(size); }
  NPUSIM_INLINE void SetBufferLen(std::uint32_t length) { piece.bytes = length; }

  // A comparison fills as many bits as this tensor has elements.
  template <class U>
  NPUSIM_INLINE void operator=(const TensorExpression<U>& expression) const {  // NOLINT
    calls::compute({expression.name,
                    expression.function,
                    calls::type_of<U>,
                    calls::type_of<U>,
                    {calls::Mask::Form::count, GetSize()},
                    {piece.address},
                    {expression.left},
                    {expression.right},
                    false,
                    0,
                    expression.relation});
  }

#define NPUSIM_TENSOR_OPERATOR(sign, name, function, relation)                              \
  NPUSIM_INLINE TensorExpression<T> operator sign(const LocalTensor& other) const {         \
    return {name, calls::Function::function, piece.address, other.piece.address, relation}; \
  }
  NPUSIM_TENSOR_OPERATOR(+, "Add", add, 0)
  NPUSIM_TENSOR_OPERATOR(-, "Sub", subtract, 0)
  NPUSIM_TENSOR_OPERATOR(*, "Mul", multiply, 0)
  NPUSIM_TENSOR_OPERATOR(/, "Div", divide, 0)
  NPUSIM_TENSOR_OPERATOR(&, "And", bit_and, 0)
  NPUSIM_TENSOR_OPERATOR(|, "Or", bit_or, 0)
  NPUSIM_TENSOR_OPERATOR(<, "Compare", compare, 0)
  NPUSIM_TENSOR_OPERATOR(>, "Compare", compare, 1)
  NPUSIM_TENSOR_OPERATOR(==, "Compare", compare, 2)
  NPUSIM_TENSOR_OPERATOR(<=, "Compare", compare, 3)
  NPUSIM_TENSOR_OPERATOR(>=, "Compare", compare, 4)
  NPUSIM_TENSOR_OPERATOR(!=, "Compare", compare, 5)

  calls::Piece piece;

 private:
  NPUSIM_INLINE static constexpr std::uint32_t bytes(std::uint32_t elements) {
    return static_cast<std::uint32_t>(calls::bytes_of<T>(elements));
  }
};

template <Hardware = Hardware::UB>
class LocalMemAllocator {
 public:
  template <class T>
  NPUSIM_INLINE LocalTensor<T> Alloc(std::uint32_t size) {
    const LocalTensor<T> tensor(TPosition::VECCALC, next_, size);
    next_ += AlignUp(tensor.GetLength(), ONE_BLK_SIZE);
    return tensor;
  }
  template <class T, std::uint32_t Size>
  NPUSIM_INLINE LocalTensor<T> Alloc() {
    return Alloc<T>(Size);
  }
  template <TPosition, class T>
  NPUSIM_INLINE LocalTensor<T> Alloc(std::uint32_t size) {
    return Alloc<T>(size);
  }
  template <TPosition, class T, std::uint32_t Size>
  NPUSIM_INLINE LocalTensor<T> Alloc() {
    return Alloc<T>(Size);
  }
  NPUSIM_INLINE std::uint32_t GetCurAddr() const { return next_; }

 private:
  std::uint32_t next_ = 0;
};

template <class T>
class TensorDesc {
 public:
  NPUSIM_INLINE void SetShapeAddr(std::uint64_t* extents) { extents_ = extents; }
  NPUSIM_INLINE std::uint64_t GetDim() const { return rank_; }
  NPUSIM_INLINE std::uint64_t GetIndex() const { return index_; }
  NPUSIM_INLINE std::uint64_t GetShape(std::uint32_t axis) const { return extents_[axis]; }
  NPUSIM_INLINE T* GetDataPtr() const { return data_; }
  NPUSIM_INLINE GlobalTensor<T> GetDataObj() const {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_);
    return tensor;
  }

 private:
  friend class ListTensorDesc;

  std::uint64_t* extents_ = nullptr;
  std::uint64_t rank_ = 0;
  std::uint64_t index_ = 0;
  T* data_ = nullptr;
};

// Reads a list operand: the offset of its table of pointers, then each tensor's rank and extents.
class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  NPUSIM_INLINE ListTensorDesc(void* list, std::uint32_t /*length*/ = 0,
                               std::uint32_t /*shape_words*/ = 0) {
    Init(list);
  }
  NPUSIM_INLINE void Init(void* list, std::uint32_t /*length*/ = 0,
                          std::uint32_t /*shape_words*/ = 0) {
    words_ = static_cast<std::uint64_t*>(list);
  }

  NPUSIM_INLINE std::uint32_t GetSize() const { return words_[1] >> 32; }
  template <class T>
  NPUSIM_INLINE T* GetDataPtr(std::uint32_t index) const {
    return reinterpret_cast<T*>(words_[words_[0] / sizeof(*words_) + index]);
  }
  template <class T>
  NPUSIM_INLINE void GetDesc(TensorDesc<T>& desc, std::uint32_t index) const {
    const std::uint64_t* entry = words_ + 1;
    for (std::uint32_t i = 0; i < index; ++i) entry += 1 + static_cast<std::uint32_t>(*entry);
    desc.rank_ = static_cast<std::uint32_t>(*entry);
    desc.index_ = index;
    desc.data_ = GetDataPtr<T>(index);
    for (std::uint64_t axis = 0; desc.extents_ != nullptr && axis < desc.rank_; ++axis) {
      desc.extents_[axis] = entry[1 + axis];
    }
  }

 private:
  std::uint64_t* words_ = nullptr;
};

}  // namespace AscendC

using AscendC::GetSysWorkSpacePtr;
