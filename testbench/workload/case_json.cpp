#include "testbench/workload/case_json.hpp"

#include <nlohmann/json.hpp>

#include "testbench/workload/op_json.hpp"

namespace npusim {
namespace {

using nlohmann::ordered_json;

ordered_json layout_to_json(const TensorLayout& layout) {
  ordered_json object{{"dtype", dtype_name(layout.dtype)}};
  object.update(view_to_json(layout.view));
  object["storage"] = layout.storage_elements;
  return object;
}

ordered_json job_to_json(const Case& item) {
  if (const BadCase* bad = item.bad()) return {{"error", bad->error}};
  if (const Step* step = item.step()) {
    ordered_json object = op_to_json(step->op);
    object["dtype"] = dtype_name(step->dtype);
    if (item.op_input_elements > 0) object["input"] = Dims{item.op_input_elements};
    return object;
  }
  const CopyRequest& request = *item.request();
  ordered_json object = layout_to_json(request.src);
  if (request.dst) object["dst"] = layout_to_json(*request.dst);
  return object;
}

TensorLayout unpack_layout(Fields fields, Format format) {
  return {fields.dtype("dtype"), read_view(fields), fields.integer("storage"), format};
}

decltype(Case::job) unpack_job(const ordered_json& packed) {
  const nlohmann::json job = packed.at("job");
  Fields fields(job);
  if (fields.has("error")) return BadCase{fields.text("error")};
  if (fields.has("op")) return Step{read_op(fields), fields.dtype("dtype")};
  CopyRequest request{.src = unpack_layout(fields, packed.at("src_format")),
                      .aliasing = packed.at("aliasing")};
  if (fields.has("dst")) request.dst = unpack_layout(fields.object("dst"), packed.at("dst_format"));
  return request;
}

// Calls `visit(key, member)` for the members that the JSON library converts by itself.
void plain_members(auto& item, const auto& visit) {
  visit("name", item.name);
  visit("origin", item.origin);
  visit("op_input_elements", item.op_input_elements);
  visit("count", item.count);
  visit("matmul_operand", item.matmul_operand);
  visit("storage_defaulted", item.storage_defaulted);
  visit("chip", item.chip);
  visit("measured", item.measured.values);
  visit("source", item.measured.source);
  visit("quality", item.measured.quality);
  visit("assumed", item.measured.assumed);
  visit("data", item.data_path);
  visit("expect", item.expect_path);
  visit("notes", item.notes);
}

}  // namespace

ordered_json case_to_json(const Case& item) {
  ordered_json object{{"name", item.name}};
  object.update(job_to_json(item));
  if (item.bad() != nullptr) return object;
  const auto add_text = [&](const char* key, const std::string& text) {
    if (!text.empty()) object[key] = text;
  };
  object["count"] = item.count;
  if (item.matmul_operand) object["matmul_operand"] = true;
  add_text("chip", item.chip);
  if (item.clock_mhz) object["clock_mhz"] = *item.clock_mhz;
  for (const auto& [key, value] : item.measured.values) object["measured_" + key] = value;
  add_text("source", item.measured.source);
  add_text("quality", item.measured.quality);
  add_text("assumed", item.measured.assumed);
  add_text("data", item.data_path);
  add_text("expect", item.expect_path);
  return object;
}

ordered_json pack_case(const Case& item) {
  ordered_json packed{{"job", job_to_json(item)}};
  plain_members(item, [&](const char* key, const auto& member) { packed[key] = member; });
  if (item.clock_mhz) packed["clock_mhz"] = *item.clock_mhz;
  if (const CopyRequest* request = item.request()) {
    packed["aliasing"] = request->aliasing;
    packed["src_format"] = request->src.format;
    if (request->dst) packed["dst_format"] = request->dst->format;
  }
  return packed;
}

Case unpack_case(const ordered_json& packed) {
  Case item{.job = unpack_job(packed)};
  plain_members(item, [&](const char* key, auto& member) { packed.at(key).get_to(member); });
  if (packed.contains("clock_mhz")) item.clock_mhz = packed.at("clock_mhz").get<double>();
  return item;
}

}  // namespace npusim
