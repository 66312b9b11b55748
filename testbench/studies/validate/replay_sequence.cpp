#include "testbench/studies/validate/replay_sequence.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "kernels/lib/listed_inputs.hpp"
#include "kernels/operator.hpp"

namespace npusim {
namespace {

using TensorTypes = std::vector<op::TensorType>;

constexpr std::int64_t output_alignment = 512;  // as the allocator's

std::int64_t bytes_of(const op::TensorType& type) { return byte_size(type.shape, type.dtype); }

// Without scalars, which a profile does not tell from absent operands. Types that npusim lacks,
// such as int4, count as bytes.
TensorTypes shaped_tensors(const std::vector<ProfiledTensor>& tensors) {
  TensorTypes types;
  for (const ProfiledTensor& tensor : tensors) {
    const std::optional<DType> dtype = tensor.known_dtype();
    const bool sized = dtype && element_bytes(*dtype) > 0;
    if (!tensor.shapeless) types.push_back({sized ? *dtype : DType::uint8, tensor.shape});
  }
  return types;
}

bool starts_with_any(std::string_view type, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view it) { return type.starts_with(it); });
}

op::TensorType at_most(const op::TensorType& type, std::int64_t bytes) {
  return bytes_of(type) <= bytes
             ? type
             : op::TensorType{type.dtype, {ceil_div(bytes, element_bytes(type.dtype))}};
}

// Several outputs lie end to end in one result.
op::TensorType joined_outputs(const TensorTypes& outputs) {
  if (outputs.size() == 1) return outputs.front();
  std::int64_t bytes = 0;
  for (const op::TensorType& output : outputs) {
    bytes = checked_add(bytes, round_up(bytes_of(output), output_alignment), "the outputs");
  }
  return {DType::uint8, {std::max<std::int64_t>(bytes, 1)}};
}

class SequenceLinker {
 public:
  Sequence sequence;
  std::int64_t linked_inputs = 0;
  // Given tensors are all there from the start, and about one output of each size stays alive.
  std::int64_t held_bytes = 0;

  void add(const LaunchToReplay& launch) {
    const Step& step = *launch.step;
    const Operands& recorded = operands_of(*launch.row->work);
    SequenceEntry entry{.step = step, .place = fmt::format("line {}", launch.row->line)};
    TensorTypes unmatched = recorded.inputs;
    std::map<TypeAndSize, std::size_t> taken;  // two inputs of one launch are two tensors
    for (const Dims& shape : input_shapes(step.op)) {
      const op::TensorType type{input_dtype(step.op, step.dtype, entry.inputs.size()), shape};
      const TypeAndSize key{type.dtype, take_recorded_size(unmatched, type)};
      entry.inputs.push_back(input_use(type, outputs_[key], taken[key]++));
    }
    entry.output =
        add_result({output_dtype(step.op, step.dtype), output_shape(step.op)}, recorded.outputs);
    sequence.entries.push_back(std::move(entry));
  }

 private:
  using TypeAndSize = std::pair<DType, std::int64_t>;  // in elements
  struct Operands {
    TensorTypes inputs, outputs;
  };
  struct Output {
    std::size_t tensor = 0;
    std::int64_t offset_bytes = 0;
  };

  const Operands& operands_of(const ProfiledWork& work) {
    const auto [found, is_new] = operands_.try_emplace(&work);
    if (is_new) {
      found->second = {shaped_tensors(work.operands.inputs), shaped_tensors(work.operands.outputs)};
    }
    return found->second;
  }

  // A step may read less than was recorded: no padding, or only some rows of a table.
  static std::int64_t take_recorded_size(TensorTypes& recorded, const op::TensorType& read) {
    const std::int64_t needed = element_count(read.shape);
    const auto size_if_fit = [&](const op::TensorType& it) {
      const std::int64_t size = element_count(it.shape);
      return it.dtype == read.dtype && size >= needed ? size : INT64_MAX;
    };
    const auto best = std::ranges::min_element(recorded, {}, size_if_fit);
    if (needed == 1 || best == recorded.end() || size_if_fit(*best) == INT64_MAX) return needed;
    const std::int64_t size = size_if_fit(*best);
    recorded.erase(best);
    return size;
  }

