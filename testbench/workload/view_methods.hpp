// What PyTorch's view methods and indexing do to a shape, its strides and its offset.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>
#include "base/shape.hpp"
#include "host_rt/planners/planner.hpp"

namespace npusim {

struct ViewArgument {
  std::string keyword;  // empty when passed by position
  Dims values;
  bool is_list = false;
};

// Throws for an unknown method and for arguments that PyTorch would refuse. Unlike PyTorch's, flip
// gives negative strides where that would copy.
View call_view_method(const View& view, const std::string& name,
                      const std::vector<ViewArgument>& arguments);

struct IndexRange {
  std::optional<std::int64_t> start, stop;
  std::int64_t step = 1;
};
struct NewAxis {};
struct OtherAxes {};
using ViewIndex = std::variant<std::int64_t, IndexRange, NewAxis, OtherAxes>;

// As view[...] in Python. A negative step works as in NumPy.
View index_view(View view, const std::vector<ViewIndex>& indices);

// Of a view written as in PyTorch, such as float16[8,384,12,64].permute(0,2,1,3)[:, :, ::2].
// The storage is the dense tensor that the expression starts from. Errors name the column.
TensorLayout parse_view_expression(std::string_view text);
// Of one that starts with a name, such as x.t(), which stands for `named`.
TensorLayout parse_view_expression(std::string_view text, const TensorLayout& named);

// The name that an expression starts with, if any, and whether it starts with TYPE[ instead.
std::string_view leading_name(std::string_view text);
bool starts_with_type(std::string_view text);

// As Tensor.view(dtype): the same bytes, with the last axis scaled.
TensorLayout view_as_type(TensorLayout layout, DType dtype);

}  // namespace npusim
