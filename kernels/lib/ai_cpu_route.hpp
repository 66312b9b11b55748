// What the vendor's layout operators leave to the AI CPU.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "kernels/kernel.hpp"

namespace npusim::kernels {

// The types that nearly all of them take on the cores.
inline bool is_core_type(DType dtype, const Chip& chip) {
  if (dtype == DType::bfloat16) return chip.vector_has_bfloat16;
  if (dtype == DType::float8_e5m2 || dtype == DType::float8_e4m3fn || dtype == DType::hifloat8) {
    return chip.vector_has_float8;
  }
  return is_opaque(dtype) || (is_castable(dtype) && dtype != DType::float64);
}

// Transpose lists bfloat16 on every chip.
inline bool is_transposed_on_cores(DType dtype, const Chip& chip) {
  return dtype == DType::bfloat16 || is_core_type(dtype, chip);
}

// Those that AsStrided and StridedSlice take.
inline bool is_strided_core_type(DType dtype, const Chip& chip) {
  return is_core_type(dtype, chip) || dtype == DType::complex32 || dtype == DType::complex64;
}

// Those that BroadcastTo takes, and so all of them.
inline bool is_broadcast_core_type(DType dtype, const Chip& chip) {
  using enum DType;
  return is_core_type(dtype, chip) && dtype != int16 && dtype != uint16 && dtype != bits16 &&
         dtype != uint64;
}

// The vendor lists 90 pairs. That these are the ones is inferred from its summary of them.
inline bool casts_on_cores(DType from, DType to, const Chip& chip) {
  using enum DType;
  if (!is_core_type(from, chip) || !is_core_type(to, chip) || from == uint64 || to == uint64) {
    return false;
  }
  if (is_float(from) == is_float(to)) return true;
  const auto [real, integer] = is_float(from) ? std::pair(from, to) : std::pair(to, from);
  return integer != uint16 && integer != uint32 && (integer != int16 || real != bfloat16);
}

inline Tiling on_ai_cpu(std::string why) {
  return {.strategy = "AI CPU", .remark = std::move(why), .route = Route::ai_cpu};
}

inline Tiling refused_type(const TilingRequest& request) {
  return on_ai_cpu(
      fmt::format("the vendor's kernel for the cores does not take {}", dtype_name(request.dtype)));
}

}  // namespace npusim::kernels
