// How a tiling function answers, with its plain struct as bytes or with a refusal, and how the
// vendor's hand-written kernels read such bytes.
#pragma once

#include <cstddef>
#include <cstring>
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
  data.resize(data.size() + bytes);
  std::memcpy(data.data() + data.size() - bytes, &value, bytes);
}

// Loads the data to the start of the unified buffer, in whole blocks, waits for it, and reads all
// but its first `known_bytes` word by word. Tiling that is compiled in costs none of that.
void load_tiling(isa::Core& core, DeviceAddress address, std::span<std::byte> out,
                 std::int64_t known_bytes = 0,
                 isa::Core::Where where = isa::Core::Where::current());

template <class T>
  requires std::is_trivially_copyable_v<T>
T load_tiling(isa::Core& core, DeviceAddress address,
              isa::Core::Where where = isa::Core::Where::current()) {
  T value{};
  load_tiling(core, address, std::as_writable_bytes(std::span(&value, 1)), 0, where);
  return value;
}

[[noreturn]] inline void refuse_small_buffer(const TilingRequest& request) {
  fail("ub.kib is {}, too small for any tile of {}", request.chip.ub_kib, op_name(request.op));
}

}  // namespace npusim::kernels
