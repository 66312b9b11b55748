// Queues one step: the uploads and cleaning that it needs, then its kernel with its arguments.
#include <algorithm>
#include <cstring>

#include "host_rt/internal/arguments.hpp"
#include "host_rt/internal/call_list.hpp"
#include "host_rt/internal/copies.hpp"
#include "npu_model/cpu_copy.hpp"

namespace npusim::host {
namespace {

constexpr std::int64_t soft_sync_spare_bytes = 128;

LaunchInfo launch_info(const KernelCall& call) {
  const Tiling& tiling = *call.tiling;
  return {call.entry->kernel.name,
          call.step,
          tiling.reported_key.value_or(tiling.key),
          tiling.strategy,
          tiling.tile_shape,
          call.entry->stock,
          tiling.remark};
}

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
    tiling_slot_ = slots_.size();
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
    task_.descriptor.arguments = on_device.address() + arguments.first_slot_offset();
    task_.uses.push_back(on_device);
    if (call_.mode == LaunchMode::graph && tiling_slot_) {
      std::memcpy(
          &task_.descriptor.constants,
          &arguments.bytes()[arguments.first_slot_offset() + *tiling_slot_ * sizeof(DeviceAddress)],
          sizeof(DeviceAddress));
      task_.descriptor.constant_bytes = static_cast<std::uint32_t>(kernel_.max_tiling_bytes);
    }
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
    task_.info = launch_info(call_);
  }

  void clean(const Storage& buffer) {
    if (buffer.bytes() == 0) return;
    KernelCall cleaning{.entry = find_kernel("AtomicClean"),
                        .step = Step{op::Named{"AtomicClean", {{buffer.bytes()}}}, DType::uint8},
                        .mode = call_.mode,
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
  std::optional<std::size_t> tiling_slot_;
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
  if (call.entry) task->info = launch_info(call);
  context.queues.submit(stream.index(), std::move(*task));
}

abi::CpuCopy cpu_copy_of(const KernelCall& call, const Chip& chip) {
  const auto& [op, dtype] = *call.step;
  const View src = source_view(op);
  const View dst = shapes_of(op).written.value_or(dense_view(src.shape));
  abi::CpuCopy copy{.to = output_dtype(op, dtype), .from = dtype, .mode = pytorch_cast};
  copy.mode.overflows_to_infinity = chip.vector_has_infinity_mode;
  call.entry->kernel.name.copy(copy.name.data(), copy.name.size());
  copy.src = call.inputs.front().buffer.address() + src.offset * element_bytes(copy.from);
  copy.dst = call.outputs.front().buffer.address() + dst.offset * element_bytes(copy.to);
  for (std::size_t k = dst.shape.size(); k-- > 0;) {
    if (dst.shape[k] == 1) continue;
    copy.axes.at(copy.rank++) = {dst.shape[k], src.strides[k] * element_bytes(copy.from),
                                 dst.strides[k] * element_bytes(copy.to)};
  }
  return copy;
}

void launch_cpu_copy(const Stream& stream, const KernelCall& call, const Storage& overflow_flag) {
  Context& context = *stream.state().context;
  abi::CpuCopy copy = cpu_copy_of(call, context.chip());
  if (overflow_flag) copy.overflow_flag = overflow_flag.address();
  const Storage arguments = context.allocate_control(std::as_bytes(std::span(&copy, 1)));
  context.queues.submit(
      stream.index(),
      {.descriptor = {.kind = abi::TaskKind::cpu_copy, .arguments = arguments.address()},
       .info = launch_info(call),
       .uses = {arguments, overflow_flag, call.inputs.front().buffer,
                call.outputs.front().buffer}});
}

}  // namespace

void launch_call(const Stream& stream, KernelCall call, const Storage& overflow_flag) {
  switch (call.entry ? call.tiling->route : Route::dma) {
    case Route::cores: return KernelLaunch(stream, std::move(call)).submit(overflow_flag);
    case Route::dma: return launch_device_copy(stream, call);
    case Route::ai_cpu: return launch_cpu_copy(stream, call, overflow_flag);
  }
}

}  // namespace npusim::host
