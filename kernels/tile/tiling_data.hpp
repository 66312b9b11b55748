// Turns a kernel's plain struct into the bytes of its tiling data.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace npusim::kernels {

// Padding would carry stray host bytes to the device, so the struct must have none.
template <class T>
  requires std::has_unique_object_representations_v<T>
void append_bytes(std::vector<std::byte>& data, const T& value, std::size_t bytes = sizeof(T)) {
  const auto all = std::as_bytes(std::span(&value, 1)).first(bytes);
  data.insert(data.end(), all.begin(), all.end());
}

}  // namespace npusim::kernels
