// The vector calls that work lane by lane. Each takes a count, or a mask, repeats and strides.
#pragma once

#include "npusim/tensors.h"

namespace npusim::ascendc {

// A number of leading lanes, or two words of bits.
class MaskArgument {
 public:
  template <class Number, class = decltype(static_cast<std::uint64_t>(std::declval<Number>()))>
  NPUSIM_INLINE MaskArgument(Number lanes)
      : mask_{Mask::Form::leading, static_cast<std::uint64_t>(lanes)} {}
  NPUSIM_INLINE MaskArgument(const std::uint64_t* bits)
      : mask_{Mask::Form::bits, bits[0], bits[1]} {}

  template <bool SetsMask>
  NPUSIM_INLINE Mask repeated(std::uint32_t repeats) const {
    return {SetsMask ? mask_.form : Mask::Form::from_register, mask_.low, mask_.high, repeats};
  }

 private:
  Mask mask_;
};

// Without `SetsMask`, the count is that of the core's mask.
template <bool SetsMask = true>
NPUSIM_INLINE Mask counted(std::int64_t count) {
  return {SetsMask ? Mask::Form::count : Mask::Form::from_register,
          static_cast<std::uint64_t>(count), 0, 1};
}

}  // namespace npusim::ascendc

namespace AscendC {

enum class MaskMode : std::uint8_t { NORMAL, COUNTER };
enum class RoundMode : std::uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
};
enum class CMPMODE : std::uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : std::uint8_t {
  VSEL_CMPMASK_SPR,
  VSEL_TENSOR_SCALAR_MODE,
  VSEL_TENSOR_TENSOR_MODE,
};

inline constexpr std::uint64_t MASK_PLACEHOLDER = 0;
inline constexpr std::uint64_t FULL_MASK = ~std::uint64_t{0};

template <class T, MaskMode Mode = MaskMode::NORMAL>
NPUSIM_INLINE void SetVectorMask(std::uint64_t high, std::uint64_t low) {
  calls::set(calls::Setting::mask, low, high);
}
template <class T, MaskMode Mode = MaskMode::NORMAL>
NPUSIM_INLINE void SetVectorMask(std::int32_t length) {
  const auto ones = [](std::int32_t n) { return n >= 64 ? FULL_MASK : (1ULL << max(n, 0)) - 1; };
  Mode == MaskMode::COUNTER ? SetVectorMask<T>(0, length)
                            : SetVectorMask<T>(ones(length - 64), ones(length));
}
NPUSIM_INLINE void ResetMask() { calls::set(calls::Setting::mask, FULL_MASK, FULL_MASK); }
NPUSIM_INLINE void SetMaskCount() { calls::set(calls::Setting::mask_counts, 1); }
NPUSIM_INLINE void SetMaskNorm() { calls::set(calls::Setting::mask_counts, 0); }
NPUSIM_INLINE void SetDeqScale(half scale) {
  calls::set(calls::Setting::cast_scale, calls::bits_of(static_cast<float>(scale)));
}

struct UnaryRepeatParams {
  NPUSIM_INLINE constexpr UnaryRepeatParams() {}
  NPUSIM_INLINE constexpr UnaryRepeatParams(std::uint16_t dst_block, std::uint16_t src_block,
                                            std::uint8_t dst_repeat, std::uint8_t src_repeat)
      : dstBlkStride(dst_block),
        srcBlkStride(src_block),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}

  std::uint16_t dstBlkStride = 1;
  std::uint16_t srcBlkStride = 1;
  std::uint8_t dstRepStride = 8;
  std::uint8_t srcRepStride = 8;
};

