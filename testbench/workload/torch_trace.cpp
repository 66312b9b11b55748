// Reads the strided operands of a model from a trace that torch.profiler exported.
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/workload/fields.hpp"
#include "testbench/workload/operand_tally.hpp"
#include "testbench/workload/torch_operators.hpp"
#include "testbench/workload/trace_events.hpp"
#include "testbench/workload/traced_calls.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

using nlohmann::json;

// The profiler gives values as text, such as "2" or "[0, 1]".
std::optional<Dims> whole_numbers(const json& text) {
  if (!text.is_string()) return std::nullopt;
  json value = json::parse(text.get_ref<const std::string&>(), nullptr, false);
  if (value.is_number_integer()) return Dims{value.get<std::int64_t>()};
  if (!value.is_array() || !std::ranges::all_of(value, &json::is_number_integer)) {
    return std::nullopt;
  }
  return value.get<Dims>();
}

// A slice was most likely cut from a tensor whose outermost axis is whole.
TensorLayout assume_storage(DType dtype, const View& view) {
  std::int64_t storage = least_storage(view);
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] <= 1) continue;
    storage =
        std::max(storage, checked_multiply(view.shape[axis], view.strides[axis], "a storage"));
  }
  return {dtype, view, storage};
}

class TraceReader {
 public:
  explicit TraceReader(const std::string& name) : workload_{.name = name} {}

  Workload read(std::string_view text) {
    const TraceFault fault = for_each_trace_event(text, [&](int trace, const JsonRecord& record) {
      try {
        // A broken event may have been an operator, whatever is left of it.
        if (to_lower(record.text).find("cpu_op") != std::string_view::npos ||
            !record.text.starts_with('{') || !json::accept(record.text)) {
          read_event(trace, record);
        }
      } catch (const Error& error) {
        if (unreadable_++ == 0) first_unreadable_ = {record.line, error.what()};
      }
    });
    return finish(fault);
  }

 private:
  void read_event(int trace, const JsonRecord& record) {
    const json event = record.parse();
    Fields fields(event);
    const std::string name = fields.text_or_empty("name");
    const std::size_t scope = name.find("::");
    // Autograd's nodes and people's own labels only enclose operators.
    if (to_lower(fields.text_or_empty("cat")) != "cpu_op" || scope == std::string_view::npos ||
        name.find("autograd::") != std::string_view::npos || !fields.has("args")) {
      return;
    }
    TracedCall call{.thread = fmt::format("{}/{}/{}", trace, fields.text_or_empty("pid"),
                                          fields.text_or_empty("tid")),
                    .start_us = fields.number("ts"),
                    .line = record.line,
                    .name = name.starts_with("aten::") ? name.substr(scope + 2) : name};
    call.end_us = call.start_us + fields.number("dur");
    Fields arguments = fields.object("args");
    if (!arguments.has("Input Strides")) {
      // An operator without arguments has neither shapes nor strides.
      if (arguments.has("Input Dims") || !with_strides_.contains(trace)) {
        lacks_strides_.try_emplace({trace, arguments.has("Input Dims")}, record.line);
      }
      return;
    }
    with_strides_.insert(trace);
    lacks_strides_.erase({trace, false});
    if (torch_operator(call.name).kind == OperatorKind::reads_nothing) return;
    call.arguments = read_arguments(arguments);
    calls_.push_back(std::move(call));
  }

  std::vector<TracedArgument> read_arguments(Fields& arguments) {
    const json* values = arguments.find("Concrete Inputs");
    const json* shapes = arguments.find("Input Dims");
    const json* strides = arguments.find("Input Strides");
    const json* types = arguments.find("Input type");
    for (const json* list : {strides, shapes, types}) {
      if (list == nullptr || !list->is_array() || list->size() != strides->size()) {
        fail("Input Dims, Input Strides and Input type must be lists of one length");
      }
    }
    std::vector<TracedArgument> read;
    bool strided = false;
    std::string unknown_type;
    const auto add = [&](DType dtype, const json& shape, const json& stride) {
      const View view{to_dims(shape, "Input Dims"), to_dims(stride, "Input Strides")};
      // Sparse and other opaque tensors have no strides.
      if (view.strides.empty() && !view.shape.empty()) return;
      if (view.strides.size() != view.shape.size()) fail("a tensor has not one stride an axis");
      element_count(view.shape);  // throws for a shape that no tensor has
      read.back().tensors.push_back(assume_storage(dtype, view));
      strided |= !is_contiguous(view);
    };
    for (std::size_t index = 0; index < types->size(); ++index) {
      const json& shape = (*shapes)[index];
      const json& stride = (*strides)[index];
      TracedArgument& argument = read.emplace_back();
      if (values != nullptr && values->is_array() && index < values->size()) {
        argument.numbers = whole_numbers((*values)[index]);
      }
      if (shape.is_array() && !shape.empty() && shape[0].is_array()) {
        if (!stride.is_array() || stride.size() != shape.size()) {
          fail("a list of tensors has not as many strides as shapes");
        }
        for (std::size_t member = 0; member < shape.size(); ++member) {
          add(latest_dtype_, shape[member], stride[member]);
        }
        guessed_dtype_ = true;
        continue;
      }
      const json& type = (*types)[index];
      const std::string name = type.is_string() ? to_lower(type.get<std::string>()) : "";
      argument.unrecorded = name == "tensorlist" && shape.empty();
      unrecorded_list_ |= argument.unrecorded;
      if (name.starts_with("scalar") || name.ends_with("list")) continue;
      DType dtype = DType::uint8;
      try {
        dtype = parse_dtype(excerpt(name));
      } catch (const Error& error) {
        if (shape.empty()) continue;  // no tensor
        unknown_type = error.what();
      }
      add(dtype, shape, stride);
      if (!shape.empty() && is_float(dtype)) latest_dtype_ = dtype;
    }
    // A call that copies nothing needs no types.
    if (strided && !unknown_type.empty()) fail("{}", unknown_type);
    return read;
  }

