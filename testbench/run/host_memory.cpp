#include "testbench/run/host_memory.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "testbench/run/host_limits.hpp"

namespace npusim {
namespace {

// At most the pages that the view reaches across, and at most two for each piece of it that is
// smaller than a page.
std::int64_t touched_bytes(const TensorLayout& layout) {
  const View& view = layout.view;
  if (element_count(view.shape) == 0) return 0;
  const std::int64_t item_bytes = element_bytes(layout.dtype);
  double pieces = 1;
  std::int64_t piece_bytes = item_bytes;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1) continue;
    const std::int64_t pitch_bytes = std::abs(view.strides[axis]) * item_bytes;
    if (pitch_bytes > DeviceMemory::page_bytes) {
      pieces *= static_cast<double>(view.shape[axis]);
    } else {
      piece_bytes += (view.shape[axis] - 1) * pitch_bytes;
    }
  }
  const auto [first, last] = reach(view);
  return static_cast<std::int64_t>(
      std::min(static_cast<double>((last - first + 1) * item_bytes),
               pieces * static_cast<double>(piece_bytes + DeviceMemory::page_bytes)));
}

// --check keeps the last writer of each byte, and the last reader of each block.
std::int64_t history_bytes(const reference::Operands& operands, const RunOptions& options,
                           [[maybe_unused]] const Chip& chip, std::int64_t workspace_bytes) {
  if (!options.device.check) return 0;
  constexpr std::int64_t per_written_byte = 5;
  std::int64_t bytes = per_written_byte * (touched_bytes(operands.output) + workspace_bytes);
  for (const TensorLayout& input : operands.inputs) {
    bytes += options.transfers ? per_written_byte * reference::storage_bytes(input)
                               : touched_bytes(input) / 2;
  }
  return bytes;
}

}  // namespace

std::int64_t host_bytes_needed(const Case& item, const reference::Operands& operands,
                               const RunOptions& options, const Chip& chip,
                               std::int64_t workspace_bytes) {
  std::int64_t bytes = history_bytes(operands, options, chip, workspace_bytes);
  if (options.device.timing_only) return bytes;
  const std::int64_t source_bytes =
      operands.source_elements() * element_bytes(operands.inputs.front().dtype);
  const std::int64_t output_bytes = reference::storage_bytes(operands.output);
  bytes += touched_bytes(operands.output) + workspace_bytes;
  if (!item.data_path.empty()) bytes += source_bytes;
  if (!item.expect_path.empty())
    bytes += byte_size(operands.output.view.shape, operands.output.dtype);
  // The host's copy of the source is gone by the time that the result comes back.
  if (options.transfers) bytes += source_bytes + std::max(source_bytes, output_bytes);
  // The reference keeps the second matrix of a product, as float32.
  if (operands.inputs.size() > 1) bytes += 2 * reference::storage_bytes(operands.inputs[1]);
  return bytes;
}

std::optional<std::string> find_host_shortage(std::int64_t case_bytes,
                                              const HostFootprint& platform) {
  // Device memory grows by slabs, and results and messages need room too.
  constexpr std::int64_t margin_bytes = 24 * mib;
  const auto shortage = [&](std::int64_t chip_bytes, std::int64_t available_bytes,
                            std::string_view limit) -> std::optional<std::string> {
    const std::int64_t needed_bytes = case_bytes + chip_bytes + margin_bytes;
    if (needed_bytes <= available_bytes) return std::nullopt;
    return fmt::format("this case needs about {} of host memory, and only {} is available{}; {}",
                       format_bytes(needed_bytes), format_bytes(available_bytes), limit,
                       case_bytes > chip_bytes
                           ? "--timing-only, without --check, gives the same times"
                           : fmt::format("{} of it is for the chip's cores, buffers and L2",
                                         format_bytes(chip_bytes)));
  };
  if (auto found = shortage(platform.resident_bytes, free_host_bytes(), "")) return found;
  return shortage(platform.mapped_bytes, mappable_bytes(), " under ulimit");
}

}  // namespace npusim
