// A case as the checker sees it: its operands, the data in them, and the right result.
#pragma once

#include <cstdint>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "testbench/reference/checker.hpp"
#include "testbench/reference/definition.hpp"
#include "testbench/workload/case.hpp"

namespace npusim::reference {

// Each operand has a storage of its own.
struct Operands {
  std::vector<TensorLayout> inputs;
  TensorLayout output;
  bool into_view = false;  // the output's storage holds data before the run

  // The inputs' storages count as one source, laid end to end.
  std::int64_t source_elements() const;
};

// The case must not be a bad one.
Operands operands_of(const Case& item);

std::int64_t storage_bytes(const TensorLayout& layout);

struct Problem {
  ArrayPtr source;       // the inputs, joined
  ArrayPtr destination;  // before the run; null unless the result goes into a view
  Expectation result;
};

// Empty for a result that must match bit for bit. With exact sums it only lets the two zeros stand
// for each other.
Tolerance tolerance_of(const Definition& definition, const ArrayPtr& source, bool generated);

// Loads `data` and `expect`, if the case has them, and throws if they do not fit it.
Problem make_problem(const Case& item, const Operands& operands, const Chip& chip);

// A Fill that gives the array's bytes; empty for a null array.
Fill fill_from(const ArrayPtr& array);

}  // namespace npusim::reference