  Workload finish(const TraceFault& fault) {
    constexpr std::string_view advice =
        "record it with torch.profiler.profile(record_shapes=True), in PyTorch 2.4 or later";
    const bool whole = fault.cause.empty() && unreadable_ == 0;
    if (whole && with_strides_.empty()) {
      fail("{} is a trace without Input Strides; {}", workload_.name, advice);
    }
    const TracedCopies found = find_traced_copies(calls_);
    OperandTally tally;
    for (const auto& [call, request] : found.copies) {
      // A trace does not show which operands a matrix product would read in place.
      const bool operand = torch_operator(call->name).multiplies_matrices && !request.dst;
      tally.add(call->name,
                {.origin = origin(call->line), .job = request, .matmul_operand = operand});
    }
    workload_.cases = tally.cases();
    const std::string unknown =
        found.unknown.empty()
            ? ""
            : fmt::format("a trace may not show all copies of {}", fmt::join(found.unknown, ", "));
    if (!workload_.cases.empty()) warn_of_assumptions(found);
    if (!unknown.empty()) warn(unknown + "; assumed no more");
    if (!lacks_strides_.empty()) {
      add_lost_input(workload_, origin(lacks_strides_.begin()->second),
                     fmt::format("part of the trace has no Input Strides; {}", advice));
    }
    if (unreadable_ > 0) {
      add_lost_input(workload_, origin(first_unreadable_.line),
                     fmt::format("{} (the trace has {})", first_unreadable_.cause,
                                 counted(unreadable_, "unreadable event")));
    }
    if (!fault.cause.empty()) add_lost_input(workload_, origin(fault.line), fault.cause);
    if (workload_.cases.empty()) {
      fail("no known operator in {} has a strided operand, so there is nothing to copy{}",
           workload_.name, unknown.empty() ? "" : "; " + unknown);
    }
    return std::move(workload_);
  }

  void warn_of_assumptions(const TracedCopies& found) {
    warn(
        "a trace has no offsets or storage sizes, and both can change a plan; assumed offset 0 "
        "and a storage that ends with the outermost axis (npusim.capture() records the true ones)");
    if (found.took_results_as_dense) {
      warn(
          "a trace does not say which tensor is which; assumed that an operand with the layout of "
          "an earlier result is that result, which an NPU makes dense");
    }
    if (unrecorded_list_) {
      warn("a trace has no shapes for long lists of tensors, as in cat; assumed them contiguous");
    }
    if (guessed_dtype_) {
      warn(
          "a trace has no types for lists of tensors, as in cat; assumed that of the last "
          "floating-point tensor before the list");
    }
  }

  std::string origin(std::int64_t line) const {
    return fmt::format("{}, line {}", workload_.name, line);
  }
  void warn(const std::string& text) { workload_.warnings.push_back(workload_.name + ": " + text); }

  Workload workload_;
  std::vector<TracedCall> calls_;
  DType latest_dtype_ = DType::float32;
  bool guessed_dtype_ = false;
  bool unrecorded_list_ = false;
  std::set<int> with_strides_;  // the traces that have any
  // The first line without them, by trace and by whether the event had shapes.
  std::map<std::pair<int, bool>, std::int64_t> lacks_strides_;
  std::int64_t unreadable_ = 0;
  TraceFault first_unreadable_;
};

}  // namespace

Workload read_torch_trace(std::string_view text, const std::string& name) {
  return TraceReader(name).read(text);
}

}  // namespace npusim
