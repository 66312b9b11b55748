#include "host_rt/acl/project/tiling.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "base/overloaded.hpp"
#include "host_rt/acl/session.hpp"

namespace npusim::acl {
namespace {

constexpr std::int64_t least_tiling_capacity_bytes = 8 * kib;

fe::PlatFormInfos platform_of(const Chip& chip, std::int64_t cores) {
  using platform_ascendc::SocVersion;
  const SocVersion version = chip.family == "910a"             ? SocVersion::ASCEND910
                             : chip.family == "310p3"          ? SocVersion::ASCEND310P
                             : chip.family == "950"            ? SocVersion::ASCEND950
                             : chip.name.starts_with("910_93") ? SocVersion::ASCEND910_93
                                                               : SocVersion::ASCEND910B;
  const auto bytes = [](auto count) { return static_cast<std::uint64_t>(count); };
  return {static_cast<std::uint32_t>(cores),
          static_cast<std::uint32_t>(chip.cube_cores),
          {bytes(chip.cube_l0ab_kib * kib), bytes(chip.cube_l0ab_kib * kib),
           bytes(chip.cube_l0c_kib * kib), bytes(chip.cube_l1_kib * kib), bytes(chip.l2_mib * mib),
           bytes(chip.usable_ub_bytes()), bytes(chip.memory_bytes())},
          static_cast<int>(version)};
}

// It refers to the call's attributes.
template <class Context>
class Filled : public Context {
 public:
  Filled(const Project& project, const ProjectCall& call) {
    this->name = project.definition->op_name.c_str();
    this->inputs = call.inputs;
    this->outputs = call.outputs;
    const auto pointer_to =
        Overloaded{[](const std::string& text) -> const void* { return text.c_str(); },
                   [&]<class T>(const std::vector<T>& list) -> const void* {
                     return &lists_.emplace_back(list.data(), list.size());
                   },
                   [](const auto& number) -> const void* { return &number; }};
    for (const auto& value : call.attributes) {
      this->attributes.values.push_back(std::visit(pointer_to, value));
    }
  }

