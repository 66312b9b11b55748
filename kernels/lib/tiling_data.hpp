// How a tiling function answers: with its plain struct as bytes, or with a refusal.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "kernels/kernel.hpp"

namespace npusim::kernels {

// Padding would carry stray host bytes to the device, so the struct must have none.
template <class T>
  requires std::has_unique_object_representations_v<T>
void append_bytes(std::vector<std::byte>& data, const T& value, std::size_t bytes = sizeof(T)) {
  const auto all = std::as_bytes(std::span(&value, 1)).first(bytes);
  data.insert(data.end(), all.begin(), all.end());
}

[[noreturn]] inline void refuse_small_buffer(const TilingRequest& request) {
  fail("ub.kib is {}, too small for any tile of {}", request.chip.ub_kib, op_name(request.op));
}

}  // namespace npusim::kernels
