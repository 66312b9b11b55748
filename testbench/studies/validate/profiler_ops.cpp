#include "testbench/studies/validate/profiler_ops.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace npusim {
namespace {

// The profiler quotes lists a second time.
std::string_view unquoted(std::string_view text) {
  const auto first = text.find_first_not_of("\" ");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of("\" ") - first + 1);
}

std::string_view list_item(std::string_view list, std::size_t index = 0) {
  list = unquoted(list);
  for (; index > 0; --index) {
    const auto next = list.find(';');
    if (next == std::string_view::npos) fail("the row lists too few tensors");
    list.remove_prefix(next + 1);
  }
  return trim(list.substr(0, list.find(';')));
}

// A scalar has an empty shape, and is simulated as one element.
Dims parse_shape(std::string_view text) {
  if (text.empty()) return {1};
  Dims shape;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t comma = std::min(text.find(',', at), text.size());
    const std::string_view digits = trim(text.substr(at, comma - at));
    const char* const end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, shape.emplace_back());
    if (error != std::errc{} || stop != end || shape.back() < 0) {
      fail("'{}' is not a shape", text);
    }
    if (shape.size() > max_rank) fail("a shape has more than {} axes", max_rank);
    at = comma + 1;
  }
  return shape;
}

struct Operands {
  const ProfiledKernel& row;
  Dims input, output;
  std::string guess;
};

Op transpose(Operands& operands) {
  const Dims& input = operands.input;
  if (!std::ranges::is_permutation(input, operands.output)) {
    fail("the output's shape is no permutation of the input's");
  }
  Dims perm;
  bool ambiguous = false;
  for (const std::int64_t extent : operands.output) {
    std::int64_t axis = 0;
    while (input[axis] != extent || std::ranges::count(perm, axis) > 0) ++axis;
    perm.push_back(axis);
    ambiguous = ambiguous || (extent > 1 && std::ranges::count(input, extent) > 1);
  }
  // Nobody launches a Transpose that moves nothing, so equal shapes swapped two equal axes.
  for (std::size_t last = perm.size(); ambiguous && std::ranges::is_sorted(perm); --last) {
    for (std::size_t other = last - 1; other-- > 0;) {
      if (input[other] == 1 || input[other] != input[last - 1]) continue;
      std::swap(perm[other], perm[last - 1]);
      break;
    }
  }
  if (ambiguous) operands.guess = "perm is not recorded; took " + format_dims(perm);
  return op::Transpose{input, perm};
}

Op slice(Operands& operands) {
  if (operands.input != operands.output) operands.guess = "offsets are not recorded; took 0";
  return op::Slice{operands.input, Dims(operands.input.size(), 0), operands.output};
}

Op strided_slice(Operands& operands) {
  const std::size_t rank = operands.input.size();
  if (operands.output.size() != rank) fail("it drops or adds axes, and which is not recorded");
  operands.guess = "begin and step are not recorded; took 0 and 1";
  return op::StridedSlice{operands.input, Dims(rank, 0), operands.output, Dims(rank, 1)};
}

Op broadcast(Operands& operands) { return op::BroadcastTo{operands.input, operands.output}; }

Op tensor_move(Operands& operands) { return op::TensorMove{operands.input}; }

Op cast(Operands& operands) {
  return op::Cast{operands.input, parse_dtype(list_item(operands.row.output_types))};
}

Op trans_data(Operands& operands) {
  return op::TransData{operands.input, operands.output,
                       parse_format(list_item(operands.row.input_formats)),
                       parse_format(list_item(operands.row.output_formats))};
}

Op mat_mul(Operands& operands) {
  const Dims& left = operands.input;
  const Dims right = parse_shape(list_item(operands.row.input_shapes, 1));
  if (left.size() != 2 || right.size() != 2 || left[1] != right[0] ||
      operands.output != Dims{left[0], right[1]}) {
    fail("only plain [m, k] times [k, n] is simulated");
  }
  return op::MatMul{left[0], left[1], right[1]};
}

Op unrecorded_view(Operands& /*operands*/) { fail("its strides are not recorded"); }

using Rebuilder = Op (*)(Operands&);

// A final D marks the form whose parameters are attributes, not tensors.
Rebuilder find_rebuilder(std::string_view type) {
  static const std::map<std::string, Rebuilder, std::less<>> rebuilders = {
      {"transpose", transpose},
      {"transposed", transpose},
      {"slice", slice},
      {"sliced", slice},
      {"stridedslice", strided_slice},
      {"stridedsliced", strided_slice},
      {"broadcastto", broadcast},
      {"broadcasttod", broadcast},
      {"tensormove", tensor_move},
      {"cast", cast},
      {"transdata", trans_data},
      {"matmul", mat_mul},
      {"matmulv2", mat_mul},
      {"asstrided", unrecorded_view},
      {"viewcopy", unrecorded_view},
  };
  const auto found = rebuilders.find(to_lower(type));
  if (found == rebuilders.end()) fail("not a kernel that npusim simulates");
  return found->second;
}

}  // namespace

RebuiltStep rebuild_step(const ProfiledKernel& kernel) {
  const Rebuilder rebuild = find_rebuilder(kernel.type);
  const std::string type = to_lower(list_item(kernel.input_types));
  if (type.empty() || type == "n/a") fail("no shapes were recorded; profile at level 1 or above");
  Operands operands{kernel, parse_shape(list_item(kernel.input_shapes)),
                    parse_shape(list_item(kernel.output_shapes)), ""};
  const Step step{rebuild(operands), parse_dtype(type)};
  validate_op(step.op, step.dtype);
  if (element_count(output_shape(step.op)) != element_count(operands.output)) {
    fail("the output's shape does not follow from the input's");
  }
  return {step, operands.guess};
}

}  // namespace npusim
