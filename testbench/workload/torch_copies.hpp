// The copies that an NPU makes for PyTorch's calls. Capture and the trace reader share these rules.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "host_rt/planners/planner.hpp"

namespace npusim {

// A kernel reads and writes dense tensors. These give the copy before it for an operand, and the
// copy after it for a result that belongs in a view; nothing if the tensor is contiguous.
std::optional<CopyRequest> copy_for_operand(const TensorLayout& operand);
std::optional<CopyRequest> copy_for_result(const TensorLayout& written);

// As by copy_. Nothing for a change of type between contiguous tensors, which is arithmetic.
std::optional<CopyRequest> copy_between(const TensorLayout& source, const TensorLayout& written);

// Whether the operator has a kernel of its own that only moves data, as cat and the pads have. A
// list of views shows it as a plain move of its result. Equal pieces that are joined along the last
// axis, as in a rotary embedding, count as arithmetic; `axis` is that of a cat.
bool shows_as_move(std::string_view name, const std::vector<Dims>& shapes, std::int64_t axis);

// A part of a result, from a view of the operand's storage.
struct Piece {
  View from;
  std::optional<View> into;  // a view of the dense result, if not all of it
};

// For an operator that only rearranges its operand, such as flip. `arguments` are those after the
// operand, each as a list. Nothing for any other operator; throws if the arguments do not fit.
std::optional<std::vector<Piece>> rearranged_pieces(std::string_view name, const View& operand,
                                                    const std::vector<Dims>& arguments);

}  // namespace npusim