struct BinaryRepeatParams {
  NPUSIM_INLINE constexpr BinaryRepeatParams() {}
  NPUSIM_INLINE constexpr BinaryRepeatParams(std::uint8_t dst_block, std::uint8_t left_block,
                                             std::uint8_t right_block, std::uint8_t dst_repeat,
                                             std::uint8_t left_repeat, std::uint8_t right_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(left_block),
        src1BlkStride(right_block),
        dstRepStride(dst_repeat),
        src0RepStride(left_repeat),
        src1RepStride(right_repeat) {}

  std::uint8_t dstBlkStride = 1;
  std::uint8_t src0BlkStride = 1;
  std::uint8_t src1BlkStride = 1;
  std::uint8_t dstRepStride = 8;
  std::uint8_t src0RepStride = 8;
  std::uint8_t src1RepStride = 8;
};

struct CopyRepeatParams {
  NPUSIM_INLINE constexpr CopyRepeatParams() {}
  NPUSIM_INLINE constexpr CopyRepeatParams(std::uint16_t dst_block, std::uint16_t src_block,
                                           std::uint16_t dst_repeat, std::uint16_t src_repeat)
      : dstStride(dst_block),
        srcStride(src_block),
        dstRepeatSize(dst_repeat),
        srcRepeatSize(src_repeat) {}

  std::uint16_t dstStride = 1;
  std::uint16_t srcStride = 1;
  std::uint16_t dstRepeatSize = 8;
  std::uint16_t srcRepeatSize = 8;
};

}  // namespace AscendC

namespace npusim::ascendc {

template <class To, class From>
NPUSIM_INLINE VectorCall call_of(const char* name, Function function, Mask mask,
                                 const AscendC::LocalTensor<To>& dst,
                                 const AscendC::LocalTensor<From>& src,
                                 const AscendC::UnaryRepeatParams& strides = {}) {
  return {name,
          function,
          type_of<To>,
          type_of<From>,
          mask,
          {dst.piece.address, strides.dstBlkStride, strides.dstRepStride, dst.piece.buffer},
          {src.piece.address, strides.srcBlkStride, strides.srcRepStride}};
}

template <class To, class From>
NPUSIM_INLINE VectorCall call_of(const char* name, Function function, Mask mask,
                                 const AscendC::LocalTensor<To>& dst,
                                 const AscendC::LocalTensor<From>& left,
                                 const AscendC::LocalTensor<From>& right,
                                 const AscendC::BinaryRepeatParams& strides = {}) {
  return {name,
          function,
          type_of<To>,
          type_of<From>,
          mask,
          {dst.piece.address, strides.dstBlkStride, strides.dstRepStride, dst.piece.buffer},
          {left.piece.address, strides.src0BlkStride, strides.src0RepStride},
          {right.piece.address, strides.src1BlkStride, strides.src1RepStride}};
}

template <class T>
NPUSIM_INLINE VectorCall with_number(VectorCall call, T number) {
  call.takes_number = true;
  call.number = bits_of(number);
  return call;
}

template <class Mode>
NPUSIM_INLINE VectorCall with_mode(VectorCall call, Mode mode, std::uint32_t bits = 0) {
  call.mode = static_cast<std::uint8_t>(mode);
  call.bits = bits;
  return call;
}

}  // namespace npusim::ascendc

