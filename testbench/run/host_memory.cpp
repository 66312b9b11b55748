#include "testbench/run/host_memory.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "npu_model/isa/pipes.hpp"
#include "testbench/reference/problem.hpp"
#include "testbench/run/host_limits.hpp"
#include "testbench/run/schedule.hpp"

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

// Into how many ranges the view's bytes fall, if gaps up to this size do not part them.
double range_count(const TensorLayout& layout, std::int64_t gap_bytes) {
  const std::int64_t item_bytes = element_bytes(layout.dtype);
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < layout.view.shape.size(); ++axis) {
    if (layout.view.shape[axis] == 0) return 0;
    if (layout.view.shape[axis] == 1) continue;
    axes.emplace_back(std::abs(layout.view.strides[axis]) * item_bytes, layout.view.shape[axis]);
  }
  std::ranges::sort(axes);
  double ranges = 1;
  std::int64_t range_bytes = item_bytes;
  for (const auto& [pitch_bytes, extent] : axes) {
    if (pitch_bytes > range_bytes + gap_bytes) {
      ranges *= static_cast<double>(extent);
    } else {
      range_bytes += (extent - 1) * pitch_bytes;
    }
  }
  return ranges;
}

// --check keeps a record for each range that an instruction touches. The view's gaps cut ranges,
// and so do the kernel's tiles.
std::int64_t record_bytes(const TensorLayout& layout, std::int64_t gap_bytes) {
  constexpr double per_range = 192;
  constexpr double most_per_byte = 20;  // when each byte is a range, and they share instructions
  const auto touched = static_cast<double>(touched_bytes(layout));
  const double used =
      static_cast<double>(element_count(layout.view.shape)) * element_bytes(layout.dtype);
  return static_cast<std::int64_t>(
      std::min(touched, used) +
      std::min(range_count(layout, gap_bytes) * per_range, touched * most_per_byte));
}

// Each core has marks and records for the part of its buffers that it uses, and after a meeting it
// knows how far every other core has come.
std::int64_t core_record_bytes(const Chip& chip, std::int64_t data_bytes) {
  constexpr std::int64_t per_buffer_byte = 3;
  constexpr std::int64_t most_per_data_byte = 16;  // where elements are moved one by one
  constexpr std::int64_t per_core = 16 * kib;
  constexpr std::int64_t per_pair_of_cores = 256;
  const std::int64_t cores = chip.vector_cores + chip.cube_cores;
  const std::int64_t buffer_bytes =
      host_footprint(chip, false).resident_bytes - host_footprint(chip, true).resident_bytes;
  return std::min(per_buffer_byte * buffer_bytes, most_per_data_byte * data_bytes) +
         cores * (per_core + cores * per_pair_of_cores);
}

std::int64_t whole_bytes(const TensorLayout& layout) {
  return byte_size({layout.storage_elements}, layout.dtype);
}

std::int64_t history_bytes(const SequenceEntry& entry, const RunOptions& options,
                           const Chip& chip) {
  const TensorLayout output = reference::as_stored(entry.output.layout);
  std::int64_t bytes = record_bytes(output, 0);
  std::int64_t data_bytes = touched_bytes(output);
  for (const TensorUse& use : entry.inputs) {
    const TensorLayout input = reference::as_stored(use.layout);
    bytes += record_bytes(input, isa::block_bytes);  // loads read across short gaps
    data_bytes += touched_bytes(input);
    // A copy leaves one record in each page.
    if (options.transfers) bytes += whole_bytes(input) / 16;
  }
  if (options.transfers) bytes += whole_bytes(output) / 16;
  return bytes + core_record_bytes(chip, data_bytes);
}

// The device holds what an entry writes, and from then to its last use the check does.
std::int64_t peak_data_bytes(const Sequence& sequence) {
  const auto last = last_uses(sequence);
  std::vector<std::int64_t> held(sequence.tensors.size());
  std::int64_t all_held = 0;
  std::int64_t peak = 0;
  for (std::size_t index = 0; index < sequence.entries.size(); ++index) {
    const SequenceEntry& entry = sequence.entries[index];
    const auto& [written, output] = entry.output;
    const std::int64_t bytes = touched_bytes(reference::as_stored(output));
    if (last[written] > index) {
      const std::int64_t more = std::min(bytes, whole_bytes(output) - held[written]);
      held[written] += more;
      all_held += more;
    }
    // The reference keeps the second matrix of a product, as float32.
    const std::int64_t reference_bytes =
        entry.inputs.size() > 1 ? 2 * touched_bytes(entry.inputs[1].layout) : 0;
    peak = std::max(peak, all_held + bytes + reference_bytes);
    for (const std::size_t tensor : tensors_of(entry)) {
      if (last[tensor] == index) all_held -= held[tensor];
    }
  }
  return peak;
}

}  // namespace

std::int64_t host_bytes_needed(const Case& item, const Sequence& sequence,
                               const RunOptions& options, const Chip& chip,
                               std::int64_t workspace_bytes) {
  std::int64_t bytes = 0;
  if (options.device.check) {
    for (const SequenceEntry& entry : sequence.entries) {
      bytes = std::max(bytes, history_bytes(entry, options, chip) + workspace_bytes);
    }
  }
  if (options.device.timing_only) return bytes;
  std::int64_t source_bytes = 0;
  for (const std::size_t tensor : reference::source_tensors(sequence)) {
    source_bytes += sequence.tensors[tensor].bytes();
  }
  const TensorLayout& output = sequence.entries.back().output.layout;
  bytes += peak_data_bytes(sequence) + workspace_bytes;
  if (!item.data_path.empty()) bytes += source_bytes;
  if (!item.expect_path.empty()) bytes += byte_size(output.view.shape, output.dtype);
  // The host's copy of the source is gone by the time that the result comes back.
  if (options.transfers) bytes += source_bytes + std::max(source_bytes, whole_bytes(output));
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
