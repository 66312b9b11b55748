// The tiled steps that an executor has recorded, and the workspace between them.
#pragma once

#include <memory>
#include <vector>
#include "host_rt/internal/call_cache.hpp"
#include "host_rt/internal/context.hpp"
#include "host_rt/internal/workspace.hpp"
#include "host_rt/stream.hpp"

namespace npusim::host {

// What the step writes, as a tensor that starts at the address that its kernel is given.
Descriptor result_descriptor(const Step& step);

class CallList {
 public:
  CallList(std::shared_ptr<Context> context, LaunchMode mode)
      : context_(std::move(context)), mode_(mode) {}

  Context& context() const { return *context_; }

  Storage intermediate(std::int64_t bytes);
  // The tensor, in the place that it has by now. Throws unless that is on this device.
  Tensor on_device(const Tensor& tensor) const;

  // Each of these three adds all its steps, or throws and adds none.
  void add_step(const Step& step, const std::vector<Storage>& inputs, const Storage& output);
  // The buffers start where the first step reads and where the last one writes.
  void add_chain(const std::vector<Step>& steps, const Storage& input, const Storage& output);
  void add_call(KernelCall call);

  // Gives the workspace buffer that `part` belongs to memory of its own.
  void keep(const Storage& part);
  // A TensorMove that is left out if the steps before it can write `output` in place of `input`.
  // That depends on the steps after it too, so it is decided last.
  void add_optional_move(const Step& step, const Storage& input, const Storage& output);

  std::int64_t workspace_bytes() const;
  void launch(const Stream& stream, Storage memory, const Storage& overflow_flag) const;

 private:
  void tile(KernelCall& call);
  bool can_leave_out(std::size_t move) const;
  // A copy in which each optional move is either gone or tiled.
  CallList settled() const;

  std::shared_ptr<Context> context_;
  LaunchMode mode_;
  std::vector<KernelCall> calls_;
  std::vector<std::size_t> optional_moves_;  // places in `calls_`, rising
  Workspace workspace_;
};

// Queues one step: the uploads and cleaning that it needs, then its kernel with its arguments.
// Every buffer of the call must have its final place. The overflow flag may be no buffer.
void launch_call(const Stream& stream, KernelCall call, const Storage& overflow_flag);

}  // namespace npusim::host
