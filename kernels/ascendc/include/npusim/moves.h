// DataCopy and DataCopyPad, and the modes that steer them.
#pragma once

#include "npusim/tensors.h"

namespace AscendC {

// None of these is an aggregate, so that the number of braced values picks the struct.
struct DataCopyParams {
  NPUSIM_INLINE constexpr DataCopyParams() {}
  NPUSIM_INLINE constexpr DataCopyParams(std::uint16_t count, std::uint16_t length,
                                         std::uint16_t src_gap, std::uint16_t dst_gap)
      : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap) {}

  std::uint16_t blockCount = 1;
  std::uint16_t blockLen = 0;
  union {
    std::uint16_t srcStride = 0;
    std::uint16_t srcGap;
  };
  union {
    std::uint16_t dstStride = 0;
    std::uint16_t dstGap;
  };
};

struct DataCopyExtParams {
  NPUSIM_INLINE constexpr DataCopyExtParams() {}
  NPUSIM_INLINE constexpr DataCopyExtParams(std::uint16_t count, std::uint32_t length,
                                            std::uint32_t src_gap, std::uint32_t dst_gap,
                                            std::uint32_t reserved)
      : blockCount(count),
        blockLen(length),
        srcStride(src_gap),
        dstStride(dst_gap),
        rsv(reserved) {}

  std::uint16_t blockCount = 1;
  std::uint32_t blockLen = 0;
  std::uint32_t srcStride = 0;
  std::uint32_t dstStride = 0;
  std::uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  NPUSIM_INLINE constexpr DataCopyPadExtParams() {}
  NPUSIM_INLINE constexpr DataCopyPadExtParams(bool pads, std::uint8_t left, std::uint8_t right,
                                               T value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  std::uint8_t leftPadding = 0;
  std::uint8_t rightPadding = 0;
  T paddingValue{};
};

struct DataCopyPadParams {
  NPUSIM_INLINE constexpr DataCopyPadParams() {}
  NPUSIM_INLINE constexpr DataCopyPadParams(bool pads, std::uint8_t left, std::uint8_t right,
                                            std::uint64_t bits)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(bits) {}

  bool isPad = false;
  std::uint8_t leftPadding = 0;
  std::uint8_t rightPadding = 0;
  std::uint64_t paddingValue = 0;
};

}  // namespace AscendC

namespace npusim::ascendc {

struct Lengths {
  template <class Params>
  NPUSIM_INLINE Lengths(const Params& of)
      : count(of.blockCount), length(of.blockLen), src_gap(of.srcStride), dst_gap(of.dstStride) {}
  std::uint32_t count, length, src_gap, dst_gap;
};

template <class T>
NPUSIM_INLINE Move move_of(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src,
                           bool unaligned, Lengths of) {
  return {Move::Way::load, dst.piece.address, src.address(), sizeof(T),  src.bypasses_l2().in_loads,
          unaligned,       of.length,         of.src_gap,    of.dst_gap, of.count,
          dst.piece.buffer};
}
template <class T>
NPUSIM_INLINE Move move_of(const AscendC::GlobalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                           bool unaligned, Lengths of) {
  return {
      Move::Way::store, dst.address(), src.piece.address, sizeof(T),  dst.bypasses_l2().in_stores,
      unaligned,        of.length,     of.src_gap,        of.dst_gap, of.count,
      src.piece.buffer};
}
template <class T>
NPUSIM_INLINE Move move_of(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                           bool unaligned, Lengths of) {
  return {Move::Way::within, dst.piece.address, src.piece.address, sizeof(T),  false,
          unaligned,         of.length,         of.src_gap,        of.dst_gap, of.count,
          dst.piece.buffer};
}

template <class Pad>
NPUSIM_INLINE void move_padded(Move call, const Pad& pad) {
  call.left_elements = pad.leftPadding;
  call.right_elements = pad.rightPadding;
  call.fill = static_cast<Move::Fill>(!pad.isPad);
  call.fill_bits = bits_of(pad.paddingValue);
  move(call);
}

}  // namespace npusim::ascendc

namespace AscendC {

// A count is rounded down to whole blocks.
#define NPUSIM_DATA_COPY(Dst, Src)                                                             \
  template <class T>                                                                           \
  NPUSIM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src,                            \
                              const DataCopyParams& params) {                                  \
    calls::move(calls::move_of(dst, src, false, params));                                      \
  }                                                                                            \
  template <class T>                                                                           \
  NPUSIM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, std::uint32_t count) {     \
    const auto blocks = static_cast<std::uint32_t>(calls::bytes_of<T>(count) / ONE_BLK_SIZE);  \
    calls::Move call = calls::move_of(dst, src, false, DataCopyExtParams(1, blocks, 0, 0, 0)); \
    call.dropped_bytes = calls::bytes_of<T>(count) % ONE_BLK_SIZE;                             \
    calls::move(call);                                                                         \
  }
NPUSIM_DATA_COPY(LocalTensor, GlobalTensor)
NPUSIM_DATA_COPY(GlobalTensor, LocalTensor)
NPUSIM_DATA_COPY(LocalTensor, LocalTensor)

template <class T>
NPUSIM_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                               const DataCopyExtParams& params,
                               const DataCopyPadExtParams<T>& pad) {
  calls::move_padded(calls::move_of(dst, src, true, params), pad);
}
template <class T>
NPUSIM_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                               const DataCopyParams& params, const DataCopyPadParams& pad) {
  calls::move_padded(calls::move_of(dst, src, true, params), pad);
}
template <class T>
NPUSIM_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                               const DataCopyExtParams& params) {
  calls::move(calls::move_of(dst, src, true, params));
}
template <class T>
NPUSIM_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                               const DataCopyParams& params) {
  calls::move(calls::move_of(dst, src, true, params));
}

template <class T>
NPUSIM_INLINE void SetPadValue(T value) {
  calls::set(calls::Setting::pad_value, calls::bits_of(value));
}

#define NPUSIM_ATOMIC_MODE(Name, function)                                                    \
  template <class T>                                                                          \
  NPUSIM_INLINE void Name() {                                                                 \
    calls::set(calls::Setting::atomic, static_cast<std::uint64_t>(calls::Function::function), \
               static_cast<std::uint64_t>(calls::type_of<T>));                                \
  }
NPUSIM_ATOMIC_MODE(SetAtomicAdd, add)
NPUSIM_ATOMIC_MODE(SetAtomicMax, maximum)
NPUSIM_ATOMIC_MODE(SetAtomicMin, minimum)

template <class T>
NPUSIM_INLINE void SetAtomicType() {
  calls::set(calls::Setting::atomic_type, static_cast<std::uint64_t>(calls::type_of<T>));
}
NPUSIM_INLINE void SetAtomicNone() { calls::set(calls::Setting::atomic_none, 0); }
NPUSIM_INLINE void DisableDmaAtomic() { SetAtomicNone(); }

template <class T>
NPUSIM_INLINE void InitGlobalMemory(const GlobalTensor<T>& dst, std::uint64_t count,
                                    calls::Same<T> value) {
  calls::fill_memory(dst.address(), count, sizeof(T), calls::bits_of(value));
}
template <class T>
NPUSIM_INLINE void InitOutput(const GlobalTensor<T>& dst, std::uint32_t count,
                              calls::Same<T> value = 0) {
  InitGlobalMemory(dst, count, value);
}

}  // namespace AscendC
