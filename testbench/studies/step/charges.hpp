// Device time by the line of the model that caused it, by module and by kernel.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "testbench/studies/saved/result_row.hpp"

namespace npusim {

// Rows that are added up, such as one planner's. They are ok, and must outlive it.
struct Side {
  std::string label;
  std::vector<const ResultRow*> rows;

  bool has_steps() const;
  // Whether any kernel says where it comes from.
  bool has_provenance() const;
};

// The rows that are ok and, unless asked, no matmul operands.
Side counted_side(std::string label, const std::vector<ResultRow>& rows, bool matmul_operands);

// Weighted by the cases' counts.
struct Costs {
  double device_us = 0;
  double copy_us = 0;
  double concat_us = 0;
  double stand_in_us = 0;
  double launches = 0;
  double copy_launches = 0;

  void add(const KernelRow& kernel, double count);
};
using CostKind = double Costs::*;

struct Charge : Costs {
  std::map<std::string, double> launches_by_copy_kernel;
  std::map<std::string, double> launches_by_kernel;  // of the others
  std::map<std::string, Costs> by_module;            // folded

  std::vector<std::string> modules() const;
};

enum class ChargeBy : std::uint8_t { line, module, kernel };

// By name, which is empty for kernels that do not say. Modules that differ only in their numbers
// are folded into one, as in "layers.*.mlp".
using Charges = std::map<std::string, Charge>;
Charges charges_of(const Side& side, ChargeBy by);
Costs total_costs(const Side& side);

// Those with a positive measure, largest first.
std::vector<std::string> costliest(const Charges& charges, CostKind measure);

// "modeling_bert.py:212", without its folders.
std::string short_line(const std::string& line);

// "Transpose, Slice": the most launched first, and only a few.
std::string kernel_names(const std::map<std::string, double>& launches);

// Those that have any of the measure, the costliest first.
std::vector<std::string> costliest_modules(const Charge& charge, CostKind measure);
// "layers.*.mlp +2": the costliest, and how many others there are.
std::string module_names(const Charge& charge, CostKind measure);

}  // namespace npusim
