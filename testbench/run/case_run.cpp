#include "testbench/run/case_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "testbench/run/dump.hpp"

namespace npusim {
namespace {

using reference::Mismatch;

reference::Allocation allocation_of(const Tensor& tensor, std::string name, Fill before) {
  const Storage& storage = tensor.storage();
  return {.name = std::move(name),
          .address = storage.address(),
          .elements = storage.bytes() / element_bytes(tensor.dtype()),
          .bytes = allocation_bytes(storage.bytes()),
          .before = std::move(before),
          .dtype = tensor.dtype()};
}

}  // namespace

CaseRun::CaseRun(Runtime& runtime, const Case& item, const reference::Operands& operands,
                 const RunOptions& options, const Result& planned)
    : runtime_(runtime),
      item_(item),
      operands_(operands),
      options_(options),
      conditions_(planned.conditions),
      executor_(runtime, conditions_.mode) {
  for (const TensorLayout& input : operands.inputs) {
    inputs_.push_back(runtime.strided_tensor(input));
  }
  if (operands.into_view) output_ = runtime.strided_tensor(operands.output);
  output_ = item.step() != nullptr ? add_op(item.step()->op) : add_copy(planned.plan);
}

Tensor CaseRun::add_op(const Op& op) {
  if (!operands_.into_view) return executor_.keep(executor_.run(op, inputs_));
  executor_.run(op, inputs_, output_->with_view(dense_view({operands_.output.storage_elements})));
  return *output_;
}

Tensor CaseRun::add_copy(const Plan& plan) {
  // The executor charges host time for planning, whoever chose the plan.
  const Planner chosen{.name = conditions_.planner,
                       .plan = [&](const CopyRequest&, const Chip&) { return plan; }};
  if (!operands_.into_view) return executor_.keep(executor_.contiguous(inputs_[0], chosen));
  executor_.copy(*output_, inputs_[0], chosen);
  return *output_;
}

void CaseRun::simulate() {
  load_data();
  if (conditions_.transfers) upload();
  const Storage workspace = runtime_.allocate(workspace_bytes());
  if (conditions_.l2 == L2State::warm) warm_l2(workspace);
  if (conditions_.code == CodeState::warm) runtime_.device().keep_code_warm();
  executor_.launch(runtime_.stream(), workspace);
  if (conditions_.transfers) download();
  runtime_.synchronize();
}

// A caching allocator hands out memory that was just in use. The source was written after that.
void CaseRun::warm_l2(const Storage& workspace) {
  const auto warm = [&](const Storage& storage) {
    if (storage.bytes() > 0) runtime_.device().warm_l2(storage.address(), storage.bytes());
  };
  warm(output_->storage());
  warm(workspace);
  for (const Tensor& input : inputs_) warm(input.storage());
}

void CaseRun::load_data() {
  const auto set_fill = [&](const Tensor& tensor, const Fill& fill) {
    if (tensor.storage()) runtime_.device().memory().set_fill(tensor.storage().address(), fill);
  };
  if (options_.device.timing_only) {
    // Nothing reads these bytes, but --check takes memory without a fill for never written.
    const Fill unread = [](std::int64_t, std::span<std::byte>) {};
    for (const Tensor& input : inputs_) set_fill(input, unread);
    if (operands_.into_view) set_fill(*output_, unread);
    return;
  }
  problem_ = reference::make_problem(item_, operands_, runtime_.chip());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    input_fills_.push_back(reference::fill_from(input_of(problem_.source, i)));
    // With transfers, the source holds poison until the upload really brings its bytes.
    if (!conditions_.transfers) set_fill(inputs_[i], input_fills_.back());
  }
  if (operands_.into_view) set_fill(*output_, reference::fill_from(problem_.destination));
}

void CaseRun::upload() {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const std::int64_t bytes = inputs_[i].storage().bytes();
    if (bytes == 0) continue;
    const bool real = !options_.device.timing_only;
    const Storage host = real ? Storage::on_host(bytes) : Storage::unbacked(bytes);
    if (real) input_fills_[i](0, host.host_bytes());
    runtime_.copy(inputs_[i].storage(), host);
  }
}

void CaseRun::download() {
  const Storage result = result_bytes();
  if (result.bytes() == 0) return;
  downloaded_ = options_.device.timing_only ? Storage::unbacked(result.bytes())
                                            : Storage::on_host(result.bytes());
  runtime_.stream().copy(downloaded_, result);
}

