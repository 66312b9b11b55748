// Views written as in PyTorch, such as float16[8,384,12,64].permute(0,2,1,3)[:, :, ::2].
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "host_rt/planners/planner.hpp"

namespace npusim {

// What an expression gives.
struct ViewedTensor {
  // A view of the tensor that the expression starts from or, with `copy`, of that one's result.
  TensorLayout layout;
  std::string start;  // the name of the tensor that it starts from; empty for TYPE[SHAPE]
  // Of a view of that tensor. Its result is dense, in the order of that view's axes.
  std::optional<CopyRequest> copy;
  bool copied_by_contiguous = false;
  // The order of axes that a memory format last asked for, and the view that then had it.
  Dims asked_order;
  View asked_view;
  // As PyTorch's bits for a conjugate and a negation, which only a copy works out.
  bool sign_pending = false;
  bool sign_copied = false;

  // Of the view's axes in a dense copy, outermost first.
  Dims memory_order() const;
  // The copy that it makes, or else a dense copy of the view.
  CopyRequest request() const;
  // Throws if it makes a copy, but for a closing contiguous().
  TensorLayout as_view() const;
  // What a case should say of it, if anything.
  std::optional<std::string> note() const;
};

// Gives the tensor of a name. If there is none, it may throw where one is `required`.
using TensorNames =
    std::function<std::optional<TensorLayout>(std::string_view name, bool required)>;

// The storage is the dense tensor that the expression starts from. With `named`, it may start from
// a name instead, as x.t() does. Errors name the column.
ViewedTensor evaluate_expression(std::string_view text, const TensorNames& named = {});

inline TensorLayout parse_view_expression(std::string_view text) {
  return evaluate_expression(text).as_view();
}

// Letters, digits and _, and no digit first.
bool is_tensor_name(std::string_view text);

}  // namespace npusim
