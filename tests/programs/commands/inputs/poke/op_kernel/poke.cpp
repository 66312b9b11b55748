#include "kernel_operator.h"

extern "C" __global__ __aicore__ void poke(GM_ADDR x, GM_ADDR /*workspace*/, GM_ADDR /*tiling*/) {
  auto* words = reinterpret_cast<__gm__ int32_t*>(x);
  words[0] = words[1] = 7;
}
