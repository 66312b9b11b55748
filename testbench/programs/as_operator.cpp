// Makes each operator project an operator of npusim, or the kernel of the stock one of its name.
#include <algorithm>
#include <cstring>

#include "base/log.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "host_rt/acl/include/npusim/operator_api.h"
#include "host_rt/acl/project/tiling.hpp"
#include "host_rt/kernel_table.hpp"
#include "kernels/ascendc/entry.hpp"
#include "kernels/operator.hpp"
#include "testbench/cli/command_line.hpp"
#include "testbench/run/result.hpp"
#include "testbench/workload/near_miss.hpp"

namespace npusim::acl {
namespace {

using ascendc::OperandPlace;
using AttributeValue = ops::OpAttrDef::Value;

constexpr std::int64_t constant_room_bytes = 2 * kib;

std::string key_of(const ops::OpAttrDef& attribute) {
  return is_key_of_every_case(attribute.name) ? "attr_" + attribute.name : attribute.name;
}

OpParameter parameter_of(const ops::OpAttrDef& attribute) {
  const op::Value blank =
      std::visit(Overloaded{[](bool flag) -> op::Value { return std::int64_t{flag}; },
                            [](float number) -> op::Value { return double{number}; },
                            [](const std::vector<float>&) -> op::Value { return Dims(); },
                            [](const auto& same) -> op::Value { return same; }},
                 attribute.value);
  ParameterTraits traits{attribute.presence == ops::OPTIONAL ? Presence::optional
                                                             : Presence::required};
  traits.is_flag = std::holds_alternative<bool>(attribute.value);
  if (std::holds_alternative<std::vector<float>>(attribute.value)) {
    traits.refusal = "a case cannot give a list of floats, so it keeps its default";
  }
  return attribute_parameter(key_of(attribute), blank, traits);
}

std::optional<op::Value> value_in(const Op& op, const std::string& key) {
  const std::vector<OpParameter>& parameters = operator_of(op).parameters;
  const auto found = std::ranges::find(parameters, key, &OpParameter::key);
  return found == parameters.end() ? std::nullopt : std::optional(found->get(op));
}

AttributeValue attribute_in(const Op& op, const ops::OpAttrDef& declared) {
  const auto convert = [&]<class Own, class Given>(const Own& own, const Given& given) {
    if constexpr (std::is_same_v<Own, Given> ||
                  (std::is_arithmetic_v<Own> && std::is_arithmetic_v<Given>)) {
      return AttributeValue(static_cast<Own>(given));
    } else {
      return AttributeValue(own);
    }
  };
  const std::optional<op::Value> given = value_in(op, key_of(declared));
  if (!given && declared.presence != ops::OPTIONAL) {
    fail("{} has no parameter for the project's attribute {}", op_name(op), declared.name);
  }
  return given ? std::visit(convert, declared.value, *given) : declared.value;
}

// One use of the project for a step of npusim. The step's inputs come first. Further ones take the
// values of the step's parameters, as the vendor's Transpose takes its permutation. Further outputs
// are scratch.
class StepCall {
 public:
  StepCall(const Project& project, const Op& op, const std::vector<op::TensorType>& inputs)
      : project_(project) {
    const ops::OpDef& definition = *project.definition;
    if (inputs.size() > definition.inputs.size()) {
      fail("{} takes {}, not {}", definition.op_name,
           counted(std::ssize(definition.inputs), "input"), inputs.size());
    }
    for (const op::TensorType& input : inputs) {
      call_.inputs.push_back({described_tensor(input.dtype, input.shape)});
      places_.push_back({OperandPlace::Kind::slot, static_cast<std::uint16_t>(places_.size())});
    }
    buffers_ = places_.size();
    while (call_.inputs.size() < definition.inputs.size()) add_further_input(op);
    for (const ops::OpAttrDef& attribute : definition.attributes) {
      call_.attributes.push_back(attribute_in(op, attribute));
    }
    call_.outputs.assign(definition.outputs.size(), {gert::Tensor()});
  }

  // What is not stated is inferred.
  op::TensorType settle_result(const std::optional<op::TensorType>& stated) {
    if (stated) call_.outputs[0][0].type = static_cast<ge::DataType>(stated->dtype);
    settle_types(project_, call_);
    encode_constants();
    if (!stated || call_.outputs.size() > 1) infer_shapes(project_, call_);
    gert::Tensor& result = call_.outputs[0][0];
    if (stated) result = described_tensor(stated->dtype, stated->shape);
    return {static_cast<DType>(result.type), result.shape.extents()};
  }

  Tiling tile(const TilingRequest& request) {
    const ProjectTiling own = tile_project(project_, call_, request.chip, request.cores);
    Tiling tiling{.blocks = own.blocks,
                  .strategy = fmt::format("Ascend C, tiling key {}", own.key),
                  .reported_key = own.key};
    for (const std::vector<gert::Tensor>& output : call_.outputs) {
      if (&output != &call_.outputs.front()) tiling.workspace_bytes.push_back(output[0].GetSize());
      places_.push_back({OperandPlace::Kind::slot, static_cast<std::uint16_t>(buffers_++)});
    }
    tiling.workspace_bytes.push_back(own.workspace_bytes);
    std::vector<std::byte> data = own.data;
    for (const Constant& constant : constants_) {
      places_[constant.port] = {OperandPlace::Kind::constant,
                                static_cast<std::uint16_t>(data.size())};
      data.insert(data.end(), constant.bytes.begin(), constant.bytes.end());
    }
    tiling.data = operator_tiling(own.entry, own.key, places_, data);
    return tiling;
  }

