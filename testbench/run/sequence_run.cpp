#include "testbench/run/sequence_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "testbench/run/schedule.hpp"
#include "traces/trace_sink.hpp"

namespace npusim {
namespace {

using Start = SequenceTensor::Start;

// A fault comes to light while some later entry is queued, so it is not this one's.
auto for_entry(const SequenceEntry& entry, const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (is_device_fault(error.code())) throw;
    fail(error.code(), "{}{}", message_start(entry), error.what());
  }
}

// A slice from when the stream gets to the entry until it is done with it.
std::function<void()> begin_slice(TraceSink& sink, const Runtime& runtime, const Stream& stream,
                                  const SequenceEntry& entry) {
  const LaneId lane = sink.declare_lane({"Host", fmt::format("lines of stream {}", entry.stream)});
  const auto start = std::make_shared<Cycles>();
  stream.then([start, &runtime] { *start = runtime.now(); });
  return [=, &sink, &runtime, &entry] {
    const std::array args{TraceArg{"entry", entry.place}, TraceArg{"module", entry.from.module}};
    const std::string& name = entry.from.line.empty() ? entry.place : entry.from.line;
    sink.slice({.lane = lane, .start = *start, .end = runtime.now(), .name = name, .args = args});
  };
}

}  // namespace

SequenceRun::SequenceRun(Runtime& runtime, const Case& item, const PlannedCase& planned,
                         Result& result)
    : runtime_(runtime),
      item_(item),
      planned_(planned),
      sequence_(planned.sequence),
      result_(result),
      allocator_(runtime),
      log_(runtime, result),
      streams_{runtime.stream()},
      tensors_(sequence_.tensors.size()),
      addresses_(sequence_.tensors.size()) {
  for (const SequenceEntry& entry : sequence_.entries) {
    while (std::ssize(streams_) <= entry.stream) streams_.push_back(runtime.create_stream());
  }
  for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
    if (sequence_.tensors[tensor].start == Start::given) allocate_tensor(tensor, streams_.front());
  }
  first_ = for_entry(sequence_.entries.front(), [&] { return prepare(0); });
}

Storage SequenceRun::allocate(const Stream& stream, std::string_view name, std::int64_t bytes) {
  try {
    return allocator_.allocate(stream, bytes);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_device_memory) throw;
    fail(error.code(), "{} does not fit the memory of {}: {}", name, runtime_.chip().name,
         error.what());
  }
}

void SequenceRun::allocate_tensor(std::size_t tensor, const Stream& stream) {
  const SequenceTensor& declared = sequence_.tensors[tensor];
  tensors_[tensor].storage = allocate(stream, declared.name, declared.bytes());
  addresses_[tensor] = tensors_[tensor].storage.address();
}

Fill SequenceRun::first_fill(std::size_t tensor) const {
  // Nothing reads these bytes, but --check takes memory without a fill for never written.
  return data_ ? data_->first_fill(tensor) : [](std::int64_t, std::span<std::byte>) {};
}

Tensor SequenceRun::tensor_for(const TensorUse& use) const {
  const auto [dtype, view, elements, format] = reference::as_stored(use.layout);
  const Descriptor flat{.dtype = dtype,
                        .shape = {elements},
                        .format = format,
                        .origin_format = is_private(format) ? Format::nd : format};
  return Tensor(flat, tensors_[use.tensor].storage).with_view(view);
}

Executor SequenceRun::prepare(std::size_t index) {
  const SequenceEntry& entry = sequence_.entries[index];
  for (const std::size_t tensor : tensors_of(entry)) {
    if (!tensors_[tensor].storage) allocate_tensor(tensor, streams_[entry.stream]);
    tensors_[tensor].streams.insert(entry.stream);
  }
  std::vector<Tensor> inputs;
  for (const TensorUse& input : entry.inputs) inputs.push_back(tensor_for(input));
  Tensor output = tensor_for(entry.output);
  Executor executor(runtime_, result_.conditions.mode);
  if (entry.step) {
    if (shapes_of(entry.step->op).written) {
      output = output.with_view(dense_view({entry.output.layout.storage_elements}));
    }
    executor.run(entry.step->op, inputs, output);
  } else {
    // The executor charges host time for planning, whoever chose the plan.
    const Plan& plan = planned_.plans[index];
    executor.plan({.name = result_.conditions.planner,
                   .plan = [&](const CopyRequest&, const Chip&) { return plan; }},
                  inputs.front(), entry.into ? std::optional(output) : std::nullopt);
    executor.copy(output, inputs.front(), plan);
  }
  result_.workspace_bytes = std::max(result_.workspace_bytes, executor.workspace_bytes());
  return executor;
}

