// One case on one platform: its tensors, its launches, and the check of what they left behind.
#pragma once

#include <optional>
#include <vector>

#include "host_rt/executor.hpp"
#include "testbench/reference/problem.hpp"
#include "testbench/run/result.hpp"
#include "testbench/run/run_options.hpp"

namespace npusim {

class CaseRun {
 public:
  // Allocates the operands and tiles the plan. The runtime must be fresh or just reset.
  CaseRun(Runtime& runtime, const Case& item, const reference::Operands& operands,
          const RunOptions& options, const Result& planned);

  std::int64_t workspace_bytes() const { return executor_.workspace_bytes(); }

  // Gives the operands their data and runs to the end. Throws a fault.
  void simulate();

  // These two follow a simulation that moved bytes.
  std::optional<std::string> find_mismatch() const;
  void dump(std::int64_t index) const;

 private:
  Tensor add_op(const Op& op);
  Tensor add_copy(const Plan& plan);
  void warm_l2(const Storage& workspace);
  void load_data();
  void upload();
  void download();

  // The output's whole storage for a copy into a view, and otherwise the dense result.
  Storage result_bytes() const;
  bool result_is_source() const;
  reference::Allocation source_allocation(std::size_t input) const;
  std::optional<reference::Mismatch> check_output() const;
  std::optional<reference::Mismatch> check_inputs() const;
  std::optional<reference::Mismatch> check_download() const;

  Runtime& runtime_;
  const Case& item_;
  const reference::Operands& operands_;
  const RunOptions& options_;
  const Conditions& conditions_;
  Executor executor_;
  std::vector<Tensor> inputs_;
  std::optional<Tensor> output_;
  reference::Problem problem_;
  std::vector<Fill> input_fills_;
  Storage downloaded_;
};

}  // namespace npusim
