// Slice then Transpose in one launch. All cores meet between the two, since each reads what others
// wrote: through the hardware-sync unit, or through a zeroed buffer.
#include <array>

#include "base/error.hpp"
#include "kernels/lib/strided/copy_program.hpp"
#include "kernels/lib/strided/copy_tiling.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {
namespace {

op::Slice slice_of(const Op& op) {
  const auto& both = std::get<op::Named>(op);
  return {both.input(), both.attribute<Dims>("offsets"), both.attribute<Dims>("size")};
}

op::Transpose transpose_of(const Op& op) {
  return {slice_of(op).size, std::get<op::Named>(op).attribute<Dims>("perm")};
}

bool syncs_in_memory(const Op& op) {
  return std::get<op::Named>(op).attribute<std::string>("sync") == "soft";
}

OpShapes slice_transpose_shapes(const Op& op) {
  OpShapes shapes = shapes_of(slice_of(op));
  shapes.result = output_shape(transpose_of(op));
  return shapes;
}

// A block's slot in the soft-sync buffer.
constexpr std::int64_t slot_bytes = isa::block_bytes;

struct Operands {
  DeviceAddress input, output, sliced;
};

template <class Meet>
void slice_then_transpose(isa::Core& core, const Operands& operands, DeviceAddress tiling,
                          const Meet& meet) {
  const CopyPlan slice = read_copy_plan(core, tiling);
  const CopyPlan transpose =
      read_copy_plan(core, tiling + static_cast<std::int64_t>(slice.used_bytes()));
  core.scalar_work(slice.rules.scalar.setup_cycles);
  run_copy(core, slice, operands.input, operands.sliced, core.block().index);
  core.barrier_all();
  meet();
  run_copy(core, transpose, operands.sliced, operands.output, core.block().index);
}

void hardware_sync_program(isa::Core& core) {
  struct Slots {
    DeviceAddress sync;
    Operands operands;
    DeviceAddress tiling;
  };
  const auto slots = core.read<Slots>(core.block().arguments);
  slice_then_transpose(core, slots.operands, slots.tiling, [&] {
    core.issue(isa::CrossCoreSet{slots.sync, isa::SyncMode::all_of_a_kind, isa::Pipe::mte3, 0});
    core.issue(isa::CrossCoreWait{0});
  });
}

void soft_sync_program(isa::Core& core) {
  struct Slots {
    Operands operands;
    DeviceAddress meeting, tiling;
  };
  const auto slots = core.read<Slots>(core.block().arguments);
  slice_then_transpose(core, slots.operands, slots.tiling, [&] {
    const DeviceAddress own = slots.meeting + core.block().index * slot_bytes;
    core.issue(isa::ScalarWrite{.space = isa::Space::gm, .address = raw(own), .bits = 1});
    core.issue(isa::PollSlots{slots.meeting, core.block().count, slot_bytes});
  });
}

Tiling tile_slice_transpose(const TilingRequest& request) {
  const bool soft_sync = syncs_in_memory(request.op);
  const Chip& chip = request.chip;
  if (!soft_sync && chip.cube_cores == 0) {
    fail(ErrorCode::not_supported, "{} has no hardware-sync unit; use soft sync", chip.name);
  }
  // Blocks that meet must all be resident, so there are never more than cores.
  const TileTarget target{.blocks = request.cores};
  const View slice = source_view(slice_of(request.op));
  const View transpose = source_view(transpose_of(request.op));
  const std::array plans{plan_copy(dense_copy_of(slice), request, target),
                         plan_copy(dense_copy_of(transpose), request, target)};
  Tiling tiling = tiling_of(plans, request);
  tiling.key = 0;
  tiling.workspace_bytes = {byte_size(slice.shape, request.dtype)};
  if (soft_sync) tiling.workspace_bytes.push_back(tiling.blocks * slot_bytes);
  return tiling;
}

}  // namespace

std::vector<Operator> slice_transpose_operators() {
  return {{.name = "SliceTranspose",
           .parameters = {input_parameter("input"), attribute_parameter("offsets", Dims{}),
                          attribute_parameter("size", Dims{}, {.is_shape = true}),
                          attribute_parameter("perm", Dims{}),
                          attribute_parameter(
                              "sync", "hardware",
                              {.presence = Presence::optional, .choices = {"hardware", "soft"}})},
           .shapes = slice_transpose_shapes,
           .kernels = {{.name = "SliceTranspose",
                        .tile = tile_slice_transpose,
                        .variants = {{.vector = hardware_sync_program}},
                        .max_tiling_bytes = 2 * sizeof(CopyPlan),
                        .hardware_sync = true,
                        .code_bytes = 2 * strided_code_bytes},
                       {.name = "SliceTransposeSoftSync",
                        .tile = tile_slice_transpose,
                        .variants = {{.vector = soft_sync_program}},
                        .max_tiling_bytes = 2 * sizeof(CopyPlan),
                        .soft_sync = true,
                        .code_bytes = 2 * strided_code_bytes}},
           .pick_kernel = [](const Op& op) { return syncs_in_memory(op) ? 1 : 0; }}};
}

}  // namespace npusim::kernels
