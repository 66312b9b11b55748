// Moves an element at a time.
#include "kernel_operator.h"

struct Shape {
  int64_t extents[3];
};

extern "C" __global__ __aicore__ void transpose(GM_ADDR x, GM_ADDR perm, GM_ADDR y, GM_ADDR,
                                                GM_ADDR address) {
  GET_TILING_DATA_WITH_STRUCT(Shape, shape, address);
  const int64_t strides[] = {shape.extents[1] * shape.extents[2], shape.extents[2], 1};
  for (int64_t to = 0; to < shape.extents[0] * strides[0]; ++to) {
    int64_t from = 0;
    for (int64_t axis = 2, rest = to; axis >= 0; --axis) {
      const int64_t source = reinterpret_cast<__gm__ int64_t*>(perm)[axis];
      from += rest % shape.extents[source] * strides[source];
      rest /= shape.extents[source];
    }
    reinterpret_cast<__gm__ int32_t*>(y)[to] = reinterpret_cast<__gm__ int32_t*>(x)[from];
  }
}
