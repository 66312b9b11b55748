#include "testbench/reference/problem.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "testbench/reference/generated.hpp"
#include "testbench/reference/stock_definitions.hpp"
#include "testbench/workload/npy.hpp"

namespace npusim::reference {
namespace {

using Start = SequenceTensor::Start;

TensorUse add_storage(Sequence& sequence, std::string name, const TensorLayout& layout) {
  const op::TensorType storage{layout.dtype, {layout.storage_elements}};
  return {sequence.add_tensor(std::move(name), storage, Start::given).tensor, layout};
}

void add_lone_step(Sequence& sequence, const Step& step, std::int64_t input_elements) {
  validate_op(step.op, step.dtype);
  Definition definition = define_step(step);
  if (input_elements > 0) definition.inputs = {{input_elements}};
  SequenceEntry entry{.step = step, .into = definition.into.has_value()};
  for (const Dims& shape : definition.inputs) {
    const DType dtype = input_dtype(step.op, step.dtype, entry.inputs.size());
    entry.inputs.push_back(sequence.add_tensor("the source", {dtype, shape}, Start::given));
  }
  const op::TensorType result{definition.result_dtype.value_or(step.dtype), definition.result};
  const std::optional<View>& into = definition.into;
  entry.output =
      into ? add_storage(sequence, "the destination", {step.dtype, *into, least_storage(*into)})
           : sequence.add_tensor("the result", result, Start::result);
  sequence.entries.push_back(std::move(entry));
}

void add_lone_copy(Sequence& sequence, const CopyRequest& request) {
  validate_request(request);
  const auto& [src, dst, aliasing, alignment] = request;
  SequenceEntry entry{.inputs = {add_storage(sequence, "the source", src)},
                      .into = dst.has_value()};
  entry.output =
      dst ? add_storage(sequence, "the destination", *dst)
          : sequence.add_tensor("the result", {src.dtype, src.view.shape}, Start::result);
  sequence.entries.push_back(std::move(entry));
}

ArrayPtr load(NpyReader& file, DType dtype, std::int64_t first, std::int64_t count) {
  std::vector<std::byte> bytes(byte_size({count}, dtype));
  file.read(first, bytes);
  return stored(dtype, std::move(bytes));
}

void load_user_data(const Case& item, const Sequence& sequence, std::vector<ArrayPtr>& contents) {
  const std::string& path = item.data_path;
  const std::vector<std::size_t> sources = source_tensors(sequence);
  if (sources.empty()) fail("data: the sequence reads no given tensor");
  const DType dtype = sequence.tensors[sources.front()].dtype;
  std::int64_t elements = 0;
  for (const std::size_t tensor : sources) {
    if (sequence.tensors[tensor].dtype != dtype) {
      fail("data: one file cannot hold inputs of several types");
    }
    elements += sequence.tensors[tensor].elements;
  }
  NpyReader file(item.readable(path), dtype, path);
  if (file.elements() != elements) {
    fail("data: {} holds {} elements, but the source's storage has {}", path, file.elements(),
         elements);
  }
  std::int64_t first = 0;
  for (const std::size_t tensor : sources) {
    const std::int64_t count = sequence.tensors[tensor].elements;
    contents[tensor] = load(file, dtype, std::exchange(first, first + count), count);
  }
}

// The numbers that best show a fault of this entry, if nothing comes before it.
ArrayPtr generated_for(const SequenceEntry& entry, DType dtype, Seed seed) {
  const Definition definition = entry.step ? define_step(*entry.step) : Definition();
  if (definition.addends > 0) return random_addends(dtype, seed, definition.addends);
  if (definition.tame) return random_tame_numbers(dtype, seed);
  const bool converts = dtype != entry.output.layout.dtype && is_castable(dtype);
  return definition.slack || converts ? random_numbers(dtype, seed) : random_bits(dtype, seed);
}

}  // namespace

Definition define_step(const Step& step) {
  if (computes_values(step.op)) return definition_of(step.op);
  const OpShapes shapes = shapes_of(step.op);
  return {.inputs = shapes.inputs, .result = shapes.result, .result_dtype = shapes.result_dtype};
}

Sequence as_sequence(const Case& item) {
  Sequence sequence;
  if (item.sequence() != nullptr) sequence = *item.sequence();
  if (item.step() != nullptr) add_lone_step(sequence, *item.step(), item.op_input_elements);
  if (item.request() != nullptr) add_lone_copy(sequence, *item.request());
  for (SequenceEntry& entry : sequence.entries) {
    if (entry.from == Provenance()) entry.from = item.from;
  }
  return sequence;
}

TensorLayout as_stored(TensorLayout layout) {
  if (is_private(layout.format)) layout.view = dense_view(layout.view.shape, layout.view.offset);
  return layout;
}

std::vector<std::size_t> source_tensors(const Sequence& sequence) {
  std::vector<bool> read(sequence.tensors.size());
  for (const SequenceEntry& entry : sequence.entries) {
    for (const TensorUse& input : entry.inputs) read[input.tensor] = true;
  }
  std::vector<std::size_t> sources;
  for (std::size_t tensor = 0; tensor < read.size(); ++tensor) {
    if (read[tensor] && sequence.tensors[tensor].start == Start::given) sources.push_back(tensor);
  }
  return sources;
}

std::vector<ArrayPtr> first_contents(const Case& item, const Sequence& sequence) {
  const std::vector<SequenceEntry>& entries = sequence.entries;
  const bool computes =
      std::ranges::any_of(entries, [](const SequenceEntry& it) { return it.step.has_value(); });
  std::vector<ArrayPtr> contents;
  for (const auto& [name, dtype, elements, start] : sequence.tensors) {
    const std::size_t tensor = contents.size();
    const Seed seed = nth_seed(tensor);
    if (start == Start::result) {
      contents.emplace_back();
    } else if (entries.size() > 1) {
      contents.push_back(computes ? random_small_numbers(dtype, seed) : random_bits(dtype, seed));
    } else if (std::ranges::count(entries.front().inputs, tensor, &TensorUse::tensor) > 0) {
      contents.push_back(generated_for(entries.front(), dtype, seed));
    } else {
      contents.push_back(random_bits(dtype, Seed::destination));
    }
  }
  if (!item.data_path.empty()) load_user_data(item, sequence, contents);
  return contents;
}

Tolerance tolerance_of(const Definition& definition, const ArrayPtr& source, bool generated) {
  const bool rounds = definition.addends > 0 || definition.slack;
  if (!rounds || !is_float(definition.result_dtype.value_or(source->dtype()))) return {};
  const bool exact = generated && definition.addends > 0;
  return [=, slack = definition.slack](std::int64_t number, double expected, double actual) {
    if (expected == actual) return true;
    if (exact) return false;
    if (std::isnan(expected) && std::isnan(actual)) return true;
    if (!slack) return false;
    const double allowed = slack(*source, number);
    return allowed == any_value ||
           (std::isfinite(expected) && std::abs(expected - actual) <= allowed);
  };
}

Expectation expectation_of(const SequenceEntry& entry, const std::vector<ArrayPtr>& contents,
                           const Chip& chip, bool generated) {
  const TensorLayout output = as_stored(entry.output.layout);
  Expectation result{.footprint = Footprint(output.view)};
  if (element_count(output.view.shape) == 0) return result;
  if (entry.step) {
    const Definition definition = define_step(*entry.step);
    if (!definition.values) return result;
    std::vector<Input> inputs;
    for (const auto& [tensor, layout] : entry.inputs) {
      inputs.push_back({reinterpreted(contents[tensor], layout.dtype, layout.view.offset),
                        element_count(layout.view.shape)});
    }
    const ArrayPtr source = joined(inputs);
    result.values = definition.values(source);
    result.tolerance = tolerance_of(definition, source, generated);
  } else {
    const auto& [tensor, layout] = entry.inputs.front();
    const View spread = broadcast(as_stored(layout).view, output.view.shape);
    result.values = viewed(reinterpreted(contents[tensor], layout.dtype),
                           result.footprint.in_same_order(spread));
  }
  result.values =
      converted(result.values, output.dtype,
                chip.vector_has_infinity_mode ? FloatOverflow::infinite : FloatOverflow::largest);
  return result;
}

// The file holds the result's elements or, for a copy into a view, the whole storage, flat.
ElementsPtr user_result(const Case& item, const TensorLayout& output, const Footprint& footprint) {
  const std::string& path = item.expect_path;
  NpyReader file(item.readable(path), output.dtype, path);
  const Dims& shape = output.view.shape;
  const bool whole = file.shape() != shape && file.shape() == Dims{output.storage_elements};
  if (!whole && file.elements() != element_count(shape)) {
    fail("expect: {} has the shape {}, but the result has the shape {}", path,
         format_dims(file.shape()), format_dims(shape));
  }
  return viewed(load(file, output.dtype, 0, file.elements()),
                footprint.in_same_order(whole ? output.view : dense_view(shape)));
}

Fill fill_from(const ElementsPtr& array) {
  if (!array) return {};
  return [array](std::int64_t offset_bytes, std::span<std::byte> out) {
    array->read_bytes(offset_bytes, out);
  };
}

}  // namespace npusim::reference
