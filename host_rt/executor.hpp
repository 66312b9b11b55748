// Runs operators in two phases. The first validates, plans and tiles, and sizes the workspace;
// the second queues the kernels.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host_rt/operand.hpp"
#include "host_rt/runtime.hpp"
#include "kernels/launch_mode.hpp"

namespace npusim {

// The tensors that it returns lie in the workspace, for its later steps alone, unless `keep` or
// `view_copy` gives them another place. Plans and tilings are cached by the Runtime, and cost host
// time only when they are new.
class Executor {
 public:
  explicit Executor(Runtime& runtime, LaunchMode mode = LaunchMode::eager);
  ~Executor();
  Executor(Executor&&) noexcept;
  Executor& operator=(Executor&&) noexcept;

  // The plan for a dense copy of `src`, or for a copy into `dst`. Adds no step. Planners are told
  // apart by their names.
  Plan plan(const Planner& planner, const Tensor& src, const std::optional<Tensor>& dst = {});

  // A dense copy; with a plan of no steps, `src` itself.
  Tensor contiguous(const Tensor& src, const Plan& plan);
  Tensor contiguous(const Tensor& src, const Planner& planner);

  // Copies into a view, casting and broadcasting as needed.
  void copy(const Tensor& dst, const Tensor& src, const Plan& plan);
  void copy(const Tensor& dst, const Tensor& src, const Planner& planner);

  // One operator on contiguous tensors of at least the sizes that input_shapes gives.
  Tensor run(const Op& op, const std::vector<Tensor>& inputs);
  void run(const Op& op, const std::vector<Tensor>& inputs, const Tensor& output);

  // A kernel that was registered with a KernelInterface.
  void call(const std::string& kernel, std::vector<CallOperand> inputs,
            std::vector<CallOperand> outputs);

  // A workspace tensor, for `call` to write.
  Tensor intermediate(Descriptor descriptor);

  // Gives a workspace tensor memory of its own, which outlives the launch. Others return as they
  // are.
  Tensor keep(const Tensor& tensor);

  // Makes `y` equal `x`, which has its type and shape. Where it can, the kernel that produces `x`
  // writes straight into `y`.
  void view_copy(const Tensor& x, const Tensor& y);

  // The reverse of pick_as_contiguous: the flat workspace tensor `x` lands in the memory of `y`.
  void review_to_output(const Tensor& x, const Tensor& y);

  // Kernels that report overflow set this Runtime::overflow_flag to 1.
  void report_overflow(const Tensor& flag);

  // Tensors whose lifetimes do not meet share their place in it.
  std::int64_t workspace_bytes() const;

  // Queues every step, and may be called again. Without a workspace it allocates one.
  void launch(const Stream& stream, const Storage& workspace = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace npusim
