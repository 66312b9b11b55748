#include "testbench/python/capture.hpp"

#include <pybind11/stl.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/operand_tally.hpp"
#include "testbench/workload/torch_copies.hpp"
#include "testbench/workload/torch_operators.hpp"

namespace npusim::python {
namespace {

using LayoutTuple = std::tuple<std::string, Dims, Dims, std::int64_t, std::int64_t>;
using ViewTuple = std::tuple<Dims, Dims, std::int64_t>;
using CallPlace = std::tuple<std::string, std::string, std::string>;  // operator, line and module

TensorLayout to_layout(const LayoutTuple& layout) {
  const auto& [dtype, shape, strides, offset, storage] = layout;
  return {parse_dtype(dtype), {shape, strides, offset}, storage};
}

bool is_dtype(const std::string& name) {
  try {
    parse_dtype(name);
    return true;
  } catch (const Error&) {
    return false;
  }
}

ViewTuple to_tuple(const View& view) { return {view.shape, view.strides, view.offset}; }

void count_copy(OperandTally& tally, const CallPlace& place, const std::optional<CopyRequest>& copy,
                bool read_in_place = false) {
  if (!copy) return;
  validate_request(*copy);
  Case item{.job = *copy, .matmul_operand = read_in_place};
  std::tie(item.origin, item.from.line, item.from.module) = place;
  tally.add(std::get<0>(place), std::move(item));
}

void add_copy(OperandTally& tally, const CallPlace& place, const LayoutTuple& source,
              const LayoutTuple& written) {
  count_copy(tally, place, copy_between(to_layout(source), to_layout(written)));
}

void add_kernel(OperandTally& tally, const CallPlace& place,
                const std::vector<LayoutTuple>& operands, const std::vector<bool>& in_place,
                const LayoutTuple& written) {
  // First, so that nothing is counted for a kernel whose result is refused.
  const std::optional<CopyRequest> last = copy_for_result(to_layout(written));
  if (last) validate_request(*last);
  for (std::size_t port = 0; port < operands.size(); ++port) {
    count_copy(tally, place, copy_for_operand(to_layout(operands[port])), in_place.at(port));
  }
  count_copy(tally, place, last);
}

std::string tally_lines(const OperandTally& tally) {
  std::string lines;
  for (const Case& item : tally.cases()) lines += json_line(case_to_json(item));
  return lines;
}

// Reads the call as a sequence would. Throws if its operator refuses it.
std::vector<bool> operands_read_in_place(const std::string& call,
                                         const std::vector<LayoutTuple>& layouts) {
  const nlohmann::json object = nlohmann::json::parse(call);
  Fields fields(object);
  std::vector<TensorLayout> operands;
  std::ranges::transform(layouts, std::back_inserter(operands), to_layout);
  const std::vector<TensorLayout> given = operands;
  std::vector<std::string> notes;
  read_call(fields, operands, notes);
  std::vector<bool> in_place;
  std::ranges::transform(operands, given, std::back_inserter(in_place), std::not_equal_to{});
  return in_place;
}

using PieceTuples = std::vector<std::pair<ViewTuple, std::optional<ViewTuple>>>;

std::optional<PieceTuples> pieces_as_tuples(const std::string& name, const ViewTuple& operand,
                                            const std::vector<Dims>& arguments) {
  const auto& [shape, strides, offset] = operand;
  const auto pieces = rearranged_pieces(name, {shape, strides, offset}, arguments);
  if (!pieces) return std::nullopt;
  PieceTuples tuples;
  for (const auto& [from, into] : *pieces) {
    tuples.emplace_back(to_tuple(from), into ? std::optional(to_tuple(*into)) : std::nullopt);
  }
  return tuples;
}

}  // namespace

void bind_capture(pybind11::module_& module) {
  pybind11::class_<OperandTally>(module, "OperandTally")
      .def(pybind11::init())
      .def("add_copy", add_copy)
      .def("add_kernel", add_kernel)
      .def("json_lines", tally_lines);
  module.def("is_dtype", is_dtype);
  module.def("reads_in_place", operands_read_in_place);
  module.def("shows_as_move", shows_as_move);
  module.def("rearranged_pieces", pieces_as_tuples);
  module.def("reads_operands", [](const std::string& name) {
    const OperatorKind kind = torch_operator(name).kind;
    return kind != OperatorKind::reads_nothing && kind != OperatorKind::fills;
  });
}

}  // namespace npusim::python
