// Reads operators from JSON. case_json.hpp declares the way back.
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "kernels/operator.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/expression/view_expression.hpp"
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
                   if (parameter.traits.is_flag) return std::int64_t{fields.flag(key)};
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
  const std::string plain = plain_key(trim(name));
  for (const Operator* declared : all_operators()) {
    if (plain_key(declared->name) == plain) return declared;
  }
  for (const Operator* declared : all_operators()) {
    if (std::ranges::count(declared->profiler_names, plain, plain_key) > 0) return declared;
  }
  return nullptr;
}

std::vector<std::string> operator_names() {
  std::vector<std::string> names;
  for (const Operator* declared : all_operators()) names.push_back(declared->name);
  return names;
}

const Operator& find_for_case(std::string_view name) {
  const Operator* declared = find_as_typed(name);
  if (declared == nullptr) {
    const auto meant = meant_operator(excerpt(name), operator_names());
    fail("unknown op '{}'; {}", excerpt(name),
         meant ? fmt::format("did you mean '{}'?", *meant)
               : "with in and result it would run as a stand-in");
  }
  if (declared->only_in_plans) {
    fail("op {} appears only in plans; write a view case with dst", declared->name);
  }
  for (const OpParameter& parameter : declared->parameters) {
    if (is_key_of_every_case(parameter.key)) {
      fail("{} must rename its parameter {}, a key of every case", declared->name, parameter.key);
    }
  }
  return *declared;
}

void check_call_fits(const Step& step, const std::vector<TensorLayout>& operands,
                     const std::optional<op::TensorType>& result) {
  const std::vector<Dims> inputs = input_shapes(step.op);
  if (inputs.size() != operands.size()) {
    fail("{} takes {}, but in has {}", op_name(step.op), counted(std::ssize(inputs), "input"),
         operands.size());
  }
  if (element_count(operands.front().view.shape) < element_count(inputs.front())) {
    fail("{} reads {} elements, but its input has the shape {}", op_name(step.op),
         element_count(inputs.front()), format_dims(operands.front().view.shape));
  }
  const op::TensorType made{output_dtype(step.op, step.dtype), output_shape(step.op)};
  if (result &&
      (result->dtype != made.dtype || element_count(result->shape) != element_count(made.shape))) {
    fail("result is {}, but {} gives {}", type_text(*result), op_name(step.op), type_text(made));
  }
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
  if (found != nullptr && plain_key(found->name) != plain_key(trim(name))) return false;
  // One that is neither a case nor a step of a plan, such as AtomicClean, may be a remark.
  return found && takes_shapes(*found) &&
         !(found->only_in_plans && std::holds_alternative<op::Named>(found->blank));
}

Step read_call(Fields& fields, std::vector<TensorLayout>& operands,
               std::vector<std::string>& warnings) {
  const std::string name = fields.text("op");
  std::optional<op::TensorType> result;
  if (fields.has("result")) result = read_tensor_type(fields.text("result"), "result");
  const bool stands_in = result && find_as_typed(name) == nullptr;
  const Operator& declared = stands_in ? find_operator(stand_in_name) : find_for_case(name);
  Step step{declared.blank, operands.front().dtype};
  auto* named = std::get_if<op::Named>(&step.op);
  if (named != nullptr) {
    named->result = result;
    for (const TensorLayout& operand : operands) {
      named->inputs.push_back(operand.view.shape);
      named->dtypes.push_back(operand.dtype);
    }
  }
  if (stands_in) {
    named->attributes["stands_for"] = std::string(trim(name));
    if (const auto meant = meant_operator(name, operator_names())) {
      const std::string warning =
          fmt::format("{} runs as a stand-in; did you mean '{}'?", excerpt(name), *meant);
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
  for (const OpParameter& parameter : declared.parameters) {
    if (parameter.traits.of_inputs) {
      if (named == nullptr) parameter.set(step.op, operands.front().view.shape);
    } else if (result && parameter.key == "to_dtype" && !fields.has(parameter.key)) {
      parameter.set(step.op, result->dtype);
    } else if (result && parameter.key == "output" && !fields.has(parameter.key)) {
      parameter.set(step.op, result->shape);
    } else if (!stands_in) {
      read_parameter(fields, parameter, step.op);
    }
  }
  for (std::size_t port = 0; named != nullptr && port < operands.size(); ++port) {
    View& view = operands[port].view;
    if (!is_contiguous(view) && declared.reads_in_place &&
        declared.reads_in_place(*named, port, view)) {
      view = dense_view(named->inputs[port], view.offset);
    }
  }
  validate_op(step.op, step.dtype);
  check_call_fits(step, operands, result);
  return step;
}

void read_op_case(Fields& fields, Case& item) {
  const Operator& declared = find_for_case(fields.text("op"));
  if (!takes_shapes(declared)) {
    fail(R"({} takes its inputs as in "in": ["float16[8,64]"], without dtype)", declared.name);
  }
  Step step{declared.blank};
  for (const OpParameter& parameter : declared.parameters) {
    read_parameter(fields, parameter, step.op);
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
  refuse_keys_beside(fields, step.op);
  item.job = step;
}

void refuse_keys_beside(Fields& fields, const Op& op) {
  const Operator& declared = operator_of(op);
  std::vector<std::string_view> keys;
  for (const auto& [key, blank, traits, get, set] : declared.parameters) {
    if (traits.presence != Presence::required && traits.refusal.empty()) keys.push_back(key);
  }
  refuse_ignored_keys(fields, declared.name, keys);
}

op::TensorType read_tensor_type(std::string_view text, std::string_view field) {
  const TensorLayout layout = parse_view_expression(text);
  if (!is_contiguous(layout.view) || element_count(layout.view.shape) != layout.storage_elements) {
    fail("{} must be a dense tensor, as in float16[8,64], not the view '{}'", field, excerpt(text));
  }
  return {layout.dtype, layout.view.shape};
}

std::string type_text(const op::TensorType& type) {
  return fmt::format("{}[{}]", dtype_name(type.dtype), fmt::join(type.shape, ","));
}

ordered_json op_to_json(const Op& op) {
  const Operator& declared = operator_of(op);
  ordered_json object{{"op", declared.name}};
  const auto* named = std::get_if<op::Named>(&op);
  const bool by_operands = named != nullptr && !named->dtypes.empty();
  for (std::size_t port = 0; by_operands && port < named->inputs.size(); ++port) {
    object["in"].push_back(type_text({named->dtypes[port], named->inputs[port]}));
  }
  if (by_operands && named->result) object["result"] = type_text(*named->result);
  for (const auto& [key, blank, traits, get, set] : declared.parameters) {
    if (!traits.refusal.empty() || (traits.of_inputs && by_operands) ||
        (traits.presence == Presence::rare && get(op) == blank)) {
      continue;
    }
    object[key] = value_to_json(get(op));
  }
  return object;
}

}  // namespace npusim