std::int64_t SequenceRun::bytes_to_store(std::size_t index) const {
  const TensorLayout& output = sequence_.entries[index].output.layout;
  return std::ssize(planned_.plans[index].steps) * byte_size(output.view.shape, output.dtype);
}

// A kernel may store more than its result, so only a finished entry counts for more than its own.
double SequenceRun::share_done(std::int64_t all_bytes) const {
  if (unfinished_.empty() || all_bytes == 0) return 0;
  const std::int64_t under_way = std::min(runtime_.device().stored_bytes() - stored_by_then_,
                                          bytes_to_store(*unfinished_.begin()));
  return static_cast<double>(finished_bytes_ + under_way) / static_cast<double>(all_bytes);
}

void SequenceRun::simulate(TraceSink* sink) {
  std::int64_t all_bytes = 0;
  for (std::size_t index = 0; index < sequence_.entries.size(); ++index) {
    all_bytes += bytes_to_store(index);
  }
  const Progress progress(1, [&] { return share_done(all_bytes); });
  try {
    load_data();
    if (result_.conditions.code == CodeState::warm) runtime_.device().keep_code_warm();
    queue_entries(sink);
    if (result_.conditions.transfers) download();
    runtime_.synchronize();
  } catch (const Error& error) {
    if (!is_device_fault(error.code()) || unfinished_.empty()) throw;
    // On several streams, any of the entries that they had reached may be at fault.
    std::map<std::int64_t, std::string> reached;
    for (const std::size_t index : unfinished_) {
      const SequenceEntry& entry = sequence_.entries[index];
      reached.try_emplace(entry.stream, message_start(entry));
    }
    std::string places;
    for (const auto& [stream, place] : reached) places += (places.empty() ? "" : "or ") + place;
    fail(error.code(), "{}{}", places, error.what());
  }
  if (data_ && downloaded_) data_->check_download(result_bytes(), downloaded_);
  log_.finish();
  result_.peak_bytes = allocator_.peak_bytes();
}

void SequenceRun::load_data() {
  const bool uploads = result_.conditions.transfers;
  if (!runtime_.device().options().timing_only) {
    data_.emplace(runtime_.device(), item_, sequence_, uploads);
  }
  std::vector<bool> uploaded(tensors_.size());
  for (const std::size_t tensor : reference::source_tensors(sequence_)) uploaded[tensor] = uploads;
  for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
    if (sequence_.tensors[tensor].start != Start::given) continue;
    const Storage& storage = tensors_[tensor].storage;
    if (!uploaded[tensor]) {
      runtime_.device().memory().set_fill(storage.address(), first_fill(tensor));
    } else if (const std::int64_t bytes = storage.bytes(); bytes > 0) {
      const Storage host = data_ ? Storage::on_host(bytes) : Storage::unbacked(bytes);
      if (data_) first_fill(tensor)(0, host.host_bytes());
      runtime_.copy(storage, host);
    }
  }
}

