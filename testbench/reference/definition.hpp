// What each operator should read and produce, worked out from its parameters alone. It shares no
// code with the operator's own folder, so that neither can hide a mistake of the other.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/op.hpp"
#include "testbench/reference/elements.hpp"

namespace npusim::reference {

struct Definition {
  std::vector<Dims> inputs;
  Dims result;
  // `source` holds the inputs, one after another; `input_of` gives one alone. The result is in
  // row-major order or, if it goes into a view, in that of the view's addresses.
  std::function<ElementsPtr(const ArrayPtr& source)> values;
  std::optional<View> into;
  std::optional<DType> result_dtype;  // if not the first input's; values are converted as by Cast

  // Without these two, generated inputs are any bits and the result must match bit for bit.
  // The terms of each sum, if it only adds. Generated inputs then keep all sums exact.
  std::int64_t addends = 0;
  // How far rounding may move an element of a float result, where inputs are not kept exact.
  std::function<double(const Array& source, std::int64_t element)> slack;
  // Generated inputs are moderate numbers, since one NaN would blot out all that is reduced with
  // it.
  bool tame = false;
};

// The slack of an element that rounding may have made anything, as where a step may overflow.
inline constexpr double any_value = -1;

// For an operator that makes a view of its one input dense.
Definition view_of(const Dims& input, const View& view);

// The reference of an operator that register_operator added. Any thread may call it, once a name.
void register_reference(const std::string& name,
                        std::function<Definition(const op::Named&)> define);

// The operator must be valid. Throws for one without a reference.
Definition definition_of(const Op& op);

}  // namespace npusim::reference