 private:
  std::deque<gert::ContinuousVector> lists_;
};

std::string types_text(const std::vector<ge::DataType>& types) {
  std::vector<std::string> names;
  for (const ge::DataType type : types) {
    names.push_back(type == ge::DT_UNDEFINED ? "any" : ge::TypeUtils::DataTypeToSerialString(type));
  }
  return fmt::format("({})", fmt::join(names, ", "));
}

}  // namespace

gert::Tensor described_tensor(DType dtype, const Dims& shape) {
  gert::Tensor tensor{.type = static_cast<ge::DataType>(dtype)};
  for (const std::int64_t extent : shape) tensor.shape.AppendDim(extent);
  return tensor;
}

std::size_t settle_types(const Project& project, ProjectCall& call) {
  std::vector<std::vector<gert::Tensor>*> ports;
  for (auto& port : call.inputs) ports.push_back(&port);
  for (auto& port : call.outputs) ports.push_back(&port);
  const auto combinations = project.combinations();
  const auto fits = [&](const Combination& it, bool by_format) {
    for (std::size_t port = 0; port < ports.size(); ++port) {
      for (const gert::Tensor& tensor : *ports[port]) {
        if (tensor.type == ge::DT_UNDEFINED) continue;
        if (tensor.type != it.types[port]) return false;
        if (by_format && tensor.format != it.formats[port]) return false;
      }
    }
    return true;
  };
  // Programs often label a tensor NCHW where the definition says ND.
  for (const bool by_format : {true, false}) {
    const auto found =
        std::ranges::find_if(combinations, [&](const auto& it) { return fits(it, by_format); });
    if (found == combinations.end()) continue;
    for (std::size_t port = 0; port < ports.size(); ++port) {
      for (gert::Tensor& tensor : *ports[port]) tensor.type = found->types[port];
    }
    return found - combinations.begin();
  }
  std::vector<std::string> offered;
  for (const Combination& it : combinations) offered.push_back(types_text(it.types));
  std::vector<ge::DataType> given;
  for (const auto* port : ports)
    given.push_back(port->empty() ? ge::DT_UNDEFINED : port->front().type);
  refuse(ACLNN_ERR_PARAM_INVALID, "{} has no kernel for the types {}; it takes {}",
         project.definition->op_name, types_text(given), fmt::join(offered, " or "));
}

void infer_shapes(const Project& project, ProjectCall& call) {
  const std::string& name = project.definition->op_name;
  if (project.functions.infer_shape == nullptr) {
    refuse(ACLNN_ERR_INNER_INFERSHAPE_ERROR, "{} has no InferShape, so state its result", name);
  }
  Filled<gert::InferShapeContext> context(project, call);
  if (project.functions.infer_shape(&context) != ge::GRAPH_SUCCESS) {
    refuse(ACLNN_ERR_INNER_INFERSHAPE_ERROR, "the InferShape of {} failed", name);
  }
  call.outputs = context.outputs;
}

std::int64_t tiling_capacity_bytes() {
  std::int64_t bytes = least_tiling_capacity_bytes;
  for (const TilingStruct& declared : all_tiling_structs()) {
    bytes = std::max<std::int64_t>(bytes, declared.most_bytes);
  }
  return bytes;
}

ProjectTiling tile_project(const Project& project, ProjectCall call, const Chip& chip,
                           std::int64_t cores) {
  const std::string& name = project.definition->op_name;
  const std::size_t combination = settle_types(project, call);
  const OperatorFunctions& functions = project.functions;
  if (functions.tile == nullptr) refuse(ACLNN_ERR_INNER_TILING_ERROR, "{} has no tiling", name);

  Filled<gert::TilingContext> context(project, call);
  context.chip = platform_of(chip, cores);
  context.data.bytes.resize(tiling_capacity_bytes());
  std::shared_ptr<void> compile_info;
  if (functions.prepare != nullptr) {
    Filled<gert::TilingParseContext> preparation(project, call);
    preparation.chip = context.chip;
    compile_info = functions.make_compile_info();
    context.compile_info = preparation.compile_info = compile_info.get();
    if (functions.prepare(&preparation) != ge::GRAPH_SUCCESS) {
      refuse(ACLNN_ERR_INNER_TILING_ERROR, "the TilingParse of {} failed", name);
    }
  }
  if (functions.tile(&context) != ge::GRAPH_SUCCESS) {
    refuse(ACLNN_ERR_INNER_TILING_ERROR, "the tiling of {} failed", name);
  }
  if (context.blocks < 1 || context.blocks > abi::max_blocks) {
    refuse(ACLNN_ERR_INNER_TILING_ERROR, "the tiling of {} sets {} blocks, and may set 1 to {}",
           name, context.blocks, abi::max_blocks);
  }
  if (context.data.size > context.data.GetCapacity()) {
    refuse(ACLNN_ERR_INNER_TILING_ERROR, "the tiling data of {} has {} bytes, and may have {}",
           name, context.data.size, context.data.GetCapacity());
  }
  const auto data = std::as_bytes(std::span(context.data.bytes));
  if (context.data.size == 0 && std::ranges::count(data, std::byte{0}) < std::ssize(data)) {
    refuse(ACLNN_ERR_INNER_TILING_ERROR, "the tiling of {} writes data, and lacks SetDataSize",
           name);
  }

  const auto entry = std::ranges::find_if(project.entries, [&](const ascendc::OperatorEntry& it) {
    return it.combination == combination && (!it.is_template || it.key == context.key);
  });
  if (entry == project.entries.end()) {
    refuse(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "ASCENDC_TPL_SEL of {} selects no kernel for key {}",
           name, context.key);
  }
  ProjectTiling tiling{*entry, context.key, context.blocks, {data.begin(), data.end()}};
  for (const std::size_t bytes : context.workspaces) {
    tiling.workspace_bytes = checked_add(tiling.workspace_bytes,
                                         std::min<std::size_t>(bytes, INT64_MAX), "the workspace");
  }
  return tiling;
}

}  // namespace npusim::acl

platform_ascendc::PlatformAscendC* platform_ascendc::PlatformAscendCManager::GetInstance(
    const char* /*ignored_name*/) {
  static std::optional<PlatformAscendC> platform;
  npusim::acl::Session::call(__func__, [](npusim::acl::Session& session) {
    if (platform) return;
    const npusim::Chip chip = session.supervisor().chip();
    const fe::PlatFormInfos described = npusim::acl::platform_of(chip, chip.vector_cores);
    platform.emplace(&described);
  });
  return platform ? &*platform : nullptr;
}
