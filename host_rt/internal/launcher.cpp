// Queues one step: the uploads and cleaning that it needs, then its kernel with its arguments.
#include "host_rt/internal/arguments.hpp"
#include "host_rt/internal/call_list.hpp"
#include "host_rt/internal/copies.hpp"

namespace npusim::host {
namespace {

constexpr std::int64_t soft_sync_spare_bytes = 128;

// Builds the task of one kernel, slot by slot.
class KernelLaunch {
 public:
  KernelLaunch(const Stream& stream, KernelCall call)
      : stream_(stream),
        context_(*stream.state().context),
        call_(std::move(call)),
        kernel_(call_.entry->kernel) {}

  void submit(const Storage& overflow_flag) {
    if (kernel_.soft_sync) prepare_soft_sync();
    if (kernel_.hardware_sync) {
      slots_.emplace_back(
          DeviceAddress{context_.device->read_register(abi::Register::sync_address)});
    }
    for (const CallOperand& input : call_.inputs) add_input(input);
    for (const CallOperand& output : call_.outputs) add_buffer(output.buffer);
    for (const Storage& workspace : call_.workspaces) add_buffer(workspace);
    if (kernel_.max_tiling_bytes > 0) add_tiling();
    if (kernel_.reports_overflow) add_buffer(overflow_flag);
    place_arguments();
    describe();
    task_.spare_bytes = std::move(call_.spare_bytes);

    if (kernel_.atomic_clean) {
      for (const CallOperand& output : call_.outputs) clean(output.buffer);
    }
    if (kernel_.clean_workspace) clean(call_.workspaces.front());
    context_.queues.submit(stream_.index(), std::move(task_));
  }

 private:
  Storage zeroed_control(std::int64_t bytes, std::vector<std::byte> start = {}) {
    start.resize(static_cast<std::size_t>(bytes));
    return context_.allocate_control(start);
  }

  void prepare_soft_sync() {
    const std::int64_t limit = context_.streams.at(stream_.index()).core_limit;
    if (limit < call_.entry->leading_cores(context_.chip())) {
      call_.tiling = context_.cache.tiling(call_, limit);
    }
    const std::vector<std::int64_t>& sizes = call_.tiling->workspace_bytes;
    call_.workspaces.resize(sizes.size() - 1);
    for (std::size_t index = 0; index < call_.workspaces.size(); ++index) {
      Storage& workspace = call_.workspaces[index];
      if (workspace.bytes() < sizes[index]) workspace = context_.allocate(sizes[index]);
    }
    call_.workspaces.push_back(zeroed_control(sizes.back()));
  }

  void add_buffer(const Storage& buffer) {
    slots_.emplace_back(buffer ? buffer.address() : DeviceAddress{});
    task_.uses.push_back(buffer);
  }

  void add_input(const CallOperand& input) {
    if (input.buffer.placement() == Placement::device) return add_buffer(input.buffer);
    const std::int64_t room = round_up(input.buffer.bytes(), inline_input_unit_bytes);
    if (input.descriptor.placement == Placement::host && room <= inline_room_bytes_) {
      inline_room_bytes_ -= room;
      slots_.emplace_back(InlineData{input.buffer.host_bytes(), room});
      return;
    }
    // Kernels steer by such values, so they are real even when only timing is simulated.
    const Storage uploaded = context_.allocate(input.buffer.bytes(), {}, Contents::control);
    stream_.copy(uploaded, input.buffer);
    add_buffer(uploaded);
  }

  void add_tiling() {
    const std::vector<std::byte>& data = call_.tiling->data;
    if (kernel_.soft_sync) {
      add_buffer(zeroed_control(kernel_.max_tiling_bytes + soft_sync_spare_bytes, data));
    } else {
      slots_.emplace_back(InlineData{data, kernel_.max_tiling_bytes, true});
    }
  }

  void place_arguments() {
    ArgumentBuffer arguments(
        slots_, call_.entry->is_mixed() ? ArgumentOrder::data_first : ArgumentOrder::slots_first);
    const Storage on_device = context_.allocate_control(arguments.bytes());
    arguments.patch(on_device.address());
    on_device.write(0, arguments.bytes());
    context_.device->warm_l2(on_device.address(), on_device.bytes());  // as the write leaves it
    task_.descriptor.arguments = on_device.address() + arguments.first_slot_offset();
    task_.uses.push_back(on_device);
  }

  void describe() {
    const Tiling& tiling = *call_.tiling;
    abi::TaskDescriptor& descriptor = task_.descriptor;
    descriptor.blocks = static_cast<std::uint32_t>(tiling.blocks);
    if (call_.entry->is_mixed()) {
      descriptor.vector_ratio = static_cast<std::uint8_t>(kernel_.vector_ratio);
    }
    for (const CodeReference& half : call_.entry->interface.code) {
      const FoundCode code = find_code(half, tiling.key);
      const bool cube = core_kind(code.binary->magic, context_.chip()) == isa::CoreKind::cube;
      (cube ? descriptor.cube_program : descriptor.vector_program) = context_.program(code);
    }
    task_.info = {kernel_.name,    call_.step,        tiling.key,
                  tiling.strategy, tiling.tile_shape, call_.entry->stock};
  }

  void clean(const Storage& buffer) {
    if (buffer.bytes() == 0) return;
    KernelCall cleaning{.entry = find_kernel("AtomicClean"),
                        .step = Step{op::Named{"AtomicClean", {{buffer.bytes()}}}, DType::uint8},
                        .outputs = {{.buffer = buffer}}};
    cleaning.tiling =
        context_.cache.tiling(cleaning, cleaning.entry->leading_cores(context_.chip()));
    launch_call(stream_, std::move(cleaning), {});
  }

  const Stream& stream_;
  Context& context_;
  KernelCall call_;
  const Kernel& kernel_;
  std::vector<Slot> slots_;
  std::int64_t inline_room_bytes_ = max_inline_input_bytes;
  Task task_;
};

void launch_device_copy(const Stream& stream, const KernelCall& call) {
  Context& context = *stream.state().context;
  const std::int64_t bytes = byte_size(output_shape(call.step->op), call.step->dtype);
  std::optional<Task> task =
      copy_task(context, {call.outputs.front().buffer, call.inputs.front().buffer.slice(0, bytes)});
  if (!task) return;
  task->info.step = call.step;
  context.queues.submit(stream.index(), std::move(*task));
}

}  // namespace

void launch_call(const Stream& stream, KernelCall call, const Storage& overflow_flag) {
  if (call.entry) {
    KernelLaunch(stream, std::move(call)).submit(overflow_flag);
  } else {
    launch_device_copy(stream, call);
  }
}

}  // namespace npusim::host
