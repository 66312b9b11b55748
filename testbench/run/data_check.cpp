#include "testbench/run/data_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/operator.hpp"
#include "testbench/reference/generated.hpp"
#include "testbench/run/dump.hpp"
#include "testbench/run/schedule.hpp"

namespace npusim {
namespace {

using reference::fill_from;

// By a sample of the view's elements.
bool is_mostly_not_finite(const reference::ArrayPtr& storage, const TensorLayout& layout) {
  constexpr std::int64_t samples = 31;
  const std::int64_t count = element_count(layout.view.shape);
  if (!is_castable(layout.dtype) || !is_float(layout.dtype) || count == 0) return false;
  const reference::ElementsPtr elements = viewed(reinterpreted(storage, layout.dtype), layout.view);
  std::int64_t finite = 0;
  for (std::int64_t i = 0; i < samples; ++i) {
    finite += std::isfinite(value_at(*elements, i * count / samples)) ? 1 : 0;
  }
  return 2 * finite < samples;
}

}  // namespace

DataCheck::DataCheck(Device& device, const Case& item, const Sequence& sequence, bool uploads)
    : device_(device),
      item_(item),
      sequence_(sequence),
      uses_left_(sequence.tensors.size()),
      first_(reference::first_contents(item, sequence)),
      contents_(first_),
      written_(first_.size()),
      uploaded_(first_.size()) {
  for (const SequenceEntry& entry : sequence.entries) {
    for (const std::size_t tensor : tensors_of(entry)) ++uses_left_[tensor];
  }
  for (const std::size_t tensor : reference::source_tensors(sequence)) uploaded_[tensor] = uploads;
  if (item.expect_path.empty()) return;
  const TensorLayout output = reference::as_stored(sequence.entries.back().output.layout);
  expected_result_ = reference::user_result(item, output, reference::Footprint(output.view));
}

Fill DataCheck::first_fill(std::size_t tensor) const { return fill_from(first_[tensor]); }

reference::Allocation DataCheck::allocation_of(const TensorUse& use, DeviceAddress address) const {
  const SequenceTensor& tensor = sequence_.tensors[use.tensor];
  Fill before = fill_from(contents_[use.tensor]);
  if (uploaded_[use.tensor] && contents_[use.tensor] == first_[use.tensor]) {
    // An upload brings no spare bytes.
    before = [data = before, bytes = tensor.bytes()](std::int64_t offset,
                                                     std::span<std::byte> out) {
      data(offset, out);
      std::ranges::fill(out.subspan(std::clamp<std::int64_t>(bytes - offset, 0, std::ssize(out))),
                        poison_byte);
    };
  }
  return {.name = tensor.name,
          .address = address,
          .elements = use.layout.storage_elements,
          .bytes = allocation_bytes(tensor.bytes()),
          .before = std::move(before),
          .dtype = use.layout.dtype};
}

// The check then holds what was written, and the device nothing, so the next check of this tensor
// need look only at what is written from now on.
void DataCheck::keep_result(const SequenceEntry& entry, const reference::Expectation& result,
                            DeviceAddress address) {
  const auto& [tensor, output] = entry.output;
  std::shared_ptr<reference::Patched>& patched = written_[tensor];
  if (!patched) patched = std::make_shared<reference::Patched>(output.dtype, contents_[tensor]);
  DeviceMemory memory = device_.memory();
  patched->take_pages(memory, address);
  contents_[tensor] = patched;
  // Zeros or NaNs all over would hide the faults of all copies after it.
  const bool users_values = !item_.data_path.empty() || expected_result_;
  if (!result.values || (!users_values && is_mostly_not_finite(patched, output))) {
    patched->replace(result.footprint,
                     *reference::random_small_numbers(
                         output.dtype, reference::nth_seed(++refills_ + first_.size())));
  }
  memory.fold_into_fill(address, fill_from(patched));
}

reference::Expectation DataCheck::result_of(std::size_t index) const {
  const bool generated = sequence_.entries.size() == 1 && item_.data_path.empty();
  reference::Expectation result =
      expectation_of(sequence_.entries[index], contents_, device_.chip(), generated);
  if (expected_result_ && index + 1 == sequence_.entries.size()) result.values = expected_result_;
  return result;
}

void DataCheck::announce_result(const std::vector<DeviceAddress>& addresses) {
  const SequenceEntry& entry = sequence_.entries.front();
  if (sequence_.entries.size() > 1 || entry.step) return;
  const TensorLayout output = reference::as_stored(entry.output.layout);
  const std::int64_t bytes = byte_size(output.view.shape, output.dtype);
  if (bytes < DeviceMemory::page_bytes) return;
  if (least_storage(output.view) != element_count(output.view.shape)) return;
  device_.memory().expect(addresses[entry.output.tensor], bytes, fill_from(result_of(0).values));
}

void DataCheck::check_entry(std::size_t index, const std::vector<DeviceAddress>& addresses) {
  if (mismatch_) return;
  const SequenceEntry& entry = sequence_.entries[index];
  const std::size_t written = entry.output.tensor;
  const reference::Expectation result = result_of(index);
  const bool against_file = expected_result_ && result.values == expected_result_;

  reference::Allocation output = allocation_of(entry.output, addresses[written]);
  // Without unaligned moves, the last store of a result runs on to the end of its block.
  const bool rounds_up = entry.step && operator_of(entry.step->op).writes_whole_blocks;
  if (rounds_up || !device_.chip().dma_unaligned) output.scratch_bytes = isa::block_bytes - 1;
  const DeviceMemory memory = device_.memory();
  if (const auto found = check_allocation(memory, output, result)) {
    return report(entry, *found, against_file);
  }
  for (const TensorUse& input : entry.inputs) {
    if (input.tensor == written) continue;
    const auto found = check_allocation(memory, allocation_of(input, addresses[input.tensor]));
    if (found) return report(entry, *found, false);
  }

  if (uses_left_[written] > 1) keep_result(entry, result, output.address);
  for (const std::size_t tensor : tensors_of(entry)) {
    if (--uses_left_[tensor] == 0) contents_[tensor] = written_[tensor] = nullptr;
  }
}

void DataCheck::check_download(const Storage& on_device, const Storage& on_host) {
  std::vector<std::byte> piece;
  for (std::int64_t done = 0; !mismatch_ && done < on_device.bytes(); done += std::ssize(piece)) {
    piece.resize(std::min(64 * kib, on_device.bytes() - done));
    on_device.read(done, piece);
    if (std::ranges::equal(piece, on_host.host_bytes().subspan(done, piece.size()))) continue;
    report(
        sequence_.entries.back(),
        {"the downloaded bytes differ from the result on the device", on_device.address() + done},
        false);
  }
}

void DataCheck::report(const SequenceEntry& entry, const reference::Mismatch& found,
                       bool against_file) {
  std::string message = message_start(entry) + found.message;
  if (against_file) message += fmt::format(" (against {})", item_.expect_path);
  if (!device_.options().check) {
    message += "; --check names the instruction that wrote it";
  } else if (const auto writer = device_.last_writer(found.address)) {
    message += "; written by " + *writer;
  } else {
    message += "; no instruction wrote it";
  }
  mismatch_ = message;
}

void DataCheck::dump(const std::string& folder, std::int64_t index, const Storage& result) const {
  const std::vector<std::size_t> sources = reference::source_tensors(sequence_);
  const auto dtype_of = [&](std::size_t tensor) { return sequence_.tensors[tensor].dtype; };
  if (!sources.empty()) {
    const bool mixed =
        std::ranges::count(sources, dtype_of(sources[0]), dtype_of) < std::ssize(sources);
    const DType dtype = mixed ? DType::uint8 : dtype_of(sources[0]);
    std::vector<reference::Input> parts;
    std::int64_t elements = 0;
    for (const std::size_t tensor : sources) {
      parts.push_back({reinterpreted(first_[tensor], dtype),
                       sequence_.tensors[tensor].bytes() / element_bytes(dtype)});
      elements += parts.back().elements;
    }
    dump_array(folder, index, "src", dtype, {elements}, fill_from(joined(parts)));
  }
  const auto& [tensor, output] = sequence_.entries.back().output;
  const bool into_view = sequence_.entries.back().into && first_[tensor] && !item_.dst_is_new;
  const Dims shape = into_view || result.bytes() != byte_size(output.view.shape, output.dtype)
                         ? Dims{output.storage_elements}
                         : output.view.shape;
  if (into_view) dump_array(folder, index, "dst", output.dtype, shape, first_fill(tensor));
  dump_array(folder, index, "out", output.dtype, shape,
             [&](std::int64_t offset, std::span<std::byte> out) { result.read(offset, out); });
}

}  // namespace npusim
