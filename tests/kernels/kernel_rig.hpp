// Runs one stock kernel on a checking device, and gives tests their data and expected results.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "kernels/kernel.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "tests/support/bare_host.hpp"

namespace npusim::test {

using Bytes = std::vector<std::uint8_t>;

inline Bytes random_bytes(std::int64_t count, unsigned seed) {
  std::minstd_rand engine(seed);
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(engine() >> 8);
  return bytes;
}

inline Chip chip_with(const std::string& preset, const std::vector<std::string>& settings = {}) {
  Chip chip = load_chip(preset);
  apply_settings(chip, settings);
  return chip;
}

inline const Kernel& stock_kernel(const std::string& name) {
  return stock_kernels().at(std::ranges::find(stock_kernels(), name, &Kernel::name) -
                            stock_kernels().begin());
}

inline Tiling tile_op(const Op& op, DType dtype, const Chip& chip) {
  validate_op(op, dtype);
  return stock_kernel(kernel_name(op)).tile({op, dtype, chip, chip.vector_cores});
}

// What `dst` holds once the one view is copied into the other, an element at a time.
inline Bytes copied(const Bytes& src, const View& from, Bytes dst, const View& to, DType dtype) {
  const std::int64_t size = element_bytes(dtype);
  for (std::int64_t flat = 0, count = element_count(to.shape); flat < count; ++flat) {
    std::int64_t read = from.offset;
    std::int64_t written = to.offset;
    for (std::int64_t axis = std::ssize(to.shape) - 1, rest = flat; rest > 0; --axis) {
      read += rest % to.shape[axis] * from.strides[axis];
      written += rest % to.shape[axis] * to.strides[axis];
      rest /= to.shape[axis];
    }
    std::memcpy(&dst[written * size], &src[read * size], size);
  }
  return dst;
}

// Empty for equal bytes. A whole tensor would drown a failure's message.
inline std::string first_difference(const Bytes& actual, const Bytes& expected) {
  if (actual == expected) return "";
  const auto at = std::ranges::mismatch(actual, expected).in1 - actual.begin();
  return "byte " + std::to_string(at) + " of " + std::to_string(expected.size()) + " differs";
}

class KernelRig {
 public:
  explicit KernelRig(const Chip& chip) : host(chip) {}

  // Launches the kernel on operands that are already on the device.
  void launch(const Kernel& kernel, const Op& op, DType dtype, std::vector<DeviceAddress> slots) {
    const Chip& chip = host.device.chip();
    tiling = kernel.tile({op, dtype, chip, chip.vector_cores});
    if (std::ssize(tiling.data) > kernel.max_tiling_bytes) fail("the tiling data is too large");
    if (tiling.route != Route::cores) fail("{} does not run on the cores", op_name(op));
    std::vector<std::byte> data = tiling.data;
    data.resize(kernel.max_tiling_bytes);
    slots.push_back(host.upload(data, Contents::control));
    if (kernel.reports_overflow) slots.push_back(overflow_flag);
    const auto variant = std::ranges::find(kernel.variants, tiling.key, &KernelVariant::key);
    record = host.run(kernel.variants.at(variant - kernel.variants.begin()).vector, tiling.blocks,
                      slots);
  }

  // Returns the destination storage afterwards. Both operands start `skew` elements into their
  // allocations, and those elements are part of `src` and `dst`.
  Bytes run(const Op& op, DType dtype, const Bytes& src, const Bytes& dst, std::int64_t skew = 0) {
    validate_op(op, dtype);
    host.reset();
    const DeviceAddress input = host.upload(src);
    const DeviceAddress output = host.upload(dst);
    overflow_flag = host.upload(std::vector<std::uint32_t>{0}, Contents::control);
    launch(stock_kernel(kernel_name(op)), op, dtype,
           {input + skew * element_bytes(dtype),
            output + skew * element_bytes(output_dtype(op, dtype))});
    return host.download<std::uint8_t>(output, std::ssize(dst));
  }

  // Runs an operator that copies `from` to `to`, and compares the whole destination storage.
  std::string copy_error(const Op& op, DType dtype, const View& from, const View& to) {
    const std::int64_t size = element_bytes(dtype);
    Dims input = input_shapes(op).front();
    const Bytes src = random_bytes(element_count(input) * size, 1);
    const Bytes dst = random_bytes((least_storage(to) + 40) * size, 2);
    return first_difference(run(op, dtype, src, dst), copied(src, from, dst, to, dtype));
  }

  BareHost host;
  DeviceAddress overflow_flag{};
  Tiling tiling;
  TaskRecord record;
};

}  // namespace npusim::test
