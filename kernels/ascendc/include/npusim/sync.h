// Flags and barriers within a core, meetings of cores, and the scalar unit's cache.
#pragma once

#include "npusim/tensors.h"

namespace AscendC {

enum class HardEvent : std::uint8_t {
  MTE2_V = 4,
  V_MTE2 = 5,
  MTE3_V = 6,
  V_MTE3 = 7,
  V_V = 10,
  MTE3_MTE2 = 19,
  MTE2_MTE3 = 20,
  S_V = 21,
  V_S = 22,
  S_MTE2 = 23,
  MTE2_S = 24,
  S_MTE3 = 25,
  MTE3_S = 26,
};
using TEventID = std::int8_t;

NPUSIM_INLINE constexpr calls::Route route_of(HardEvent event) {
  using calls::Unit;
  switch (event) {
    case HardEvent::MTE2_V: return {Unit::mte2, Unit::vector};
    case HardEvent::V_MTE2: return {Unit::vector, Unit::mte2};
    case HardEvent::MTE3_V: return {Unit::mte3, Unit::vector};
    case HardEvent::V_MTE3: return {Unit::vector, Unit::mte3};
    case HardEvent::V_V: return {Unit::vector, Unit::vector};
    case HardEvent::MTE3_MTE2: return {Unit::mte3, Unit::mte2};
    case HardEvent::MTE2_MTE3: return {Unit::mte2, Unit::mte3};
    case HardEvent::S_V: return {Unit::scalar, Unit::vector};
    case HardEvent::V_S: return {Unit::vector, Unit::scalar};
    case HardEvent::S_MTE2: return {Unit::scalar, Unit::mte2};
    case HardEvent::MTE2_S: return {Unit::mte2, Unit::scalar};
    case HardEvent::S_MTE3: return {Unit::scalar, Unit::mte3};
    case HardEvent::MTE3_S: return {Unit::mte3, Unit::scalar};
  }
  return {};
}

template <HardEvent Event>
NPUSIM_INLINE void SetFlag(std::int32_t id) {
  calls::set_event(route_of(Event), id);
}
template <HardEvent Event>
NPUSIM_INLINE void WaitFlag(std::int32_t id) {
  calls::wait_event(route_of(Event), id);
}
template <pipe_t Pipe>
NPUSIM_INLINE void PipeBarrier() {
  calls::barrier(static_cast<calls::Unit>(Pipe));
}

template <bool OnlyVectorCores = true>
NPUSIM_INLINE void SyncAll() {
  calls::meet_by_hardware();
}
template <bool OnlyVectorCores = true>
NPUSIM_INLINE void SyncAll(const GlobalTensor<std::int32_t>& slots,
                           const LocalTensor<std::int32_t>& /*scratch*/, std::int32_t cores = 0) {
  calls::meet_in_memory(slots.address(), cores);
}
template <std::uint8_t Mode, pipe_t Pipe>
NPUSIM_INLINE void CrossCoreSetFlag(std::uint16_t id) {
  calls::signal_cores(Mode, static_cast<calls::Unit>(Pipe), id);
}
template <std::uint8_t Mode = 0, pipe_t Pipe = PIPE_S>
NPUSIM_INLINE void CrossCoreWaitFlag(std::uint16_t id) {
  calls::await_cores(id);
}

enum class CacheLine : std::uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : std::uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <class T, CacheLine Lines, DcciDst = DcciDst::CACHELINE_OUT>
NPUSIM_INLINE void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
  calls::clean_cache(tensor.address(), Lines == CacheLine::ENTIRE_DATA_CACHE);
}
// The unified buffer is not cached.
template <class T, CacheLine Lines, DcciDst = DcciDst::CACHELINE_UB>
NPUSIM_INLINE void DataCacheCleanAndInvalid(const LocalTensor<T>& /*tensor*/) {}

}  // namespace AscendC

NPUSIM_INLINE void pipe_barrier(pipe_t pipe) {
  npusim::ascendc::barrier(static_cast<npusim::ascendc::Unit>(pipe));
}
NPUSIM_INLINE void set_flag(pipe_t from, pipe_t to, std::int32_t id) {
  using npusim::ascendc::Unit;
  npusim::ascendc::set_event({static_cast<Unit>(from), static_cast<Unit>(to)}, id);
}
NPUSIM_INLINE void wait_flag(pipe_t from, pipe_t to, std::int32_t id) {
  using npusim::ascendc::Unit;
  npusim::ascendc::wait_event({static_cast<Unit>(from), static_cast<Unit>(to)}, id);
}
