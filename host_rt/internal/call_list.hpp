// The tiled steps that an executor has recorded, and the workspace between them.
#pragma once

#include <memory>
#include <vector>

#include "host_rt/internal/context.hpp"
#include "host_rt/internal/workspace.hpp"

namespace npusim::host {

// What the step writes, as a tensor that starts at the address that its kernel is given.
Descriptor result_descriptor(const Step& step);

class CallList {
 public:
  explicit CallList(std::shared_ptr<Context> context) : context_(std::move(context)) {}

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
  // Makes the steps so far write `home` in place of `buffer`, if that is a whole workspace buffer
  // and changes nothing that they read.
  bool try_redirect(const Storage& buffer, const Storage& home);

  std::int64_t workspace_bytes() const { return workspace_.lay_out(calls_).bytes; }
  void launch(const Stream& stream, Storage memory, const Storage& overflow_flag) const;

 private:
  void tile(KernelCall& call);

  std::shared_ptr<Context> context_;
  std::vector<KernelCall> calls_;
  Workspace workspace_;
};

}  // namespace npusim::host
