// Writes what it is given into y, a word each.
#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR bias, GM_ADDR list, GM_ADDR y,
                                            GM_ADDR workspace, GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  const auto words = [](GM_ADDR address) { return reinterpret_cast<__gm__ DTYPE_X*>(address); };
  __gm__ DTYPE_Y* out = words(y);
  const auto put = [&](auto... values) { ((*out++ = values), ...); };
  put(sizeof(tiling), tiling.host_bytes, tiling.cores);
  put(tiling.number >> 32, tiling.inner.factor * 10, tiling.inner.flag, tiling.letters);
  put(tiling.sizes[0], tiling.sizes[2], words(x)[0], words(x)[1]);
  if (TILING_KEY_IS(11)) {
    put(words(bias)[0]);
  } else if (TILING_KEY_IS(10)) {
    put(-1);
  }
  AscendC::ListTensorDesc tensors(list);
  put(tensors.GetSize(), *tensors.GetDataPtr<DTYPE_LIST>(1));
  words(workspace)[15] = 99;
  put(words(AscendC::GetUserWorkspace(workspace))[15]);
}
