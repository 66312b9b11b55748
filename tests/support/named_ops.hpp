// Short ways to write the stock operators that have no type of their own.
#pragma once

#include "kernels/op.hpp"

namespace npusim::named {

inline op::Named mat_mul(std::int64_t m, std::int64_t k, std::int64_t n, bool bias_relu = false) {
  if (bias_relu) return {"MatMulBiasRelu", {{m, k}, {k, n}, {n}}};
  return {"MatMul", {{m, k}, {k, n}}};
}

inline op::Named reduce_sum(const Dims& input) { return {"ReduceSum", {input}}; }

inline op::Named slice_transpose(const Dims& input, const Dims& offsets, const Dims& size,
                                 const Dims& perm, bool soft_sync = false) {
  op::Named both{"SliceTranspose", {input}, {{"offsets", offsets}, {"size", size}, {"perm", perm}}};
  if (soft_sync) both.attributes["sync"] = "soft";
  return both;
}

}  // namespace npusim::named
