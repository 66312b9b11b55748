#include "testbench/run/schedule.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "kernels/operator.hpp"
#include "testbench/reference/problem.hpp"

namespace npusim {
namespace {

using Start = SequenceTensor::Start;

bool lies_exactly_on(const TensorLayout& input, const TensorLayout& output) {
  return element_bytes(input.dtype) == element_bytes(output.dtype) &&
         input.view.offset == output.view.offset &&
         element_count(input.view.shape) == element_count(output.view.shape);
}

bool can_write_directly(const SequenceEntry& entry, const op::TensorType& result,
                        const Chip& chip) {
  const TensorLayout& output = entry.output.layout;
  const std::int64_t elements = element_count(output.view.shape);
  // Without unaligned moves, the last store runs on to the end of its block.
  const bool may_end_there =
      chip.dma_unaligned || output.view.offset + elements == output.storage_elements;
  // And the load of a ragged row runs on into the next, which another core may be storing.
  const auto is_flat = [&](const TensorUse& input) {
    const std::int64_t count = element_count(input.layout.view.shape);
    return count == 1 || count == elements;
  };
  const bool in_place = operator_of(entry.step->op).writes_in_place &&
                        (chip.dma_unaligned || std::ranges::all_of(entry.inputs, is_flat));
  const auto is_safe = [&](const TensorUse& input) {
    return !may_overlap(input, entry.output) || (in_place && lies_exactly_on(input.layout, output));
  };
  return is_contiguous(output.view) && output.dtype == result.dtype &&
         elements == element_count(result.shape) && may_end_there &&
         std::ranges::all_of(entry.inputs, is_safe);
}

void add_with_copies(Sequence& sequence, SequenceEntry entry, const Chip& chip) {
  const auto add_copy = [&](const TensorUse& from, const TensorUse& to, bool into) {
    sequence.entries.push_back({{}, {from}, to, into, entry.stream, entry.from, entry.place});
  };
  const std::vector<TensorUse> written_inputs = entry.inputs;
  for (std::size_t port = 0; port < entry.inputs.size(); ++port) {
    const TensorUse& input = written_inputs[port];
    if (is_contiguous(input.layout.view)) continue;
    const std::size_t first = std::ranges::find(written_inputs, input) - written_inputs.begin();
    if (first < port) {
      entry.inputs[port] = entry.inputs[first];
      continue;
    }
    entry.inputs[port] =
        sequence.add_tensor("the dense copy of " + sequence.tensors[input.tensor].name,
                            {input.layout.dtype, input.layout.view.shape}, Start::result);
    add_copy(input, entry.inputs[port], false);
  }
  const Step& step = *entry.step;
  op::TensorType result{output_dtype(step.op, step.dtype), output_shape(step.op)};
  if (!entry.into || can_write_directly(entry, result, chip)) {
    return sequence.entries.push_back(std::move(entry));
  }
  const TensorUse view = entry.output;
  if (element_count(result.shape) == element_count(view.layout.view.shape)) {
    result.shape = view.layout.view.shape;
  }
  entry.output = sequence.add_tensor("the result", result, Start::result);
  entry.into = false;
  sequence.entries.push_back(entry);
  add_copy(entry.output, view, true);
}

// Two such kernels could each hold cores that the other waits for.
bool needs_all_blocks_at_once(const SequenceEntry& entry) {
  if (!entry.step) return false;
  const std::string name = kernel_name(entry.step->op);
  return std::ranges::any_of(operator_of(entry.step->op).kernels, [&](const Kernel& kernel) {
    return kernel.name == name &&
           (kernel.soft_sync || (kernel.hardware_sync && kernel.vector_ratio == 0));
  });
}

}  // namespace

Sequence lowered(const Case& item, const Chip& chip) {
  Sequence sequence = reference::as_sequence(item);
  if (item.sequence() == nullptr) return sequence;
  for (SequenceEntry& entry : std::exchange(sequence.entries, {})) {
    entry.step ? add_with_copies(sequence, std::move(entry), chip)
               : sequence.entries.push_back(std::move(entry));
  }
  return sequence;
}

std::vector<std::size_t> tensors_of(const SequenceEntry& entry) {
  std::vector<std::size_t> tensors{entry.output.tensor};
  for (const TensorUse& input : entry.inputs) tensors.push_back(input.tensor);
  std::ranges::sort(tensors);
  tensors.erase(std::ranges::unique(tensors).begin(), tensors.end());
  return tensors;
}

std::vector<std::optional<std::size_t>> last_uses(const Sequence& sequence) {
  std::vector<std::optional<std::size_t>> last(sequence.tensors.size());
  for (std::size_t entry = 0; entry < sequence.entries.size(); ++entry) {
    for (const std::size_t tensor : tensors_of(sequence.entries[entry])) last[tensor] = entry;
  }
  return last;
}

std::vector<std::vector<std::size_t>> waits_between_streams(const Sequence& sequence) {
  using EntryByStream = std::map<std::int64_t, std::size_t>;
  struct Users {
    EntryByStream writer;   // at most one
    EntryByStream readers;  // since it
  };
  std::vector<Users> users(sequence.tensors.size());
  std::map<std::int64_t, EntryByStream> awaited;  // by the stream that waited
  EntryByStream last_to_need_all_blocks;
  std::vector<std::vector<std::size_t>> waits;
  for (const SequenceEntry& entry : sequence.entries) {
    const std::size_t index = waits.size();
    EntryByStream needed;
    const auto follow = [&](const EntryByStream& earlier) {
      for (const auto& [stream, other] : earlier) needed[stream] = std::max(needed[stream], other);
    };
    for (const std::size_t tensor : tensors_of(entry)) {
      auto& [writer, readers] = users[tensor];
      follow(writer);
      // The first use of an empty tensor allocates it, which the others must wait for too.
      const bool allocates = writer.empty() && sequence.tensors[tensor].start != Start::given;
      if (tensor == entry.output.tensor || allocates) {
        follow(std::exchange(readers, {}));
        writer = {{entry.stream, index}};
      } else {
        readers[entry.stream] = index;
      }
    }
    if (needs_all_blocks_at_once(entry)) {
      follow(std::exchange(last_to_need_all_blocks, {{entry.stream, index}}));
    }
    needed.erase(entry.stream);
    std::vector<std::size_t>& own = waits.emplace_back();
    for (const auto& [stream, other] : needed) {
      const auto [known, is_first] = awaited[entry.stream].try_emplace(stream, other);
      if (!is_first && known->second >= other) continue;
      own.push_back(known->second = other);
    }
  }
  return waits;
}

}  // namespace npusim
