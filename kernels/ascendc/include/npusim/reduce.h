// Sums, maxima and minima: of pairs, of blocks, of repeats, and of a whole tensor.
#pragma once

#include "npusim/elementwise.h"

namespace AscendC {

enum class ReduceOrder : std::uint8_t {
  ORDER_VALUE_INDEX,
  ORDER_INDEX_VALUE,
  ORDER_ONLY_VALUE,
  ORDER_ONLY_INDEX,
};
enum class ReduceType : std::uint8_t { SUM, MAX, MIN };

}  // namespace AscendC

namespace npusim::ascendc {

enum class Group : std::uint8_t { pair, block, repeat };

template <class T>
NPUSIM_INLINE Reduction reduction_of(const char* name, AscendC::ReduceType kind, Group group,
                                     AscendC::ReduceOrder order, Mask mask,
                                     const AscendC::LocalTensor<T>& dst,
                                     const AscendC::LocalTensor<T>& src,
                                     std::uint32_t dst_stride = 1, std::uint32_t block_stride = 1,
                                     std::uint32_t repeat_stride = 8) {
  using AscendC::ReduceType;
  const bool sums = kind == ReduceType::SUM;
  return {name,
          sums                      ? Function::add
          : kind == ReduceType::MAX ? Function::maximum
                                    : Function::minimum,
          type_of<T>,
          mask,
          dst.piece.address,
          {src.piece.address, block_stride, repeat_stride},
          static_cast<std::uint8_t>(group),
          static_cast<std::uint8_t>(sums ? AscendC::ReduceOrder::ORDER_ONLY_VALUE : order),
          dst_stride};
}

}  // namespace npusim::ascendc

namespace AscendC {

// The older names of block and pair reductions take the repeats before the mask.
#define NPUSIM_REDUCE_IN_PARTS(head, Name, first, second, kind, group, order, ...)             \
  template <NPUSIM_LIST head, bool SetsMask = true>                                            \
  NPUSIM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, first, second, \
                          std::int32_t dst_stride, std::int32_t block_stride,                  \
                          std::int32_t repeat_stride __VA_OPT__(, ) __VA_ARGS__) {             \
    calls::reduce(calls::reduction_of(#Name, kind, calls::Group::group, order,                 \
                                      lanes.repeated<SetsMask>(repeats), dst, src, dst_stride, \
                                      block_stride, repeat_stride));                           \
  }
#define NPUSIM_REDUCE_REPEATS(head, Name, kind)                                             \
  NPUSIM_REDUCE_IN_PARTS(head, Name, calls::MaskArgument lanes, std::int32_t repeats, kind, \
                         repeat, order, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX)
#define NPUSIM_REDUCE_GROUPS(Name, kind, group)                                            \
  NPUSIM_REDUCE_IN_PARTS((class T), Name, std::int32_t repeats, calls::MaskArgument lanes, \
                         ReduceType::kind, group, ReduceOrder::ORDER_ONLY_VALUE)
NPUSIM_REDUCE_REPEATS((class T), WholeReduceSum, ReduceType::SUM)
NPUSIM_REDUCE_REPEATS((class T), WholeReduceMax, ReduceType::MAX)
NPUSIM_REDUCE_REPEATS((class T), WholeReduceMin, ReduceType::MIN)
NPUSIM_REDUCE_REPEATS((ReduceType Kind, class T, class U = T), ReduceRepeat, Kind)
NPUSIM_REDUCE_GROUPS(BlockReduceSum, SUM, block)
NPUSIM_REDUCE_GROUPS(BlockReduceMax, MAX, block)
NPUSIM_REDUCE_GROUPS(BlockReduceMin, MIN, block)
NPUSIM_REDUCE_GROUPS(PairReduceSum, SUM, pair)
NPUSIM_REDUCE_IN_PARTS((ReduceType Kind, class T, class U = T), ReduceDataBlock,
                       calls::MaskArgument lanes, std::int32_t repeats, Kind, block,
                       ReduceOrder::ORDER_ONLY_VALUE)

// With an index, that is the second element of the result.
#define NPUSIM_REDUCE_ALL(Name, kind)                                                      \
  template <class T, bool SetsMask = true>                                                 \
  NPUSIM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,            \
                          const LocalTensor<T>& scratch, std::int32_t count,               \
                          bool with_index = false) {                                       \
    calls::reduce_all(calls::reduction_of(#Name, ReduceType::kind, calls::Group::repeat,   \
                                          static_cast<ReduceOrder>(2 * !with_index),       \
                                          calls::counted<SetsMask>(count), dst, src),      \
                      scratch.piece.address);                                              \
  }                                                                                        \
  template <class T>                                                                       \
  NPUSIM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,            \
                          const LocalTensor<T>& scratch, calls::MaskArgument lanes,        \
                          std::int32_t repeats, std::int32_t repeat_stride,                \
                          bool with_index = false) {                                       \
    calls::reduce_all(                                                                     \
        calls::reduction_of(#Name, ReduceType::kind, calls::Group::repeat,                 \
                            static_cast<ReduceOrder>(2 * !with_index),                     \
                            lanes.repeated<true>(repeats), dst, src, 1, 1, repeat_stride), \
        scratch.piece.address);                                                            \
  }
NPUSIM_REDUCE_ALL(ReduceSum, SUM)
NPUSIM_REDUCE_ALL(ReduceMax, MAX)
NPUSIM_REDUCE_ALL(ReduceMin, MIN)

}  // namespace AscendC