namespace AscendC {

// Defines the forms of a call. `call` may use the operands, `name`, `mask` and `strides`.
#define NPUSIM_LIST(...) __VA_ARGS__
#define NPUSIM_VECTOR_CALL(Name, types, operands, Strides, call)                                 \
  template <NPUSIM_LIST types, bool SetsMask = true>                                             \
  NPUSIM_INLINE void Name(NPUSIM_LIST operands, std::int32_t count) {                            \
    constexpr const char* name = #Name;                                                          \
    const calls::Mask mask = calls::counted<SetsMask>(count);                                    \
    constexpr Strides strides;                                                                   \
    calls::compute(call);                                                                        \
  }                                                                                              \
  template <NPUSIM_LIST types, bool SetsMask = true>                                             \
  NPUSIM_INLINE void Name(NPUSIM_LIST operands, calls::MaskArgument lanes, std::uint8_t repeats, \
                          const Strides& strides) {                                              \
    constexpr const char* name = #Name;                                                          \
    const calls::Mask mask = lanes.repeated<SetsMask>(repeats);                                  \
    calls::compute(call);                                                                        \
  }

#define NPUSIM_OF_TWO(Name, function)                                                       \
  NPUSIM_VECTOR_CALL(                                                                       \
      Name, (class T),                                                                      \
      (const LocalTensor<T>& dst, const LocalTensor<T>& left, const LocalTensor<T>& right), \
      BinaryRepeatParams,                                                                   \
      calls::call_of(name, calls::Function::function, mask, dst, left, right, strides))
NPUSIM_OF_TWO(Add, add)
NPUSIM_OF_TWO(Sub, subtract)
NPUSIM_OF_TWO(Mul, multiply)
NPUSIM_OF_TWO(Div, divide)
NPUSIM_OF_TWO(Max, maximum)
NPUSIM_OF_TWO(Min, minimum)
NPUSIM_OF_TWO(And, bit_and)
NPUSIM_OF_TWO(Or, bit_or)
NPUSIM_OF_TWO(FusedMulAdd, scale_and_add)

#define NPUSIM_WITH_NUMBER(Name, function)                                                         \
  NPUSIM_VECTOR_CALL(                                                                              \
      Name, (class T),                                                                             \
      (const LocalTensor<T>& dst, const LocalTensor<T>& src, calls::Same<T> number),               \
      UnaryRepeatParams,                                                                           \
      calls::with_number(calls::call_of(name, calls::Function::function, mask, dst, src, strides), \
                         number))
NPUSIM_WITH_NUMBER(Adds, add)
NPUSIM_WITH_NUMBER(Muls, multiply)
NPUSIM_WITH_NUMBER(Maxs, maximum)
NPUSIM_WITH_NUMBER(Mins, minimum)
NPUSIM_WITH_NUMBER(ShiftLeft, shift_left)
NPUSIM_WITH_NUMBER(ShiftRight, shift_right)
NPUSIM_WITH_NUMBER(LeakyRelu, leaky_relu)

#define NPUSIM_OF_ONE(Name, function)                                                         \
  NPUSIM_VECTOR_CALL(Name, (class T), (const LocalTensor<T>& dst, const LocalTensor<T>& src), \
                     UnaryRepeatParams,                                                       \
                     calls::call_of(name, calls::Function::function, mask, dst, src, strides))
NPUSIM_OF_ONE(Abs, absolute)
NPUSIM_OF_ONE(Exp, exponential)
NPUSIM_OF_ONE(Ln, logarithm)
NPUSIM_OF_ONE(Sqrt, square_root)
NPUSIM_OF_ONE(Reciprocal, reciprocal)
NPUSIM_OF_ONE(Rsqrt, reciprocal_square_root)
NPUSIM_OF_ONE(Not, bit_not)

NPUSIM_VECTOR_CALL(
    Relu, (class T), (const LocalTensor<T>& dst, const LocalTensor<T>& src), UnaryRepeatParams,
    calls::with_number(calls::call_of(name, calls::Function::maximum, mask, dst, src, strides), 0))

NPUSIM_VECTOR_CALL(Axpy, (class T, class U),
                   (const LocalTensor<T>& dst, const LocalTensor<U>& src, calls::Same<U> number),
                   UnaryRepeatParams,
                   calls::with_number(calls::call_of(name, calls::Function::add_product, mask, dst,
                                                     src, strides),
                                      number))
NPUSIM_VECTOR_CALL(MulAddDst, (class T, class U),
                   (const LocalTensor<T>& dst, const LocalTensor<U>& left,
                    const LocalTensor<U>& right),
                   BinaryRepeatParams,
                   calls::call_of(name, calls::Function::add_product, mask, dst, left, right,
                                  strides))

NPUSIM_VECTOR_CALL(
    Cast, (class T, class U),
    (const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode), UnaryRepeatParams,
    calls::with_mode(calls::call_of(name, calls::Function::cast, mask, dst, src, strides), mode))

NPUSIM_VECTOR_CALL(Compare, (class T, class U),
                   (const LocalTensor<U>& bits, const LocalTensor<T>& left,
                    const LocalTensor<T>& right, CMPMODE mode),
                   BinaryRepeatParams,
                   calls::with_mode(calls::call_of(name, calls::Function::compare, mask, bits, left,
                                                   right, strides),
                                    mode))
#define NPUSIM_COMPARE_WITH_NUMBER(Name)                                                       \
  NPUSIM_VECTOR_CALL(                                                                          \
      Name, (class T, class U),                                                                \
      (const LocalTensor<U>& bits, const LocalTensor<T>& src, calls::Same<T> number,           \
       CMPMODE mode),                                                                          \
      UnaryRepeatParams,                                                                       \
      calls::with_number(                                                                      \
          calls::with_mode(                                                                    \
              calls::call_of(name, calls::Function::compare, mask, bits, src, strides), mode), \
          number))
NPUSIM_COMPARE_WITH_NUMBER(CompareScalar)
NPUSIM_COMPARE_WITH_NUMBER(Compares)

NPUSIM_VECTOR_CALL(Select, (class T, class U),
                   (const LocalTensor<T>& dst, const LocalTensor<U>& bits,
                    const LocalTensor<T>& chosen, const LocalTensor<T>& other, SELMODE mode),
                   BinaryRepeatParams,
                   calls::with_mode(calls::call_of(name, calls::Function::select, mask, dst, chosen,
                                                   other, strides),
                                    mode, bits.piece.address))
NPUSIM_VECTOR_CALL(Select, (class T, class U),
                   (const LocalTensor<T>& dst, const LocalTensor<U>& bits,
                    const LocalTensor<T>& chosen, calls::Same<T> other, SELMODE mode),
                   BinaryRepeatParams,
                   calls::with_number(calls::with_mode(calls::call_of(name, calls::Function::select,
                                                                      mask, dst, chosen, chosen,
                                                                      strides),
                                                       mode, bits.piece.address),
                                      other))

template <class T, bool SetsMask = true>
NPUSIM_INLINE void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                        calls::MaskArgument lanes, std::uint8_t repeats,
                        const CopyRepeatParams& strides) {
  calls::compute({"Copy",
                  calls::Function::copy,
                  calls::type_of<T>,
                  calls::type_of<T>,
                  lanes.repeated<SetsMask>(repeats),
                  {dst.piece.address, strides.dstStride, strides.dstRepeatSize},
                  {src.piece.address, strides.srcStride, strides.srcRepeatSize}});
}

