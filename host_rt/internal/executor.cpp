#include "host_rt/executor.hpp"

#include <numeric>

#include "host_rt/internal/call_list.hpp"
#include "host_rt/internal/extent.hpp"
#include "host_rt/internal/operand_checks.hpp"
#include "host_rt/planners/stock.hpp"

namespace npusim {

struct Executor::State {
  host::CallList calls;
  Storage overflow_flag;
};

namespace {

// The tensor's storage, from one of its elements on.
Storage from_element(const Tensor& tensor, std::int64_t element) {
  const std::int64_t offset = checked_multiply(element, element_bytes(tensor.dtype()), "the base");
  return tensor.storage().slice(offset, tensor.storage().bytes() - offset);
}

host::Extent reached_bytes(const Tensor& tensor) {
  const auto [first, last] = reach(tensor.layout().view);
  const std::int64_t size = element_bytes(tensor.dtype());
  return host::extent_of(tensor.storage().slice(first * size, (last - first + 1) * size));
}

Aliasing aliasing_of(const Tensor& src, const Tensor& dst) {
  if (src.bytes() == 0 || dst.bytes() == 0 || !reached_bytes(src).overlaps(reached_bytes(dst))) {
    return Aliasing::separate;
  }
  const auto start = [](const Tensor& tensor) {
    return host::extent_of(from_element(tensor, tensor.view().offset)).begin;
  };
  return start(src) == start(dst) ? Aliasing::same_address : Aliasing::overlapping;
}

void refuse_workspace_output(const Tensor& y, std::string_view operation) {
  if (y.storage().in_workspace()) {
    fail(ErrorCode::operator_invalid, "{} cannot write to a tensor in the workspace", operation);
  }
}

bool ends_with_storage(const Tensor& tensor) {
  return host::extent_of(tensor.data()).end == host::extent_of(tensor.storage()).end;
}

}  // namespace

Executor::Executor(Runtime& runtime, LaunchMode mode)
    : state_(std::make_unique<State>(State{host::CallList(runtime.context_, mode)})) {}
Executor::~Executor() = default;
Executor::Executor(Executor&&) noexcept = default;
Executor& Executor::operator=(Executor&&) noexcept = default;

Plan Executor::plan(const Planner& planner, const Tensor& src, const std::optional<Tensor>& dst) {
  host::CallList& calls = state_->calls;
  CopyRequest request{src.layout()};
  const auto align_to = [&](const Tensor& tensor) {
    request.alignment_bytes = std::gcd(request.alignment_bytes, tensor.storage().offset_bytes());
  };
  align_to(src);
  if (dst) {
    align_to(*dst);
    request.dst = dst->layout();
    request.aliasing = aliasing_of(calls.on_device(src), calls.on_device(*dst));
  }
  return calls.context().cache.plan(planner, request);
}

Tensor Executor::contiguous(const Tensor& src, const Plan& plan) {
  const Tensor from = state_->calls.on_device(src);
  if (plan.steps.empty()) return src;
  Tensor dense = intermediate({.dtype = src.dtype(),
                               .shape = src.shape(),
                               .format = src.descriptor().format,
                               .origin_format = src.descriptor().origin_format});
  state_->calls.add_chain(plan.steps, from_element(from, plan.base), dense.storage());
  return dense;
}

Tensor Executor::contiguous(const Tensor& src, const Planner& planner) {
  return contiguous(src, plan(planner, src));
}

void Executor::copy(const Tensor& dst, const Tensor& src, const Plan& plan) {
  host::CallList& calls = state_->calls;
  if (plan.steps.empty()) return;
  calls.add_chain(plan.steps, from_element(calls.on_device(src), plan.base),
                  from_element(calls.on_device(dst), dst.view().offset));
}

void Executor::copy(const Tensor& dst, const Tensor& src, const Planner& planner) {
  copy(dst, src, plan(planner, src, dst));
}

Tensor Executor::run(const Op& op, const std::vector<Tensor>& inputs) {
  host::check_inputs(op, inputs);
  Tensor output = intermediate(host::result_descriptor({op, inputs.front().dtype()}));
  run(op, inputs, output);
  return output;
}

void Executor::run(const Op& op, const std::vector<Tensor>& inputs, const Tensor& output) {
  host::CallList& calls = state_->calls;
  std::vector<Storage> buffers;
  buffers.reserve(inputs.size());
  for (const Tensor& input : inputs) buffers.push_back(calls.on_device(input).data());
  host::check_inputs(op, inputs);
  const Step step{op, inputs.front().dtype()};
  const Descriptor result = host::result_descriptor(step);
  const Tensor to = calls.on_device(output);
  host::check_output(op, result, to);
  calls.add_step(step, buffers, to.data().slice(0, storage_bytes(result)));
}

void Executor::call(const std::string& kernel, std::vector<CallOperand> inputs,
                    std::vector<CallOperand> outputs) {
  state_->calls.add_call({.entry = host::find_kernel(kernel),
                          .inputs = std::move(inputs),
                          .outputs = std::move(outputs)});
}

Tensor Executor::intermediate(Descriptor descriptor) {
  Storage storage = state_->calls.intermediate(storage_bytes(descriptor));
  return {std::move(descriptor), std::move(storage)};
}

Tensor Executor::keep(const Tensor& tensor) {
  host::CallList& calls = state_->calls;
  if (calls.on_device(tensor).storage().in_workspace()) calls.keep(tensor.storage());
  return calls.on_device(tensor);
}

void Executor::view_copy(const Tensor& x, const Tensor& y) {
  refuse_workspace_output(y, "view_copy");
  host::CallList& calls = state_->calls;
  const Tensor from = calls.on_device(x);
  Plan steps = plan(view_copy_planner(), from, y);
  if (y.bytes() == 0) return;
  if (from.storage().in_workspace() && from.is_contiguous() && y.is_contiguous()) {
    const Dims shape = y.layout().view.shape;
    // Without unaligned moves, the vendor's kernels store whole blocks, which may pass y's end.
    if (calls.context().chip().dma_unaligned || ends_with_storage(y)) {
      return calls.add_optional_move({op::TensorMove{shape}, y.dtype()}, from.data(), y.data());
    }
    steps.steps = {{op::DeviceCopy{shape}, y.dtype()}};
  }
  copy(y, from, steps);
}

void Executor::review_to_output(const Tensor& x, const Tensor& y) {
  refuse_workspace_output(y, "review_to_output");
  const Tensor flat = pick_as_contiguous(y);
  if (!x.is_contiguous()) fail("review_to_output needs a contiguous result");
  view_copy(pick_as_contiguous(x), flat);
}

void Executor::report_overflow(const Tensor& flag) {
  if (flag.dtype() != DType::uint32 || flag.bytes() == 0 || flag.storage().in_workspace()) {
    fail("the overflow flag must come from Runtime::overflow_flag");
  }
  state_->overflow_flag = state_->calls.on_device(flag).data();
}

std::int64_t Executor::workspace_bytes() const { return state_->calls.workspace_bytes(); }

void Executor::launch(const Stream& stream, const Storage& workspace) const {
  state_->calls.launch(stream, workspace, state_->overflow_flag);
}

}  // namespace npusim
