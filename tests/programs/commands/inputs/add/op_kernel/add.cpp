// Adds, unless -DWRONG makes it subtract.
#include "add_tiling.h"
#include "kernel_operator.h"

using namespace AscendC;

template <class T, uint32_t TILE, bool RAGGED>
__global__ __aicore__ void add(GM_ADDR x1, GM_ADDR x2, GM_ADDR y, GM_ADDR, GM_ADDR address) {
  REGISTER_TILING_DEFAULT(AddTiling);
  GET_TILING_DATA_WITH_STRUCT(AddTiling, tiling, address);
  GlobalTensor<T> left, right, sums;
  left.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x1));
  right.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x2));
  sums.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
  const LocalTensor<T> a(TPosition::VECCALC, 0, 2 * TILE);
  const uint32_t all = tiling.tensors[1].count;
  for (uint32_t start = GetBlockIdx() * TILE; start < all; start += GetBlockNum() * TILE) {
    const uint32_t count = RAGGED ? min(all - start, TILE) : TILE;
    const DataCopyExtParams exactly(1, count * sizeof(T), 0, 0, 0);
    DataCopyPad(a, left[start], exactly, {});
    DataCopyPad(a[TILE], right[start], exactly, {});
    PipeBarrier<PIPE_ALL>();
#ifdef WRONG
    Sub(a, a, a[TILE], count);
#else
    Add(a, a, a[TILE], count);
#endif
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(sums[start], a, exactly);
    PipeBarrier<PIPE_ALL>();
  }
}