#define NPUSIM_FROM_NUMBER(Name, function)                                                        \
  template <class T, bool SetsMask = true>                                                        \
  NPUSIM_INLINE void Name(const LocalTensor<T>& dst, calls::Same<T> number, std::int32_t count) { \
    calls::compute(calls::with_number(calls::call_of(#Name, calls::Function::function,            \
                                                     calls::counted<SetsMask>(count), dst, dst),  \
                                      number));                                                   \
  }                                                                                               \
  template <class T, bool SetsMask = true>                                                        \
  NPUSIM_INLINE void Name(const LocalTensor<T>& dst, calls::Same<T> number,                       \
                          calls::MaskArgument lanes, std::uint8_t repeats,                        \
                          std::uint16_t block_stride, std::uint8_t repeat_stride) {               \
    calls::compute(calls::with_number(                                                            \
        calls::call_of(#Name, calls::Function::function, lanes.repeated<SetsMask>(repeats), dst,  \
                       dst, {block_stride, 1, repeat_stride, 8}),                                 \
        number));                                                                                 \
  }
NPUSIM_FROM_NUMBER(Duplicate, duplicate)
NPUSIM_FROM_NUMBER(CreateVecIndex, index)

template <class T>
NPUSIM_INLINE void ArithProgression(const LocalTensor<T>& dst, calls::Same<T> first,
                                    calls::Same<T> step, std::int32_t count) {
  CreateVecIndex(dst, T(0), count);
  calls::barrier(calls::Unit::vector);
  Muls(dst, dst, step, count);
  calls::barrier(calls::Unit::vector);
  Adds(dst, dst, first, count);
}

}  // namespace AscendC