Storage CaseRun::result_bytes() const {
  if (operands_.into_view) return output_->storage();
  return operands_.output.storage_elements == 0 ? Storage() : output_->data();
}

bool CaseRun::result_is_source() const {
  return output_->storage().allocation() == inputs_[0].storage().allocation();
}

std::optional<Mismatch> CaseRun::check_output() const {
  if (output_->storage().bytes() == 0 || !problem_.result.values) return std::nullopt;
  const DeviceMemory memory = runtime_.device().memory();
  if (result_is_source()) {
    // Without steps, the plan claims that the source already is dense from some element on.
    reference::Expectation in_place = problem_.result;
    in_place.footprint =
        reference::Footprint(dense_view(operands_.output.view.shape, output_->view().offset));
    return check_allocation(memory, source_allocation(0), in_place);
  }
  reference::Allocation allocation =
      allocation_of(*output_, operands_.into_view ? "the destination" : "the result's allocation",
                    reference::fill_from(problem_.destination));
  // Without unaligned moves, the last store of a result runs on to the end of its block.
  if (!runtime_.chip().dma_unaligned) allocation.scratch_bytes = isa::block_bytes - 1;
  return check_allocation(memory, allocation, problem_.result);
}

reference::Allocation CaseRun::source_allocation(std::size_t input) const {
  const auto before = [this, input](std::int64_t offset_bytes, std::span<std::byte> out) {
    input_fills_[input](offset_bytes, out);
    if (!conditions_.transfers) return;
    const std::int64_t uploaded_bytes = inputs_[input].storage().bytes() - offset_bytes;
    std::ranges::fill(out.subspan(std::clamp<std::int64_t>(uploaded_bytes, 0, std::ssize(out))),
                      poison_byte);
  };
  return allocation_of(inputs_[input], "the source", before);
}

std::optional<Mismatch> CaseRun::check_inputs() const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i].storage().bytes() == 0) continue;
    if (auto found = check_allocation(runtime_.device().memory(), source_allocation(i)))
      return found;
  }
  return std::nullopt;
}

std::optional<Mismatch> CaseRun::check_download() const {
  if (!downloaded_) return std::nullopt;
  const Storage result = result_bytes();
  std::vector<std::byte> piece;
  for (std::int64_t done = 0; done < result.bytes(); done += std::ssize(piece)) {
    piece.resize(std::min(64 * kib, result.bytes() - done));
    result.read(done, piece);
    if (!std::ranges::equal(piece, downloaded_.host_bytes().subspan(done, piece.size()))) {
      return Mismatch{"the downloaded bytes differ from the result on the device",
                      result.address() + done};
    }
  }
  return std::nullopt;
}

std::optional<std::string> CaseRun::find_mismatch() const {
  std::optional<Mismatch> found = check_output();
  if (!found) found = check_inputs();
  if (!found) found = check_download();
  if (!found) return std::nullopt;
  std::string message = found->message;
  if (!item_.expect_path.empty()) message += fmt::format(" (against {})", item_.expect_path);
  if (!options_.device.check) return message + "; --check names the instruction that wrote it";
  const auto writer = runtime_.device().last_writer(found->address);
  return writer ? fmt::format("{}; written by {}", message, *writer)
                : message + "; no instruction wrote it";
}

void CaseRun::dump(std::int64_t index) const {
  const auto write = [&](std::string_view part, DType dtype, const Dims& shape, const Fill& read) {
    dump_array(options_.dump_folder, index, part, dtype, shape, read);
  };
  const TensorLayout& output = operands_.output;
  const bool into_view = operands_.into_view && !item_.dst_is_new;
  const Dims shape = into_view ? Dims{output.storage_elements} : output.view.shape;
  const Storage result = downloaded_ ? downloaded_ : result_bytes();
  write("src", problem_.source->dtype(), {operands_.source_elements()},
        reference::fill_from(problem_.source));
  if (into_view) write("dst", output.dtype, shape, fill_from(problem_.destination));
  write("out", output.dtype, shape, [&](std::int64_t offset_bytes, std::span<std::byte> out) {
    result.read(offset_bytes, out);
  });
}

}  // namespace npusim
