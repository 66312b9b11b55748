#include "testbench/workload/case_json.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/hash.hpp"

namespace npusim {
namespace {

using nlohmann::ordered_json;

ordered_json layout_to_json(const TensorLayout& layout) {
  ordered_json object{{"dtype", dtype_name(layout.dtype)}};
  object.update(view_to_json(layout.view));
  object["storage"] = layout.storage_elements;
  if (layout.format != Format::nd) object["format"] = format_name(layout.format);
  return object;
}

ordered_json sequence_to_json(const Sequence& sequence) {
  ordered_json entries = ordered_json::array();
  const auto name = [](std::size_t tensor) { return fmt::format("t{}", tensor); };
  const auto expression = [&](const TensorUse& use) {
    const auto& [dtype, view, storage_elements, format] = use.layout;
    return fmt::format("{}.view(-1).view({}).as_strided({}, {}, {})", name(use.tensor),
                       dtype_name(dtype), view.shape, view.strides, view.offset);
  };
  nlohmann::json given = nlohmann::json::object();
  for (std::size_t index = 0; index < sequence.tensors.size(); ++index) {
    const SequenceTensor& tensor = sequence.tensors[index];
    const std::string type = type_text({tensor.dtype, {tensor.elements}});
    if (tensor.start == SequenceTensor::Start::given) given[name(index)] = type;
    if (tensor.start == SequenceTensor::Start::empty) {
      entries.push_back({{"empty", type}, {"out", name(index)}});
    }
  }
  std::vector<bool> made(sequence.tensors.size());
  for (const SequenceEntry& entry : sequence.entries) {
    ordered_json& object = entries.emplace_back(ordered_json::object());
    if (entry.step) {
      object = op_to_json(entry.step->op);
      object.erase("input");
      object["in"] = ordered_json::array();
      for (const TensorUse& input : entry.inputs) object["in"].push_back(expression(input));
    } else {
      object["copy"] = expression(entry.inputs.front());
      object["to_dtype"] = dtype_name(entry.output.layout.dtype);
    }
    const std::size_t output = entry.output.tensor;
    const bool is_new =
        sequence.tensors[output].start == SequenceTensor::Start::result && !made[output];
    made[output] = true;
    object[is_new ? "out" : "into"] = is_new ? name(output) : expression(entry.output);
    if (entry.stream != 0) object["stream"] = entry.stream;
    add_provenance(object, entry.from);
  }
  return {{"tensors", given}, {"sequence", entries}};
}

ordered_json job_to_json(const Case& item) {
  if (const Sequence* sequence = item.sequence()) return sequence_to_json(*sequence);
  if (const BadCase* bad = item.bad()) return {{"error", bad->error}};
  if (const Step* step = item.step()) {
    ordered_json object = op_to_json(step->op);
    if (!object.contains("in")) object["dtype"] = dtype_name(step->dtype);
    if (item.op_input_elements > 0) object["input"] = Dims{item.op_input_elements};
    return object;
  }
  const CopyRequest& request = *item.request();
  ordered_json object = layout_to_json(request.src);
  if (item.dst_is_new && request.dst->dtype != request.src.dtype) {
    object["to_dtype"] = dtype_name(request.dst->dtype);
  } else if (request.dst) {
    object["dst"] = layout_to_json(*request.dst);
  }
  return object;
}

}  // namespace

void add_provenance(ordered_json& object, const Provenance& from) {
  if (!from.line.empty()) object["line"] = from.line;
  if (!from.module.empty()) object["module"] = from.module;
}

ordered_json case_to_json(const Case& item) {
  ordered_json object{{"name", item.name}};
  object.update(job_to_json(item));
  if (item.bad() != nullptr) return object;
  const auto add_text = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) object[key] = text;
  };
  object["count"] = item.count;
  if (item.matmul_operand) object["matmul_operand"] = true;
  add_provenance(object, item.from);
  add_text("chip", item.chip);
  if (item.clock_mhz) object["clock_mhz"] = *item.clock_mhz;
  for_each_case_condition(
      [&](const Condition& it, const auto& word) { add_text(it.key, condition_text(word)); }, item);
  for (const auto& [key, value] : item.measured.values) object["measured_" + key] = value;
  add_text("source", item.measured.source);
  add_text("quality", item.measured.quality);
  add_text("assumed", item.measured.assumed);
  add_text("measured_on", item.measured.unit);
  add_text("data", item.data_path);
  add_text("expect", item.expect_path);
  return object;
}

std::string content_hash(const Case& item) { return hash_label('c', job_to_json(item).dump()); }

}  // namespace npusim
