// Counts the copies of a PyTorch model's calls: one case for each distinct copy of each line.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "testbench/workload/case.hpp"

namespace npusim {

class OperandTally {
 public:
  // `item` holds a copy, and gets its name here. Modules that differ only in their numbers share a
  // case, which then names them as in "layers.*.mlp".
  void add(const std::string& operator_name, Case item);

  const std::vector<Case>& cases() const { return cases_; }

 private:
  using Key = std::tuple<Dims, std::string, std::string>;  // layouts, line and module

  std::vector<Case> cases_;
  std::map<std::string, std::map<Key, std::size_t>> places_;  // in cases_, by operator
};

}  // namespace npusim
