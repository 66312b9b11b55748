// The first phase of a project's aclnn function: makes its operands dense, and tiles it.
#include <algorithm>
#include <deque>
#include <ranges>

#include "base/overloaded.hpp"
#include "host_rt/acl/include/npusim/operator_api.h"
#include "host_rt/acl/launch.hpp"
#include "host_rt/acl/operands.hpp"
#include "host_rt/acl/project/tiling.hpp"
#include "host_rt/internal/context.hpp"
#include "kernels/ascendc/entry.hpp"

namespace npusim::acl {
namespace {

ops::OpAttrDef::Value attribute_from(const ops::OpAttrDef& declared, const void* argument) {
  using Value = ops::OpAttrDef::Value;
  if (argument == nullptr && declared.presence == ops::OPTIONAL) return declared.value;
  operand(static_cast<const char*>(argument), declared.name);
  return std::visit(
      Overloaded{
          [&](std::int64_t) -> Value { return *static_cast<const std::int64_t*>(argument); },
          [&](float) -> Value { return static_cast<float>(*static_cast<const double*>(argument)); },
          [&](bool) -> Value { return *static_cast<const bool*>(argument); },
          [&](const std::string&) -> Value {
            return std::string(static_cast<const char*>(argument));
          },
          [&](const Dims&) -> Value { return static_cast<const aclIntArray*>(argument)->values; },
          [&](const std::vector<float>&) -> Value {
            return static_cast<const aclFloatArray*>(argument)->values;
          }},
      declared.value);
}

class ProjectExecutor {
 public:
  ProjectExecutor(Session& session, const Project& project, const void* const* arguments)
      : session_(session), before_(session.runtime()), after_(session.runtime()) {
    const ops::OpDef& definition = *project.definition;
    ProjectCall call;
    std::vector<Port> inputs;
    for (const ops::OpParamDef& input : definition.inputs) {
      const Port& port = inputs.emplace_back(port_of(input, *arguments++));
      for (const Operand& tensor : port) copy_if_staged(before_, tensor.dense, tensor.given);
      call.inputs.push_back(add_port(input, port));
    }
    for (const ops::OpAttrDef& attribute : definition.attributes) {
      call.attributes.push_back(attribute_from(attribute, *arguments++));
    }
    for (const ops::OpParamDef& output : definition.outputs) {
      const std::optional<std::size_t> input = project.input_behind(output);
      const Port port = input ? inputs[*input] : port_of(output, *arguments++);
      call.outputs.push_back(add_port(output, port));
      expect_results_in(port);
    }
    // An operator that declares no output can only work in place.
    if (definition.outputs.empty()) {
      for (const Port& port : inputs | std::views::filter(is_writable)) expect_results_in(port);
    }
    if (!has_results_) return;

    host::Context& context = *session.runtime().stream().state().context;
    const host::HostClock::Call tiling_call(context.clock, "Tile", definition.op_name);
    const ProjectTiling tiling =
        tile_project(project, std::move(call), context.chip(), context.chip().vector_cores);
    context.clock.spend(context.chip().host_tiling_us);
    workspace_bytes = tiling.workspace_bytes;
    launch_.info = {.name = definition.op_name, .tiling_key = tiling.key};
    launch_.blocks = tiling.blocks;
    tiling_ = operator_tiling(tiling.entry, tiling.key, places_, tiling.data);
  }

  void launch(const Stream& stream, const Storage& workspace) const {
    if (!has_results_) return;
    before_.launch(stream);
    std::vector<DeviceAddress> buffers = buffers_;
    buffers.push_back(workspace ? workspace.address() : DeviceAddress{});
    launch_operator(stream, launch_, buffers, tiling_);
    after_.launch(stream);
  }

  std::int64_t workspace_bytes = 0;

 private:
  struct Operand {
    Tensor given;
    Tensor dense;  // the same, unless that is strided
    ge::Format format;
  };
  using Port = std::vector<Operand>;