  TensorUse input_use(const op::TensorType& type, const std::vector<Output>& candidates,
                      std::size_t taken) {
    if (taken >= candidates.size()) {
      hold(bytes_of(type));
      return sequence.add_tensor("an input", type, SequenceTensor::Start::given);
    }
    ++linked_inputs;
    const auto [tensor, offset_bytes] = candidates[candidates.size() - 1 - taken];
    const std::int64_t size = element_bytes(type.dtype);
    return {tensor,
            {type.dtype, dense_view(type.shape, offset_bytes / size),
             sequence.tensors[tensor].bytes() / size}};
  }

  TensorUse add_result(const op::TensorType& result, TensorTypes recorded) {
    const auto is_result = [&](const op::TensorType& it) {
      return it.dtype == result.dtype && element_count(it.shape) == element_count(result.shape);
    };
    if (recorded.empty() || std::ranges::any_of(recorded, is_result)) recorded = {result};
    // The first output may be larger than what is written, by its padding or as it is updated.
    const std::int64_t bytes = std::max(bytes_of(result), bytes_of(recorded.front()));
    TensorUse use = sequence.add_tensor(
        "the result", {result.dtype, {ceil_div(bytes, element_bytes(result.dtype))}},
        SequenceTensor::Start::result);
    use.layout.view = dense_view(result.shape);
    std::int64_t offset = 0;
    for (const op::TensorType& output : recorded) {
      if (bytes_of(output) > bytes - offset) break;
      std::vector<Output>& alike = outputs_[{output.dtype, element_count(output.shape)}];
      if (alike.empty()) hold(bytes_of(output));
      alike.push_back({use.tensor, offset});
      offset += round_up(bytes_of(output), output_alignment);
    }
    return use;
  }

  void hold(std::int64_t bytes) {
    held_bytes = checked_add(held_bytes, round_up(bytes, output_alignment), "the tensors");
  }

  std::map<const ProfiledWork*, Operands> operands_;
  std::map<TypeAndSize, std::vector<Output>> outputs_;  // oldest first
};

}  // namespace

Step stand_in_for(const ProfiledWork& work) {
  TensorTypes inputs = shaped_tensors(work.operands.inputs);
  op::TensorType result = joined_outputs(shaped_tensors(work.operands.outputs));
  // These list a whole table or storage, of which they touch a part.
  const std::string type = to_lower(work.type);
  if (starts_with_any(type, {"viewcopy", "scatter", "indexput"}) && inputs.size() > 1) {
    inputs.erase(inputs.begin());
    result = at_most(result, bytes_of(std::ranges::max(inputs, {}, bytes_of)));
  } else if (type.find("cache") != std::string::npos) {
    const TensorTypes caches = shaped_tensors(work.operands.outputs);
    const std::int64_t cache_bytes =
        caches.empty() ? 0 : bytes_of(std::ranges::max(caches, {}, bytes_of));
    const auto is_cache = [&](const op::TensorType& it) { return bytes_of(it) == cache_bytes; };
    if (std::erase_if(inputs, is_cache) > 0)
      result = at_most(result, bytes_of(joined_outputs(inputs)));
  } else if (starts_with_any(type, {"gather", "asstrided", "slice", "stridedslice"}) ||
             type == "index" || type == "embedding") {
    if (!inputs.empty()) inputs.front() = at_most(inputs.front(), bytes_of(result));
  }
  if (inputs.empty()) inputs.push_back({DType::uint8, {1}});
  inputs.resize(std::min<std::size_t>(inputs.size(), kernels::max_listed_inputs));
  op::Named named = named_on(std::string(stand_in_name), inputs, result);
  named.attributes["stands_for"] = work.type;
  Step step{named, inputs.front().dtype};
  validate_op(step.op, step.dtype);
  return step;
}

ReplaySequences replay_sequences(const std::vector<LaunchToReplay>& launches,
                                 const ReplayLimits& limits) {
  ReplaySequences made;
  for (std::span<const LaunchToReplay> left = launches; !left.empty();) {
    SequenceLinker linker;
    do {
      linker.add(left.front());
      made.inputs += std::ssize(linker.sequence.entries.back().inputs);
      left = left.subspan(1);
    } while (!left.empty() && std::ssize(linker.sequence.entries) < limits.entries &&
             linker.held_bytes < limits.bytes);
    made.linked_inputs += linker.linked_inputs;
    made.parts.push_back(std::move(linker.sequence));
  }
  return made;
}

}  // namespace npusim
