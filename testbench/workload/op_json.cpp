// Reads operators from JSON. case_json.hpp declares the way back.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "kernels/operator.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/near_miss.hpp"

namespace npusim {
namespace {

using nlohmann::ordered_json;

// "storage_offset" is PyTorch's name for it.
std::int64_t read_offset(Fields& fields) {
  const std::int64_t offset = fields.integer_or("storage_offset", 0);
  if (!fields.has("offset")) return offset;
  if (fields.has("storage_offset") && fields.integer("offset") != offset) {
    fail("{} and storage_offset are one key, and differ", fields.label("offset"));
  }
  return fields.integer("offset");
}

op::Value read_value(Fields& fields, const OpParameter& parameter) {
  const std::string& key = parameter.key;
  return std::visit(
      Overloaded{[&](std::int64_t) -> op::Value {
                   return key == "offset" ? read_offset(fields) : fields.integer(key);
                 },
                 [&](double) -> op::Value { return fields.number(key); },
                 [&](const std::string&) -> op::Value {
                   const std::string text = fields.text(key);
                   return parameter.traits.choices.empty() ? text : to_lower(trim(excerpt(text)));
                 },
                 [&](const Dims&) -> op::Value { return fields.dims(key); },
                 [&](DType) -> op::Value { return fields.dtype(key); },
                 [&](Format) -> op::Value { return parse_format(fields.text(key)); },
                 [&](const View&) -> op::Value {
                   Fields view = fields.object(key);
                   return read_view(view);
                 }},
      parameter.blank);
}

void read_parameter(Fields& fields, const OpParameter& parameter, Op& op) {
  const auto& [key, blank, traits, get, set] = parameter;
  const bool given = fields.has(key) || (key == "offset" && fields.has("storage_offset"));
  if (!traits.refusal.empty()) {
    if (given) fail("{} is not a key; {}", key, traits.refusal);
  } else if (!given && !traits.parts.empty() && fields.has(traits.parts.front())) {
    Dims list;
    for (const std::string& part : traits.parts) list.push_back(fields.integer(part));
    set(op, list);
  } else if (given || traits.presence == Presence::required) {
    // Defaults stay out, so that a case equals the same operator written in C++.
    const op::Value value = read_value(fields, parameter);
    if (traits.presence == Presence::required || value != blank) set(op, value);
  }
}

ordered_json value_to_json(const op::Value& value) {
  return std::visit(Overloaded{[](DType dtype) { return ordered_json(dtype_name(dtype)); },
                               [](Format format) { return ordered_json(format_name(format)); },
                               [](const View& view) { return view_to_json(view); },
                               [](const auto& plain) { return ordered_json(plain); }},
                    value);
}

const Operator* find_as_typed(std::string_view name) {
  for (const Operator* declared : all_operators()) {
    if (plain_key(declared->name) == plain_key(trim(name))) return declared;
  }
  return nullptr;
}

}  // namespace

View read_view(Fields& fields) {
  return {fields.dims("shape"), fields.dims("strides"), read_offset(fields)};
}

ordered_json view_to_json(const View& view) {
  return {{"shape", view.shape}, {"strides", view.strides}, {"offset", view.offset}};
}

bool is_op_name(std::string_view name) {
  const Operator* found = find_as_typed(name);
  // One that is neither a case nor a step of a plan, such as AtomicClean, may be a remark.
  return found && !(found->only_in_plans && std::holds_alternative<op::Named>(found->blank));
}

void read_op_case(Fields& fields, Case& item) {
  const std::string name = fields.text("op");
  const Operator* found = find_as_typed(name);
  const Operator& declared = found != nullptr ? *found : find_operator(excerpt(name));
  if (declared.only_in_plans) {
    fail("op {} appears only in plans; write a view case with dst", declared.name);
  }
  Step step{declared.blank};
  std::vector<std::string_view> keys;
  for (const OpParameter& parameter : declared.parameters) {
    if (is_key_of_every_case(parameter.key)) {
      fail("{} must rename its parameter {}, a key of every case", declared.name, parameter.key);
    }
    read_parameter(fields, parameter, step.op);
    const ParameterTraits& traits = parameter.traits;
    if (traits.presence != Presence::required && traits.refusal.empty())
      keys.push_back(parameter.key);
  }
  step.dtype = fields.dtype("dtype");
  validate_op(step.op, step.dtype);
  // On a view these may be remarks. Here they ask for another operation than would run.
  for (const char* key : {"steps", "stride"}) {
    if (fields.has(key) && std::ranges::count(declared.parameters, key, &OpParameter::key) == 0) {
      fail("{} does not apply to {}", key, declared.name);
    }
  }
  // Its parameters leave open how large the storage is.
  if (std::holds_alternative<op::AsStrided>(step.op)) {
    const View view = source_view(step.op);
    item.op_input_elements =
        fields.has("input") ? element_count(fields.dims("input")) : least_storage(view);
    validate_view(view, item.op_input_elements);
  }
  refuse_ignored_keys(fields, declared.name, keys);
  item.job = step;
}

ordered_json op_to_json(const Op& op) {
  const Operator& declared = operator_of(op);
  ordered_json object{{"op", declared.name}};
  for (const auto& [key, blank, traits, get, set] : declared.parameters) {
    if (!traits.refusal.empty() || (traits.presence == Presence::rare && get(op) == blank))
      continue;
    object[key] = value_to_json(get(op));
  }
  return object;
}

}  // namespace npusim
