#include "host_rt/acl/project/project.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/dtype.hpp"
#include "base/error.hpp"
#include "base/units.hpp"
#include "host_rt/acl/include/acl/acl.h"

namespace npusim::acl {
namespace {

constexpr std::size_t most_instances = 4096;

std::uint64_t key_of(const TemplateParameters& parameters,
                     const std::vector<std::uint64_t>& arguments) {
  if (arguments.size() != parameters.size()) {
    fail("the template has {} parameters, and its key is given {}", parameters.size(),
         arguments.size());
  }
  std::uint64_t key = 0;
  int shift = 0;
  for (std::size_t i = 0; i < parameters.size(); shift += parameters[i++].bits) {
    const auto& [name, kind, bits, values] = parameters[i];
    const auto found = std::ranges::find(values, arguments[i]);
    if (found == values.end()) fail("{} is {}, which its declaration lacks", name, arguments[i]);
    if (shift + bits > 64) fail("the template's parameters take more than 64 bits");
    key |= (kind == TemplateParameter::Kind::listed_number ? found - values.begin() : *found)
           << shift;
  }
  return key;
}

}  // namespace

std::map<std::string, Project>& all_projects() {
  static auto& projects = *new std::map<std::string, Project>;
  return projects;
}

std::vector<TilingStruct>& all_tiling_structs() {
  static auto& structs = *new std::vector<TilingStruct>;
  return structs;
}

OperatorFunctions& functions_of(const char* op) { return all_projects()[op].functions; }

bool add_definition(const ops::OpDef& definition) {
  all_projects()[definition.op_name].definition = definition;
  return true;
}

bool add_tiling_struct(const char* op, const char* name) {
  all_projects()[op].tiling_struct = name;
  return true;
}

bool add_tiling_field(const char* owner, const std::string& type, const char* name,
                      std::size_t count, std::size_t bytes) {
  std::vector<TilingStruct>& structs = all_tiling_structs();
  if (structs.empty() || structs.back().name != owner) structs.push_back({owner});
  structs.back().fields.push_back(count == 0 ? fmt::format("{} {}", type, name)
                                             : fmt::format("{} {}[{}]", type, name, count));
  structs.back().most_bytes += bytes + sizeof(std::uint64_t);
  return true;
}

std::vector<std::uint64_t> listed_values(int mode, const std::vector<std::uint64_t>& numbers) {
  if (mode == ASCENDC_TPL_UI_LIST || numbers.empty()) return numbers;
  std::vector<std::uint64_t> values;
  std::size_t next = 1;
  for (std::uint64_t range = 0; range < numbers[0] && next + 1 < numbers.size();
       ++range, next += 2) {
    for (auto value = numbers[next]; value <= numbers[next + 1] && values.size() < mib; ++value) {
      values.push_back(value);
    }
  }
  values.insert(values.end(), numbers.begin() + static_cast<std::ptrdiff_t>(next), numbers.end());
  return values;
}

const char* declare_template(const char* op, const TemplateParameters& parameters) {
  all_projects()[op].parameters = parameters;
  return op;
}

bool select_instances(const char* op, const std::vector<TemplateParameters>& selections) {
  all_projects()[op].selections = selections;
  return true;
}

std::uint64_t template_key(const char* op, const std::vector<std::uint64_t>& arguments) {
  return key_of(all_projects()[op].parameters, arguments);
}

std::vector<const ops::OpParamDef*> Project::operands() const {
  std::vector<const ops::OpParamDef*> all;
  for (const ops::OpParamDef& input : definition->inputs) all.push_back(&input);
  for (const ops::OpParamDef& output : definition->outputs) all.push_back(&output);
  return all;
}

std::vector<Combination> Project::combinations() const {
  std::size_t count = 0;
  for (const ops::OpParamDef* operand : operands()) count = std::max(count, operand->types.size());
  std::vector<Combination> distinct;
  for (std::size_t i = 0; i < count; ++i) {
    Combination next;
    for (const ops::OpParamDef* operand : operands()) {
      if (operand->types.size() != count && operand->types.size() != 1) {
        fail("{} of {} lists {} types, and another operand {}", operand->name, definition->op_name,
             operand->types.size(), count);
      }
      next.types.push_back(operand->types[i % operand->types.size()]);
      const std::vector<ge::Format>& formats = operand->formats;
      next.formats.push_back(formats.empty() ? ge::FORMAT_ND : formats[i % formats.size()]);
    }
    if (std::ranges::count(distinct, next) == 0) distinct.push_back(next);
  }
  return distinct;
}

std::map<std::uint64_t, std::vector<std::uint64_t>> Project::instances_by_key() const {
  std::map<std::uint64_t, std::vector<std::uint64_t>> instances;
  for (const TemplateParameters& selection : selections) {
    std::vector<std::vector<std::uint64_t>> lists{{}};
    for (const TemplateParameter& declared : parameters) {
      const auto chosen = std::ranges::find(selection, declared.name, &TemplateParameter::name);
      if (chosen == selection.end()) fail("an ASCENDC_TPL_ARGS_SEL lacks {}", declared.name);
      if (instances.size() + lists.size() * chosen->values.size() > most_instances) {
        fail("ASCENDC_TPL_SEL selects more than {} instances", most_instances);
      }
      for (const std::vector<std::uint64_t>& shorter : std::exchange(lists, {})) {
        for (const std::uint64_t value : chosen->values)
          lists.emplace_back(shorter).push_back(value);
      }
    }
    for (const auto& arguments : lists) instances[key_of(parameters, arguments)] = arguments;
  }
  return instances;
}

std::optional<std::size_t> Project::input_behind(const ops::OpParamDef& output) const {
  const auto found = std::ranges::find(definition->inputs, output.name, &ops::OpParamDef::name);
  if (found == definition->inputs.end()) return std::nullopt;
  return found - definition->inputs.begin();
}

}  // namespace npusim::acl

bool npusim::ascendc::add_operator_entry(OperatorEntry entry) noexcept {
  acl::all_projects()[entry.op].entries.push_back(entry);
  return true;
}

int ge::GetSizeByDataType(DataType type) {
  const std::size_t bytes = aclDataTypeSize(static_cast<aclDataType>(type));
  return bytes > 0 ? static_cast<int>(bytes) : -1;
}

std::string ge::TypeUtils::DataTypeToSerialString(DataType type) {
  if (GetSizeByDataType(type) < 0) return fmt::format("type {}", static_cast<int>(type));
  return std::string(npusim::dtype_name(static_cast<npusim::DType>(type)));
}
