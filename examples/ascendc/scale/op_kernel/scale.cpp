// The kernel of Scale. It is compiled once for each combination of types.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR /*workspace*/,
                                            GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  GlobalTensor<DTYPE_X> from, to;
  from.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(x));
  to.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(y));

  TPipe pipe;
  TQue<TPosition::VECIN, 1> inputs;
  TQue<TPosition::VECOUT, 1> outputs;
  pipe.InitBuffer(inputs, 2, tiling.tile * sizeof(DTYPE_X));
  pipe.InitBuffer(outputs, 2, tiling.tile * sizeof(DTYPE_X));

  const uint64_t step = GetBlockNum() * tiling.tile;
  for (uint64_t start = GetBlockIdx() * tiling.tile; start < tiling.count; start += step) {
    const auto count = static_cast<int32_t>(min(tiling.count - start, tiling.tile));
    const DataCopyExtParams exactly(1, count * sizeof(DTYPE_X), 0, 0, 0);

    LocalTensor<DTYPE_X> in = inputs.AllocTensor<DTYPE_X>();
    DataCopyPad(in, from[start], exactly, {});
    inputs.EnQue(in);

    in = inputs.DeQue<DTYPE_X>();
    LocalTensor<DTYPE_X> out = outputs.AllocTensor<DTYPE_X>();
    Muls(out, in, static_cast<DTYPE_X>(tiling.factor), count);
    outputs.EnQue(out);
    inputs.FreeTensor(in);

    out = outputs.DeQue<DTYPE_X>();
    DataCopyPad(to[start], out, exactly);
    outputs.FreeTensor(out);
  }
}