void SequenceRun::queue_entries(TraceSink* sink) {
  const std::vector<SequenceEntry>& entries = sequence_.entries;
  const auto last = last_uses(sequence_);
  const auto waits = waits_between_streams(sequence_);
  std::vector<std::int64_t> waiters(entries.size());
  for (const auto& awaited : waits) {
    for (const std::size_t other : awaited) ++waiters[other];
  }
  std::map<std::size_t, Event> events;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const SequenceEntry& entry = entries[index];
    const Stream& stream = streams_[entry.stream];
    for (const std::size_t other : waits[index]) {
      stream.wait(events.at(other));
      if (--waiters[other] == 0) events.erase(other);
    }
    for_entry(entry, [&] {
      const Executor executor = index == 0 ? std::move(*first_) : prepare(index);
      launch(index, executor, sink);
    });
    if (waiters[index] > 0) events.emplace(index, stream.record());
    // The last result stays, to be downloaded and dumped.
    for (const std::size_t tensor : tensors_of(entry)) {
      if (last[tensor] == index && index + 1 < entries.size()) release(tensor);
    }
  }
}

void SequenceRun::launch(std::size_t index, const Executor& executor, TraceSink* sink) {
  const SequenceEntry& entry = sequence_.entries[index];
  const Stream& stream = streams_[entry.stream];
  for (const std::size_t tensor : tensors_of(entry)) {
    if (sequence_.tensors[tensor].start != Start::empty ||
        std::exchange(tensors_[tensor].filled, true))
      continue;
    stream.then([this, tensor] {
      runtime_.device().memory().set_fill(addresses_[tensor], first_fill(tensor));
    });
  }
  if (data_ && index == 0) stream.then([this] { data_->announce_result(addresses_); });
  const std::int64_t workspace_bytes = executor.workspace_bytes();
  const Storage workspace =
      workspace_bytes > 0 ? allocate(stream, "the workspace", workspace_bytes) : Storage();
  if (index == 0 && result_.conditions.l2 == L2State::warm) warm_l2(entry, workspace);
  const bool traced = sink != nullptr && !entry.place.empty();
  const auto end_slice = traced ? begin_slice(*sink, runtime_, stream, entry) : nullptr;
  log_.expect(stream, planned_.first_steps[index], planned_.plans[index].steps.size());
  unfinished_.insert(index);
  executor.launch(stream, workspace);
  stream.then([this, index, end_slice] {
    if (end_slice) end_slice();
    log_.collect();
    if (data_) data_->check_entry(index, addresses_);
    unfinished_.erase(index);
    finished_bytes_ += bytes_to_store(index);
    stored_by_then_ = runtime_.device().stored_bytes();
  });
  if (workspace) allocator_.release(workspace, {stream});
}

// What was there before the step, as weights are, is its caller's, and the last to be used again.
void SequenceRun::release(std::size_t tensor) {
  std::vector<Stream> users;
  for (const std::int64_t stream : tensors_[tensor].streams) users.push_back(streams_[stream]);
  sequence_.tensors[tensor].start == Start::given
      ? allocator_.set_aside(tensors_[tensor].storage, users)
      : allocator_.release(tensors_[tensor].storage, users);
}

// A caching allocator hands out memory that was just in use. The sources were written after that.
void SequenceRun::warm_l2(const SequenceEntry& first, const Storage& workspace) {
  const auto warm = [&](const Storage& storage) {
    if (storage.bytes() > 0) runtime_.device().warm_l2(storage.address(), storage.bytes());
  };
  warm(tensors_[first.output.tensor].storage);
  warm(workspace);
  for (const std::size_t tensor : reference::source_tensors(sequence_)) {
    warm(tensors_[tensor].storage);
  }
}

void SequenceRun::download() {
  const Storage result = result_bytes();
  if (result.bytes() == 0) return;
  downloaded_ = data_ ? Storage::on_host(result.bytes()) : Storage::unbacked(result.bytes());
  streams_[sequence_.entries.back().stream].copy(downloaded_, result);
}

Storage SequenceRun::result_bytes() const {
  const SequenceEntry& last = sequence_.entries.back();
  if (last.into) return tensors_[last.output.tensor].storage;
  return element_count(last.output.layout.view.shape) == 0 ? Storage()
                                                           : tensor_for(last.output).data();
}

void SequenceRun::dump(const std::string& folder, std::int64_t index) const {
  data_->dump(folder, index, downloaded_ ? downloaded_ : result_bytes());
}

}  // namespace npusim