 private:
  struct Constant {
    std::size_t port = 0;
    Dims values;
    std::vector<std::byte> bytes;
  };

  // By its name, or else as the next of those that the vendor's operator takes as tensors.
  void add_further_input(const Op& op) {
    const ops::OpParamDef& declared = project_.definition->inputs[call_.inputs.size()];
    std::optional<op::Value> value = value_in(op, declared.name);
    std::size_t seen = 0;
    for (const OpParameter& parameter : operator_of(op).parameters) {
      if (parameter.traits.profiled_as_input && seen++ == constants_.size() && !value) {
        value = parameter.get(op);
      }
    }
    if (value && std::holds_alternative<std::int64_t>(*value))
      value = Dims{std::get<std::int64_t>(*value)};
    places_.emplace_back();
    call_.inputs.emplace_back();
    if (const Dims* values = value ? std::get_if<Dims>(&*value) : nullptr) {
      constants_.push_back({call_.inputs.size() - 1, *values});
      call_.inputs.back().push_back({.shape = {std::ssize(*values)}});
    } else if (declared.presence != ops::OPTIONAL) {
      fail("{} also needs its input {}", project_.definition->op_name, declared.name);
    }
  }

  void encode_constants() {
    for (Constant& constant : constants_) {
      gert::Tensor& tensor = call_.inputs[constant.port][0];
      constant.bytes.resize(round_up(tensor.GetSize(), isa::block_bytes));
      convert_elements(DType::int64, static_cast<DType>(tensor.type),
                       std::as_bytes(std::span(constant.values)).data(), constant.bytes.data(),
                       std::ssize(constant.values));
      tensor.read_values = [&constant] { return constant.bytes.data(); };
    }
    for (std::vector<gert::Tensor>& port : call_.inputs) {
      if (port.empty() || port[0].read_values) continue;
      port[0].read_values = []() -> const void* {
        fail("the project reads an input's values on the host, and a case has none there");
      };
    }
  }

  const Project& project_;
  ProjectCall call_;
  std::vector<OperandPlace> places_;
  std::size_t buffers_ = 0;
  std::vector<Constant> constants_;
};

Kernel kernel_of(const Project& project, const std::string& name) {
  const auto tile = [&project](const TilingRequest& request) {
    const OpShapes shapes = shapes_of(request.op);
    std::vector<op::TensorType> inputs;
    for (const Dims& shape : shapes.inputs) {
      inputs.push_back({input_dtype(request.op, request.dtype, inputs.size()), shape});
    }
    StepCall call(project, request.op, inputs);
    call.settle_result({{output_dtype(request.op, request.dtype), shapes.result}});
    return call.tile(request);
  };
  return {.name = name,
          .tile = tile,
          .variants = {{.vector = ascendc::run_operator_block}},
          .max_tiling_bytes = tiling_capacity_bytes() + constant_room_bytes,
          .hardware_sync = true};
}

OpShapes project_shapes(const Project& project, const Op& op) {
  const auto& named = std::get<op::Named>(op);
  const std::vector<const ops::OpParamDef*> operands = project.operands();
  if (std::ranges::count(operands, ops::DYNAMIC, &ops::OpParamDef::presence) > 0 ||
      project.definition->outputs.empty() || project.input_behind(project.definition->outputs[0])) {
    fail("{} takes a list or works in place, so only its aclnn function can run it", named.name);
  }
  std::vector<op::TensorType> inputs;
  for (const Dims& shape : named.inputs) inputs.push_back({named.dtypes.at(inputs.size()), shape});
  const op::TensorType result = StepCall(project, op, inputs).settle_result(named.result);
  return {.inputs = named.inputs, .result = result.shape, .result_dtype = result.dtype};
}

void add_to_npusim(const Project& project) {
  const std::string& name = project.definition->op_name;
  const std::vector<const Operator*> known = all_operators();
  const auto same = std::ranges::find(known, to_lower(name),
                                      [](const Operator* it) { return to_lower(it->name); });
  const Operator* stock = same == known.end() ? nullptr : *same;
  if (stock != nullptr && takes_shapes(*stock)) {
    for (const Kernel& kernel : stock->kernels) register_kernel(kernel_of(project, kernel.name));
    return;
  }
  Operator added{.name = stock != nullptr ? stock->name : name,
                 .shapes = [&project](const Op& op) { return project_shapes(project, op); },
                 .computes = stock != nullptr && stock->computes,
                 .writes_whole_blocks = true};
  added.kernels = {kernel_of(project, added.name)};
  for (const ops::OpAttrDef& attribute : project.definition->attributes) {
    added.parameters.push_back(parameter_of(attribute));
  }
  // The stock operator's reference reads these.
  for (const OpParameter& parameter :
       stock != nullptr ? stock->parameters : std::vector<OpParameter>()) {
    if (std::ranges::count(added.parameters, parameter.key, &OpParameter::key) == 0) {
      added.parameters.push_back(parameter);
    }
  }
  register_operator(std::move(added));
}

}  // namespace

int run_with_operators(int argc, char** argv) {
  try {
    for (const auto& [name, project] : all_projects()) {
      if (project.definition) add_to_npusim(project);
    }
  } catch (const Error& error) {
    log_error(error.what());
    return ExitStatus::bad_input;
  }
  return run_command_line(argc, argv);
}

}  // namespace npusim::acl
