// Which model each case of a sweep belongs to. Every model weighs the same in a mean.
#pragma once

#include <string>
#include <vector>

#include "testbench/workload/workload.hpp"

namespace npusim {

struct CaseName {
  std::string name;
  bool is_sequence = false;
};

// A workload is one model, named `whole`, unless it shows that it holds several: each of its
// sequences is then one, and so is each MODEL if all its other cases are named MODEL/CASE.
std::vector<std::string> models_within(const std::vector<CaseName>& cases,
                                       const std::string& whole);

struct ModelledWorkload {
  Workload workload;
  std::vector<std::string> models;  // of each case
};

// Joins them, and keeps the cases that the globs select. Throws for one that is given twice.
ModelledWorkload join_workloads(const std::vector<Workload>& parts,
                                const std::vector<std::string>& globs);

}  // namespace npusim
