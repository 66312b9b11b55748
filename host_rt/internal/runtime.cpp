#include "host_rt/runtime.hpp"

#include "host_rt/internal/copies.hpp"

namespace npusim {
namespace {

Stream handle_to(const std::shared_ptr<host::Context>& context, std::uint32_t index) {
  std::weak_ptr<host::StreamState>& handle = context->streams.at(index).handle;
  std::shared_ptr<host::StreamState> state = handle.lock();
  if (!state) {
    state = std::make_shared<host::StreamState>(host::StreamState{context, index});
    handle = state;
  }
  return Stream(std::move(state));
}

}  // namespace

Runtime::Runtime(const Chip& chip, const RuntimeOptions& options)
    : context_(std::make_shared<host::Context>(std::make_shared<Device>(chip, options.device),
                                               options)) {}

Runtime::Runtime(std::shared_ptr<Device> device, const RuntimeOptions& options)
    : context_(std::make_shared<host::Context>(std::move(device), options)) {
  reset();
}

const Chip& Runtime::chip() const { return context_->chip(); }
Device& Runtime::device() const { return *context_->device; }
Cycles Runtime::now() const { return device().now(); }
Cycles Runtime::host_cycles() const { return context_->clock.busy; }

Storage Runtime::allocate(std::int64_t bytes, const Fill& fill) {
  return context_->allocate(bytes, fill);
}

Tensor Runtime::tensor(Descriptor descriptor, const Fill& fill) {
  Storage storage = allocate(storage_bytes(descriptor), fill);
  return {std::move(descriptor), std::move(storage)};
}

Tensor Runtime::strided_tensor(const TensorLayout& layout, const Fill& fill) {
  validate_request({.src = layout});
  const Descriptor flat{.dtype = layout.dtype,
                        .shape = {layout.storage_elements},
                        .format = layout.format,
                        .origin_format = is_private(layout.format) ? Format::nd : layout.format};
  return tensor(flat, fill).with_view(layout.view);
}

Storage Runtime::adopt(DeviceAddress address, std::int64_t bytes, std::function<void()> deleter) {
  if (deleter) {
    deleter = [&device = device(), address, bytes, release = std::move(deleter)] {
      device.recycle(address, bytes);
      release();
    };
  }
  return context_->tensor_heap->adopt(address, bytes, Contents::tensor, std::move(deleter));
}

Tensor Runtime::overflow_flag() {
  constexpr std::uint32_t zero = 0;
  return {{.name = "overflow", .dtype = DType::uint32, .shape = {1}},
          context_->allocate_control(std::as_bytes(std::span(&zero, 1)))};
}

Stream Runtime::stream() { return handle_to(context_, host::default_stream); }

// A stream that was let go keeps its ring until its tasks have finished.
Stream Runtime::create_stream(std::int64_t priority) {
  if (priority < 0 || priority >= abi::priorities) {
    fail(ErrorCode::runtime_parameter_invalid,
         "a stream's priority goes from 0, the highest, to {}, and cannot be {}",
         abi::priorities - 1, priority);
  }
  host::TaskQueues& queues = context_->queues;
  for (std::uint32_t index = host::default_stream + 1; index < host::blocking_copy_stream;
       ++index) {
    host::StreamSlot& slot = context_->streams.at(index);
    if (slot.handle.expired() && queues.done(index) == queues.queued(index)) {
      slot = {};
      queues.renew(index, priority);
      return handle_to(context_, index);
    }
  }
  fail(ErrorCode::no_stream_left, "all {} streams are in use", host::blocking_copy_stream);
}

void Runtime::synchronize() { context_->queues.synchronize_all(); }

void Runtime::copy(const Storage& dst, const Storage& src) {
  std::optional<host::Task> task = host::copy_task(*context_, {dst, src});
  if (!task) return;
  context_->queues.submit(host::blocking_copy_stream, std::move(*task));
  context_->queues.synchronize(host::blocking_copy_stream);
}

std::vector<Launch> Runtime::take_launches() { return context_->queues.take_launches(); }
void Runtime::reset() { context_->reset(); }
void Runtime::attach(TraceSink* sink) { context_->clock.attach(sink); }

}  // namespace npusim
