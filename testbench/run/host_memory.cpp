#include "testbench/run/host_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "base/error.hpp"

namespace npusim {
namespace {

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max() / 2;

// The number after `key`, or without a key the first word, in a file of the kernel's.
std::optional<std::int64_t> read_figure(const std::string& path, std::string_view key = "") {
  std::ifstream file(path);
  for (std::string word; !key.empty() && word != key && file >> word;) {
  }
  std::int64_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

// A limit may be set on the group of this process or on any above it, as Slurm does.
std::int64_t free_in_control_group() {
  std::ifstream groups("/proc/self/cgroup");
  std::string line;
  while (std::getline(groups, line) && !line.starts_with("0::/")) {
  }
  if (!groups) return unlimited;
  std::int64_t least = unlimited;
  for (std::string group = line.substr(3);; group.erase(group.rfind('/'))) {
    const std::string folder = "/sys/fs/cgroup" + group;
    if (const auto limit = read_figure(folder + "/memory.max")) {
      least = std::min(least, *limit - read_figure(folder + "/memory.stat", "anon").value_or(0));
    }
    if (group.empty()) return least;
  }
}

std::int64_t process_limit_bytes() {
  rlim_t least = unlimited;
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) least = std::min(least, limit.rlim_cur);
  }
  return static_cast<std::int64_t>(least);
}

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
                           std::int64_t workspace_bytes) {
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
                               const RunOptions& options, std::int64_t workspace_bytes) {
  std::int64_t bytes = history_bytes(operands, options, workspace_bytes);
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

std::int64_t free_host_bytes() {
  const auto available_kib = read_figure("/proc/meminfo", "MemAvailable:");
  return std::min(available_kib ? *available_kib * kib : unlimited, free_in_control_group());
}

void require_host_bytes(std::int64_t bytes) {
  if (bytes < process_overhead_bytes) return;
  // Pages that earlier cases left in the pool are used again.
  const std::int64_t held_bytes = read_figure("/proc/self/status", "RssAnon:").value_or(0) * kib;
  const std::int64_t most_bytes = std::min(free_host_bytes() + held_bytes, process_limit_bytes());
  if (bytes + process_overhead_bytes > most_bytes) {
    fail(ErrorCode::bad_alloc,
         "checking this case needs about {} of host memory, and only {} is available; "
         "--timing-only, without --check, gives the same times",
         format_bytes(bytes + process_overhead_bytes), format_bytes(most_bytes));
  }
}

}  // namespace npusim
