// A case as the checker sees it: its operands, the data in them, and the right results.
#pragma once

#include <cstdint>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "testbench/reference/checker.hpp"
#include "testbench/reference/definition.hpp"
#include "testbench/workload/case.hpp"

namespace npusim::reference {

// For one that computes nothing meaningful, only the shapes, with no `values`.
Definition define_step(const Step& step);

// A lone case becomes a sequence of one, whose operands have the shapes that the reference expects.
// The case must not be a bad one.
Sequence as_sequence(const Case& item);

// A tensor in a private format lies in order, whatever its strides say.
TensorLayout as_stored(TensorLayout layout);

// The given tensors that entries read, in order. `data`, uploads and dumps hold these.
std::vector<std::size_t> source_tensors(const Sequence& sequence);

// What each tensor holds at first: null for one that an entry makes, and otherwise generated
// numbers, or those of the case's `data`. Throws if that does not fit.
std::vector<ArrayPtr> first_contents(const Case& item, const Sequence& sequence);

// Empty for a result that must match bit for bit. With exact sums it only lets the two zeros stand
// for each other.
Tolerance tolerance_of(const Definition& definition, const ArrayPtr& source, bool generated);

// What the entry should write, if tensors hold `contents` before it. It has no values if they mean
// nothing. `generated` says that they are the first contents of a sequence of one, without `data`.
Expectation expectation_of(const SequenceEntry& entry, const std::vector<ArrayPtr>& contents,
                           const Chip& chip, bool generated);

// The values in a case's `expect` file. Throws if they do not fit the output.
ElementsPtr user_result(const Case& item, const TensorLayout& output, const Footprint& footprint);

// A Fill that gives the array's bytes; empty for a null array.
Fill fill_from(const ElementsPtr& array);

}  // namespace npusim::reference
