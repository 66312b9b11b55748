#include "host_rt/internal/call_cache.hpp"

#include <algorithm>

namespace npusim::host {
namespace {

// A full cache starts again, so that a program with ever new shapes stays in bounded memory.
constexpr std::size_t max_entries = 16384;

template <class Map>
const Map::mapped_type& remember(Map& map, typename Map::key_type key,
                                 typename Map::mapped_type value) {
  if (map.size() >= max_entries) map.clear();
  return map.emplace(std::move(key), std::move(value)).first->second;
}

std::size_t mix(std::size_t hash, const Dims& dims) {
  for (const std::int64_t value : dims) hash = hash * 1000003 + static_cast<std::size_t>(value);
  return hash;
}

std::vector<CallOperand> without_variable_buffers(std::vector<CallOperand> operands) {
  for (CallOperand& operand : operands) {
    if (!operand.constant) operand.buffer = {};
  }
  return operands;
}

Tiling run_tiling(const KernelCall& call, const Chip& chip, std::int64_t cores) {
  if (call.step) {
    return call.entry->kernel.tile({call.step->op, call.step->dtype, chip, cores, call.mode});
  }
  return call.entry->interface.tile(
      {without_variable_buffers(call.inputs), without_variable_buffers(call.outputs), chip, cores});
}

// Away from the cores, only the operator says what there is to do.
void validate_route(Route route, const KernelCall& call) {
  const auto refuse = [&](std::string_view what) {
    fail(ErrorCode::operator_invalid,
         "the tiling of {} leaves the cores, but its operator is no {}", call.entry->kernel.name,
         what);
  };
  if (!call.step) refuse("copy");
  const Op& op = call.step->op;
  const OpShapes shapes = shapes_of(op);
  const View read = source_view(op);
  if (shapes.inputs.size() != 1 || element_count(read.shape) != element_count(shapes.result) ||
      shapes.input_format != shapes.result_format) {
    refuse("copy");
  }
  if (route == Route::dma && (!is_contiguous(read) || read.offset != 0 || shapes.written ||
                              output_dtype(op, call.step->dtype) != call.step->dtype)) {
    refuse("plain copy");
  }
}

void validate_tiling(const Tiling& tiling, const KernelEntry& entry, std::int64_t cores) {
  constexpr ErrorCode code = ErrorCode::operator_invalid;
  const Kernel& kernel = entry.kernel;
  const std::int64_t most_blocks = kernel.soft_sync ? cores : abi::max_blocks;
  if (tiling.blocks < 1 || tiling.blocks > most_blocks) {
    fail(code, "the tiling of {} asks for {} blocks, and may have 1 to {}", kernel.name,
         tiling.blocks, most_blocks);
  }
  if (std::ssize(tiling.data) > kernel.max_tiling_bytes) {
    fail(code, "the tiling data of {} has {} bytes, and its max_tiling_bytes is {}", kernel.name,
         tiling.data.size(), kernel.max_tiling_bytes);
  }
  const int needed = (kernel.soft_sync ? 1 : 0) + (kernel.clean_workspace ? 1 : 0);
  if (std::ssize(tiling.workspace_bytes) < needed) {
    fail(code, "the tiling of {} lacks the workspace that it needs zeroed", kernel.name);
  }
  for (const CodeReference& half : entry.interface.code) find_code(half, tiling.key);
}

}  // namespace

std::size_t CallCache::Hash::operator()(const PlanKey& key) const {
  const View& view = key.request.src.view;
  const std::size_t hash = mix(mix(view.offset, view.shape), view.strides);
  return key.request.dst ? mix(hash, {key.request.dst->view.offset}) : hash;
}

std::size_t CallCache::Hash::operator()(const TilingKey& key) const {
  std::size_t hash = key.step ? mix(key.step->op.index(), output_shape(key.step->op)) : 0;
  for (const Descriptor& operand : key.operands) hash = mix(hash, operand.shape);
  return hash;
}

Plan CallCache::plan(const Planner& planner, const CopyRequest& request) {
  PlanKey key{planner.name, request};
  if (const auto found = plans_.find(key); found != plans_.end()) return found->second;
  const HostClock::Call call(clock_, "Plan with", planner.name);
  Plan made = make_plan(planner, request, chip_);
  clock_.spend(chip_.host_plan_us);
  return remember(plans_, std::move(key), std::move(made));
}

CallCache::TilingKey CallCache::key_of(const KernelCall& call, std::int64_t cores) {
  TilingKey key{call.entry, cores, call.step, call.mode};
  if (call.step) return key;
  key.inputs = call.inputs.size();
  for (const auto* side : {&call.inputs, &call.outputs}) {
    for (const CallOperand& operand : *side) {
      key.operands.push_back(operand.descriptor);
      const auto value = operand.constant ? operand.buffer.host_bytes() : std::span<std::byte>{};
      key.constants.emplace_back(value.begin(), value.end());
    }
  }
  return key;
}

std::shared_ptr<const Tiling> CallCache::tile(const KernelCall& call, std::int64_t cores) {
  const HostClock::Call tiling_call(clock_, "Tile", call.entry->kernel.name);
  auto made = std::make_shared<const Tiling>(run_tiling(call, chip_, cores));
  if (made->route == Route::cores) {
    validate_tiling(*made, *call.entry, cores);
  } else {
    validate_route(made->route, call);
  }
  // A graph was tiled when it was compiled.
  if (call.mode == LaunchMode::eager) clock_.spend(chip_.host_tiling_us);
  return made;
}

std::shared_ptr<const Tiling> CallCache::tiling(const KernelCall& call, std::int64_t cores) {
  if (std::ranges::any_of(call.entry->interface.operands, &Descriptor::is_dynamic)) {
    return tile(call, cores);
  }
  TilingKey key = key_of(call, cores);
  if (const auto found = tilings_.find(key); found != tilings_.end()) return found->second;
  return remember(tilings_, std::move(key), tile(call, cores));
}

void CallCache::clear() {
  plans_.clear();
  tilings_.clear();
}

}  // namespace npusim::host
