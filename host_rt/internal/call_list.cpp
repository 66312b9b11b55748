#include "host_rt/internal/call_list.hpp"

#include <algorithm>
#include <utility>

#include "host_rt/internal/extent.hpp"
#include "host_rt/internal/operand_checks.hpp"

namespace npusim::host {
namespace {

void check_workspace(const Storage& memory, std::int64_t needed_bytes) {
  if (memory.bytes() < needed_bytes) {
    fail(ErrorCode::operator_invalid, "the workspace has {} bytes, and the steps need {}",
         memory.bytes(), needed_bytes);
  }
  if (raw(memory.address()) % allocation_alignment_bytes != 0) {
    fail(ErrorCode::operator_invalid, "a workspace must start on a multiple of {} bytes",
         allocation_alignment_bytes);
  }
}

template <class Test>
bool writes(const KernelCall& call, Test test) {
  return std::ranges::any_of(call.outputs, test, &CallOperand::buffer);
}

template <class Test>
bool uses(const KernelCall& call, Test test) {
  return writes(call, test) || std::ranges::any_of(call.inputs, test, &CallOperand::buffer);
}

}  // namespace

Descriptor result_descriptor(const Step& step) {
  const OpShapes shapes = shapes_of(step.op);
  Descriptor result{.dtype = shapes.result_dtype.value_or(step.dtype), .shape = shapes.result};
  if (shapes.written && *shapes.written != dense_view(shapes.result)) {
    result.shape = {least_storage(*shapes.written)};
  }
  result.format = result.origin_format = shapes.result_format;
  if (is_private(result.format)) {
    result.origin_shape = shapes.inputs.front();
    result.origin_format = shapes.input_format;
  }
  return result;
}

Storage CallList::intermediate(std::int64_t bytes) {
  context_->tensor_heap->check_size(bytes);
  return workspace_.add(bytes);
}

Tensor CallList::on_device(const Tensor& tensor) const {
  const Storage& storage = tensor.storage();
  if (storage.placement() != Placement::device) {
    fail(storage ? ErrorCode::operator_invalid : ErrorCode::operator_null,
         "{} has no memory on the device; upload it first", to_string(tensor.descriptor()));
  }
  context_->check_reachable(storage);
  return storage.in_workspace() ? tensor.with_storage(workspace_.resolve(storage)) : tensor;
}

void CallList::tile(KernelCall& call) {
  const Kernel& kernel = call.entry->kernel;
  if (call.step ? !kernel.tile : !call.entry->interface.tile) {
    fail(ErrorCode::operator_invalid, "kernel {} has no tiling function for Executor::{}",
         kernel.name, call.step ? "run" : "call");
  }
  call.mode = mode_;
  call.tiling = context_->cache.tiling(call, call.entry->leading_cores(context_->chip()));
  if (call.tiling->route != Route::cores) return;
  const std::span<const std::int64_t> sizes = call.tiling->workspace_bytes;
  for (const std::int64_t bytes : sizes.first(sizes.size() - (kernel.soft_sync ? 1 : 0))) {
    call.workspaces.push_back(bytes == 0 ? Storage{} : intermediate(bytes));
  }
}

void CallList::add_step(const Step& step, const std::vector<Storage>& inputs,
                        const Storage& output) {
  if (element_count(output_shape(step.op)) == 0) return;
  KernelCall call{.step = step, .outputs = {{.buffer = output}}};
  for (const Storage& input : inputs) call.inputs.push_back({.buffer = input});
  if (!std::holds_alternative<op::DeviceCopy>(step.op)) {
    call.entry = find_kernel(kernel_name(step.op));
    tile(call);
  }
  calls_.push_back(std::move(call));
}

void CallList::add_chain(const std::vector<Step>& steps, const Storage& input,
                         const Storage& output) {
  const std::size_t earlier = calls_.size();
  try {
    Storage from = input;
    for (const Step& step : steps) {
      const Storage to =
          &step == &steps.back() ? output : intermediate(storage_bytes(result_descriptor(step)));
      add_step(step, {from}, to);
      from = to;
    }
  } catch (...) {
    calls_.resize(earlier);
    throw;
  }
}

void CallList::add_call(KernelCall call) {
  for_each_buffer(call, [this](Storage& buffer) {
    context_->check_reachable(buffer);
    buffer = workspace_.resolve(buffer);
  });
  check_call(call);
  tile(call);
  calls_.push_back(std::move(call));
}

void CallList::keep(const Storage& part) {
  workspace_.move_out(part, context_->allocate(workspace_.whole(part).bytes()));
}

void CallList::add_optional_move(const Step& step, const Storage& input, const Storage& output) {
  optional_moves_.push_back(calls_.size());
  calls_.push_back({.step = step, .inputs = {{.buffer = input}}, .outputs = {{.buffer = output}}});
}

// Its two buffers would become one. So while the first is in use, no step before the move may touch
// the second, and no step after it may write either.
bool CallList::can_leave_out(std::size_t move) const {
  const Storage& from = calls_[move].inputs.front().buffer;
  if (!workspace_.resolve(from).in_workspace() ||
      extent_of(from) != extent_of(workspace_.whole(from))) {
    return false;
  }
  const auto is_from = [&](const Storage& used) { return used.allocation() == from.allocation(); };
  const auto is_to = [&](const Storage& used) {
    // With negative strides, a kernel reaches below the address that it is given.
    const Storage place = workspace_.resolve(used);
    Extent reached = extent_of(place);
    reached.begin -= place.offset_bytes();
    return reached.overlaps(extent_of(calls_[move].outputs.front().buffer));
  };
  bool in_use = false;
  for (const KernelCall& call : std::span(calls_).first(move)) {
    in_use = in_use || uses(call, is_from);
    if (in_use && uses(call, is_to)) return false;
  }
  bool overwritten = false;
  for (const KernelCall& call : std::span(calls_).subspan(move + 1)) {
    overwritten = overwritten || writes(call, is_to);
    if (writes(call, is_from) || (overwritten && uses(call, is_from))) return false;
  }
  return true;
}

CallList CallList::settled() const {
  CallList list = *this;
  std::vector<std::size_t> left_out;
  for (const std::size_t move : std::exchange(list.optional_moves_, {})) {
    KernelCall& call = list.calls_[move];
    if (list.can_leave_out(move)) {
      list.workspace_.move_out(call.inputs.front().buffer, call.outputs.front().buffer);
      left_out.push_back(move);
    } else {
      call.entry = find_kernel(kernel_name(call.step->op));
      list.tile(call);
    }
  }
  for (; !left_out.empty(); left_out.pop_back()) {
    list.calls_.erase(list.calls_.begin() + static_cast<std::ptrdiff_t>(left_out.back()));
  }
  return list;
}

std::int64_t CallList::workspace_bytes() const {
  const CallList list = settled();
  return list.workspace_.lay_out(list.calls_).bytes;
}

void CallList::launch(const Stream& stream, Storage memory, const Storage& overflow_flag) const {
  if (stream.state().context != context_) fail("the stream belongs to another Runtime");
  if (!optional_moves_.empty()) return settled().launch(stream, std::move(memory), overflow_flag);
  const Workspace::Layout layout = workspace_.lay_out(calls_);
  if (layout.bytes > 0) {
    if (!memory) memory = context_->allocate(layout.bytes);
    context_->check_reachable(memory);
    check_workspace(memory, layout.bytes);
  }
  for (KernelCall call : calls_) {
    call.spare_bytes = workspace_.spare_bytes(call, layout, memory, context_->chip());
    for_each_buffer(call,
                    [&](Storage& buffer) { buffer = workspace_.place(buffer, layout, memory); });
    launch_call(stream, std::move(call), overflow_flag);
  }
}

}  // namespace npusim::host
