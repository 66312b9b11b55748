// Turns the operator calls of a PyTorch model into cases: one for each distinct strided operand.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/workload/case.hpp"

namespace npusim {

// What an operator does with its tensor arguments.
enum class OperatorKind : std::uint8_t {
  reads_nothing,  // makes a view, or looks only at shapes
  kernel,         // one kernel on the chip, whatever PyTorch calls inside it on a CPU
  unknown,        // a kernel, or a wrapper of other operators
};

// `name` has no namespace: "clone", not "aten::clone".
OperatorKind operator_kind(std::string_view name);

// The copies that a call needs; empty when its tensors are contiguous.
std::vector<CopyRequest> copies_for_call(std::string_view name,
                                         const std::vector<TensorLayout>& tensors);

class OperandTally {
 public:
  // An operator's equal copies become one case with a count.
  void add(std::string_view operator_name, const CopyRequest& request, const std::string& origin);

  const std::vector<Case>& cases() const { return cases_; }

 private:
  std::vector<Case> cases_;
  std::map<std::string, std::map<Dims, std::size_t>> places_;  // in cases_, by operator and layout
};

}  // namespace npusim
