// The vector calls that move elements to other places.
#pragma once

#include "npusim/elementwise.h"

namespace AscendC {

inline constexpr std::int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

template <class T>
NPUSIM_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  calls::transpose_tile(sizeof(T), dst.piece.address, src.piece.address);
}

struct TransDataTo5HDParams {
  NPUSIM_INLINE constexpr TransDataTo5HDParams() {}
  NPUSIM_INLINE constexpr TransDataTo5HDParams(bool dst_high, bool src_high, std::uint8_t repeats,
                                               std::uint16_t dst_stride, std::uint16_t src_stride)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeats),
        dstRepStride(dst_stride),
        srcRepStride(src_stride) {}

  template <class T>
  NPUSIM_INLINE void transpose(calls::BlockLists::Form form, std::uint64_t dst,
                               std::uint64_t src) const {
    calls::transpose_blocks({form, dst, src, sizeof(T), repeatTimes, dstRepStride, srcRepStride,
                             dstHighHalf, srcHighHalf});
  }

  bool dstHighHalf = false;
  bool srcHighHalf = false;
  std::uint8_t repeatTimes = 1;
  std::uint16_t dstRepStride = 0;
  std::uint16_t srcRepStride = 0;
};

template <class T>
NPUSIM_INLINE void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                                  const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE],
                                  const TransDataTo5HDParams& params) {
  params.transpose<T>(calls::BlockLists::Form::pieces, reinterpret_cast<std::uint64_t>(dst),
                      reinterpret_cast<std::uint64_t>(src));
}
template <class T>
NPUSIM_INLINE void TransDataTo5HD(const std::uint64_t* dst, const std::uint64_t* src,
                                  const TransDataTo5HDParams& params) {
  params.transpose<T>(calls::BlockLists::Form::pointers, reinterpret_cast<std::uint64_t>(dst),
                      reinterpret_cast<std::uint64_t>(src));
}
template <class T>
NPUSIM_INLINE void TransDataTo5HD(const LocalTensor<std::uint64_t>& dst,
                                  const LocalTensor<std::uint64_t>& src,
                                  const TransDataTo5HDParams& params) {
  params.transpose<T>(calls::BlockLists::Form::in_buffer, dst.GetPhyAddr(), src.GetPhyAddr());
}

struct BrcbRepeatParams {
  NPUSIM_INLINE constexpr BrcbRepeatParams() {}
  NPUSIM_INLINE constexpr BrcbRepeatParams(std::uint16_t block_stride, std::uint16_t repeat_stride)
      : dstBlkStride(block_stride), dstRepStride(repeat_stride) {}

  std::uint16_t dstBlkStride = 1;
  std::uint16_t dstRepStride = 8;
};

template <class T>
NPUSIM_INLINE void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, std::uint8_t repeats,
                        const BrcbRepeatParams& strides) {
  calls::broadcast_blocks(sizeof(T),
                          {dst.piece.address, strides.dstBlkStride, strides.dstRepStride},
                          src.piece.address, repeats);
}

template <class T>
NPUSIM_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                          const LocalTensor<std::uint32_t>& offsets, std::uint32_t base_bytes,
                          std::uint32_t count) {
  calls::gather(sizeof(T), {dst.piece.address},
                src.template ReinterpretCast<std::uint8_t>()[base_bytes].piece,
                offsets.piece.address, calls::counted(count));
}
template <class T>
NPUSIM_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                          const LocalTensor<std::uint32_t>& offsets, std::uint32_t base_bytes,
                          calls::MaskArgument lanes, std::uint8_t repeats,
                          std::uint16_t repeat_stride) {
  calls::gather(sizeof(T), {dst.piece.address, 1, repeat_stride},
                src.template ReinterpretCast<std::uint8_t>()[base_bytes].piece,
                offsets.piece.address, lanes.repeated<true>(repeats));
}

struct GatherMaskParams {
  NPUSIM_INLINE constexpr GatherMaskParams() {}
  NPUSIM_INLINE constexpr GatherMaskParams(std::uint8_t block_stride, std::uint16_t repeats,
                                           std::uint16_t repeat_stride, std::uint8_t pattern_stride)
      : src0BlockStride(block_stride),
        repeatTimes(repeats),
        src0RepeatStride(repeat_stride),
        src1RepeatStride(pattern_stride) {}

  std::uint8_t src0BlockStride = 1;
  std::uint16_t repeatTimes = 0;
  std::uint16_t src0RepeatStride = 8;
  std::uint8_t src1RepeatStride = 8;
};

template <class T, class U>
NPUSIM_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                              const LocalTensor<U>& pattern, bool counts, std::uint32_t count,
                              const GatherMaskParams& params, std::uint64_t& kept) {
  kept = calls::gather_masked({sizeof(T),
                               dst.piece.address,
                               {src.piece.address, params.src0BlockStride, params.src0RepeatStride},
                               params.repeatTimes,
                               counts,
                               count,
                               0,
                               {pattern.piece.address, 1, params.src1RepeatStride}});
}
template <class T>
NPUSIM_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                              std::uint8_t pattern, bool counts, std::uint32_t count,
                              const GatherMaskParams& params, std::uint64_t& kept) {
  kept = calls::gather_masked({sizeof(T),
                               dst.piece.address,
                               {src.piece.address, params.src0BlockStride, params.src0RepeatStride},
                               params.repeatTimes,
                               counts,
                               count,
                               pattern == 0 ? 256U : pattern,
                               {}});
}

}  // namespace AscendC
