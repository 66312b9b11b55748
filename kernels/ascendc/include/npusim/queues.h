// TPipe, which shares out the unified buffer, and the queues that pass its parts between pipes.
#pragma once

#include "npusim/elementwise.h"
#include "npusim/moves.h"
#include "npusim/sync.h"

namespace AscendC {

// The pipes that fill and drain a buffer that goes from one position to another.
constexpr calls::Route route_between(TPosition src, TPosition dst) {
  using calls::Unit;
  if (src == TPosition::GM) return {Unit::mte2, Unit::vector};
  if (dst == TPosition::GM) return {Unit::vector, Unit::mte3};
  return src == TPosition::MAX ? calls::Route{} : calls::Route{Unit::mte2, Unit::mte3};
}

template <TPosition Src, TPosition Dst, std::int32_t Depth, auto Mask = 0>
class TQueBind {
  static_assert((Src == TPosition::GM || Src >= TPosition::VECIN) &&
                    (Dst == TPosition::GM || Dst >= TPosition::VECIN),
                "npusim lacks the cube cores of Ascend C, and so their buffers");

 public:
  template <class T>
  NPUSIM_INLINE LocalTensor<T> AllocTensor() {
    return LocalTensor<T>(calls::allocate_buffer(number_));
  }
  template <class T>
  NPUSIM_INLINE void AllocTensor(LocalTensor<T>& tensor) {
    tensor = AllocTensor<T>();
  }
  template <class T>
  NPUSIM_INLINE void FreeTensor(const LocalTensor<T>& tensor) {
    constexpr calls::Route forward = route_between(Src, Dst);
    calls::free_buffer(tensor.piece.buffer, {forward.to, forward.from});
  }

  template <TPosition From, TPosition To, class T>
  NPUSIM_INLINE bool EnQue(const LocalTensor<T>& tensor) {
    constexpr calls::Route route = route_between(From, To);
    calls::enqueue(number_, tensor.piece.buffer, route);
    return true;
  }
  template <class T>
  NPUSIM_INLINE bool EnQue(const LocalTensor<T>& tensor) {
    return EnQue<Src, Dst, T>(tensor);
  }
  template <class T>
  NPUSIM_INLINE LocalTensor<T> DeQue() {
    return LocalTensor<T>(calls::dequeue(number_, 0));
  }
  template <TPosition From, TPosition To, class T>
  NPUSIM_INLINE LocalTensor<T> DeQue() {
    return DeQue<T>();
  }
  template <class T>
  NPUSIM_INLINE void DeQue(LocalTensor<T>& tensor) {
    tensor = LocalTensor<T>(calls::dequeue(number_, Depth == 0 ? tensor.piece.buffer : 0));
  }

  NPUSIM_INLINE std::int32_t GetTensorCountInQue() {
    return calls::count_in_queue(number_, calls::Holding::queued);
  }
  NPUSIM_INLINE bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
  NPUSIM_INLINE bool VacantInQue() {
    return calls::count_in_queue(number_, calls::Holding::vacant_places) > 0;
  }
  NPUSIM_INLINE bool HasIdleBuffer() {
    return calls::count_in_queue(number_, calls::Holding::free_buffers) > 0;
  }
  NPUSIM_INLINE void FreeAllEvent() { calls::await_freed_buffers(number_); }

 protected:
  friend class TPipe;
  std::uint32_t number_ = 0;
};

// A position at either end of the vector pipe's work. Any other has no pipe to wait for.
constexpr TPosition end_of_queue(TPosition position, TPosition beside_memory) {
  if (position == TPosition::VECCALC) return TPosition::MAX;
  return position == beside_memory ? TPosition::GM : position;
}

template <TPosition Position, std::int32_t Depth, auto Mask = 0>
class TQue : public TQueBind<end_of_queue(Position, TPosition::VECIN),
                             end_of_queue(Position, TPosition::VECOUT), Depth, Mask> {};

template <TPosition Position = TPosition::LCM>
class TBuf : public TQueBind<TPosition::MAX, Position, 1> {
 public:
  template <class T>
  NPUSIM_INLINE LocalTensor<T> Get() {
    return LocalTensor<T>(calls::whole_buffer(this->number_));
  }
  template <class T>
  NPUSIM_INLINE LocalTensor<T> Get(std::uint32_t size) {
    return GetWithOffset<T>(size, 0);
  }
  template <class T>
  NPUSIM_INLINE LocalTensor<T> GetWithOffset(std::uint32_t size, std::uint32_t offset_bytes) {
    LocalTensor<T> tensor = Get<std::uint8_t>()[offset_bytes].template ReinterpretCast<T>();
    tensor.SetSize(size);
    return tensor;
  }
};

NPUSIM_INLINE void InitSocState() {
  SetAtomicNone();
  SetMaskNorm();
  ResetMask();
}

class TPipe {
 public:
  NPUSIM_INLINE TPipe() : number_(calls::open_pipe(this)) {}
  NPUSIM_INLINE ~TPipe() { Destroy(); }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;

  NPUSIM_INLINE void Init() { Reset(); }
  NPUSIM_INLINE void Reset() { calls::empty_pipe(number_, false); }
  NPUSIM_INLINE void Destroy() { calls::empty_pipe(number_, true); }

  template <TPosition Src, TPosition Dst, std::int32_t Depth, auto Mask>
  NPUSIM_INLINE bool InitBuffer(TQueBind<Src, Dst, Depth, Mask>& queue, std::uint8_t buffers,
                                std::uint32_t bytes) {
    queue.number_ = calls::add_queue(number_, buffers, bytes, Depth);
    return true;
  }
  template <TPosition Position>
  NPUSIM_INLINE bool InitBuffer(TBuf<Position>& buffer, std::uint32_t bytes) {
    return InitBuffer(buffer, 1, bytes);
  }

  NPUSIM_INLINE TEventID FetchEventID(HardEvent event) {
    return static_cast<TEventID>(calls::find_event(route_of(event), false));
  }
  template <HardEvent Event>
  NPUSIM_INLINE TEventID FetchEventID() {
    return FetchEventID(Event);
  }
  template <HardEvent Event>
  NPUSIM_INLINE TEventID AllocEventID() {
    return static_cast<TEventID>(calls::find_event(route_of(Event), true));
  }
  template <HardEvent Event>
  NPUSIM_INLINE void ReleaseEventID(TEventID id) {
    calls::release_event(route_of(Event), id);
  }

 private:
  std::uint32_t number_;
};

}  // namespace AscendC

NPUSIM_INLINE AscendC::TPipe* GetTPipePtr() {
  return reinterpret_cast<AscendC::TPipe*>(
      npusim::ascendc::read_register(npusim::ascendc::Register::pipe));
}
