// The methods and properties of PyTorch's tensors that an expression may call. Each throws, naming
// the cause, where PyTorch would.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>

#include "testbench/workload/expression/call_arguments.hpp"
#include "testbench/workload/expression/view_expression.hpp"

namespace npusim {

// The tuple that a split gives. Only the view that is taken gets made.
struct ViewTuple {
  std::int64_t size = 0;
  std::function<View(std::int64_t)> at;
};

using ViewMethod = View (*)(const View&, CallArguments&);
using SplitMethod = ViewTuple (*)(const View&, CallArguments&);
using TensorMethod = std::function<void(ViewedTensor&, CallArguments&)>;
using MethodTable =
    std::map<std::string, std::variant<ViewMethod, SplitMethod, TensorMethod>, std::less<>>;

MethodTable view_methods();   // change only the shape, the strides and the offset
MethodTable split_methods();  // give several views
MethodTable type_methods();   // take the same bytes for another type, or sign
MethodTable copy_methods();   // may copy

bool is_complex(DType dtype);
// Copies if it must.
void reshape_tensor(ViewedTensor& tensor, const Dims& shape);

}  // namespace npusim