  Port port_of(const ops::OpParamDef& declared, const void* argument) {
    if (argument == nullptr && declared.presence == ops::OPTIONAL) return {};
    const std::vector<const aclTensor*> tensors =
        declared.presence == ops::DYNAMIC
            ? operand(static_cast<const aclTensorList*>(argument), declared.name).tensors
            : std::vector{static_cast<const aclTensor*>(argument)};
    Port port;
    for (const aclTensor* entry : tensors) {
      const Tensor given = tensor_of(session_, entry, declared.name);
      const Descriptor dense{.dtype = given.dtype(), .shape = given.shape()};
      port.push_back({given, given.is_contiguous() ? given : session_.runtime().tensor(dense),
                      static_cast<ge::Format>(entry->format)});
      if (!given.is_contiguous()) launch_.uses.push_back(port.back().dense.storage());
    }
    return port;
  }

  static bool is_writable(const Port& port) {
    return std::ranges::all_of(port, [](const Operand& tensor) {
      return tensor.given.is_contiguous() ||
             std::ranges::count(tensor.given.view().strides, 0) == 0;
    });
  }

  void expect_results_in(const Port& port) {
    for (const Operand& tensor : port) {
      has_results_ = has_results_ || tensor.given.bytes() > 0;
      copy_if_staged(after_, tensor.given, tensor.dense);
    }
  }

  void copy_if_staged(Executor& executor, const Tensor& dst, const Tensor& src) {
    if (dst.is_contiguous() && src.is_contiguous()) return;
    executor.copy(dst, src, session_.supervisor().planner());
  }

  static DeviceAddress address_of(const Tensor& dense) {
    return dense.bytes() > 0 ? dense.data().address() : DeviceAddress{};
  }

  // The offset of the table of addresses, each tensor's rank and extents, and that table.
  DeviceAddress list_of(const Port& port) {
    std::vector<std::uint64_t> words{0};
    for (const Operand& tensor : port) {
      const Dims& shape = tensor.dense.shape();
      words.push_back(shape.size() | (words.size() == 1 ? port.size() << 32 : 0));
      words.insert(words.end(), shape.begin(), shape.end());
    }
    words.front() = words.size() * sizeof(std::uint64_t);
    for (const Operand& tensor : port) words.push_back(raw(address_of(tensor.dense)));
    host::Context& context = *session_.runtime().stream().state().context;
    return launch_.uses.emplace_back(context.allocate_control(std::as_bytes(std::span(words))))
        .address();
  }

  std::vector<gert::Tensor> add_port(const ops::OpParamDef& declared, const Port& port) {
    places_.push_back(
        {ascendc::OperandPlace::Kind::slot, static_cast<std::uint16_t>(buffers_.size())});
    buffers_.push_back(declared.presence == ops::DYNAMIC ? list_of(port)
                       : port.empty()                    ? DeviceAddress{}
                                                         : address_of(port.front().dense));
    std::vector<gert::Tensor> described;
    for (const Operand& tensor : port) {
      described.push_back(described_tensor(tensor.dense.dtype(), tensor.dense.shape()));
      described.back().format = tensor.format;
      described.back().read_values = [this, given = tensor.given] { return values_of(given); };
    }
    return described;
  }

  // For a tiling that depends on an input's values.
  const void* values_of(const Tensor& input) {
    session_.runtime().synchronize();
    return read_values_.emplace_back(input.values<std::byte>()).data();
  }

  Session& session_;
  Executor before_;
  Executor after_;
  bool has_results_ = false;
  std::vector<ascendc::OperandPlace> places_;
  std::vector<DeviceAddress> buffers_;
  std::deque<std::vector<std::byte>> read_values_;
  CompiledLaunch launch_;
  std::vector<std::byte> tiling_;
};

}  // namespace

aclnnStatus prepare_project_operator(const char* op, const void* const* arguments,
                                     uint64_t* workspace_bytes, aclOpExecutor** executor) {
  return prepare_executor(op, workspace_bytes, executor, [&](Session& session) {
    const auto made = std::make_shared<ProjectExecutor>(session, all_projects().at(op), arguments);
    return aclOpExecutor{made->workspace_bytes, std::bind_front(&ProjectExecutor::launch, made)};
  });
}

}  // namespace npusim::acl
