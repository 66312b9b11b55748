// Random copy requests, for use inside a RapidCheck property.
#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

#include "host_rt/planners/planner.hpp"
#include "tests/support/draws.hpp"

namespace npusim::random_requests {

using draws::between;

inline bool one_in(std::int64_t chances) { return between(1, chances) == chances; }

// A stepped, flipped and permuted window into a dense tensor. No element appears twice.
inline TensorLayout window(const Dims& shape, DType dtype) {
  Dims order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::int64_t i = std::ssize(order) - 1; i > 0; --i) {
    if (one_in(2)) std::swap(order[i], order[between(0, i)]);
  }
  TensorLayout layout{dtype, {shape, Dims(shape.size())}, 1};
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const std::int64_t step = one_in(6) ? between(2, 3) : 1;
    const std::int64_t spare = one_in(4) ? between(1, 5) : 0;
    const std::int64_t stride = layout.storage_elements * step;
    const bool flipped = one_in(12);
    layout.view.strides[*axis] = flipped ? -stride : stride;
    layout.view.offset +=
        between(0, spare) * layout.storage_elements + (flipped ? (shape[*axis] - 1) * stride : 0);
    layout.storage_elements *= shape[*axis] * step + spare;
  }
  return layout;
}

// Half of them copy into a view, which may need a cast or a broadcast.
inline CopyRequest request(std::int64_t max_elements) {
  const auto castable = rc::gen::element(DType::boolean, DType::int8, DType::float16, DType::int32,
                                         DType::float32, DType::int64);
  Dims shape(between(0, 5));
  for (std::int64_t& extent : shape) {
    extent = std::min(one_in(5) ? between(1, 9) * 8 : between(1, 7), max_elements);
    max_elements /= extent;
  }
  CopyRequest made{window(shape, one_in(8) ? DType::complex128 : *castable)};
  View& src = made.src.view;
  for (std::int64_t& stride : src.strides) {
    if (one_in(8)) stride = one_in(3) && stride > 0 ? between(1, stride) : 0;
  }
  if (one_in(2)) return made;

  made.dst = window(shape, is_castable(made.src.dtype) && one_in(4) ? *castable : made.src.dtype);
  if (!shape.empty() && one_in(5)) src.shape[between(0, std::ssize(shape) - 1)] = 1;
  if (!shape.empty() && one_in(8)) {
    src.shape.erase(src.shape.begin());
    src.strides.erase(src.strides.begin());
  }
  return made;
}

inline std::string describe(const TensorLayout& layout) {
  return std::string(dtype_name(layout.dtype)) + format_dims(layout.view.shape) + " strides " +
         format_dims(layout.view.strides) + " offset " + std::to_string(layout.view.offset) +
         " storage " + std::to_string(layout.storage_elements);
}

inline std::string describe(const CopyRequest& copy) {
  return describe(copy.src) + (copy.dst ? " into " + describe(*copy.dst) : "");
}

}  // namespace npusim::random_requests
