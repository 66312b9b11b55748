// Reads the strided operands of a model from a trace that torch.profiler exported.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/workload/fields.hpp"
#include "testbench/workload/operand_tally.hpp"
#include "testbench/workload/trace_events.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

using nlohmann::json;

struct Call {
  std::string thread;
  double start_us = 0;
  double end_us = 0;
  std::int64_t line = 0;
  std::string name;
  OperatorKind kind = OperatorKind::unknown;
  std::vector<CopyRequest> copies;
};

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
    drop_repeats();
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
    Call call{.thread = fmt::format("{}/{}/{}", trace, fields.text_or_empty("pid"),
                                    fields.text_or_empty("tid")),
              .start_us = fields.number("ts"),
              .line = record.line,
              .name = name.substr(scope + 2)};
    call.end_us = call.start_us + fields.number("dur");
    call.kind = operator_kind(call.name);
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
    if (call.kind == OperatorKind::reads_nothing) return;
    call.copies = copies_for_call(call.name, read_tensors(arguments));
    if (call.kind == OperatorKind::kernel || !call.copies.empty())
      calls_.push_back(std::move(call));
  }

  std::vector<TensorLayout> read_tensors(Fields& arguments) {
    const json* shapes = arguments.find("Input Dims");
    const json* strides = arguments.find("Input Strides");
    const json* types = arguments.find("Input type");
    for (const json* list : {strides, shapes, types}) {
      if (list == nullptr || !list->is_array() || list->size() != strides->size()) {
        fail("Input Dims, Input Strides and Input type must be lists of one length");
      }
    }
    std::vector<TensorLayout> tensors;
    bool strided = false;
    std::string unknown_type;
    const auto add = [&](DType dtype, const json& shape, const json& stride) {
      const View view{to_dims(shape, "Input Dims"), to_dims(stride, "Input Strides")};
      // Sparse and other opaque tensors have no strides.
      if (view.strides.empty() && !view.shape.empty()) return;
      if (view.strides.size() != view.shape.size()) fail("a tensor has not one stride an axis");
      tensors.push_back(assume_storage(dtype, view));
      strided |= !is_contiguous(view);
    };
    for (std::size_t index = 0; index < types->size(); ++index) {
      const json& shape = (*shapes)[index];
      const json& stride = (*strides)[index];
      if (shape.is_array() && !shape.empty() && shape[0].is_array()) {
        if (!stride.is_array() || stride.size() != shape.size()) {
          fail("a list of tensors has not as many strides as shapes");
        }
        for (std::size_t member = 0; member < shape.size(); ++member) {
          add(latest_dtype_, shape[member], stride[member]);
          guessed_dtype_ |= !tensors.empty() && !is_contiguous(tensors.back().view);
        }
        continue;
      }
      const json& type = (*types)[index];
      const std::string name = type.is_string() ? to_lower(type.get<std::string>()) : "";
      unrecorded_list_ |= name == "tensorlist" && shape.empty();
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
    return tensors;
  }

  // Events nest, so one copy shows at several levels. A known kernel hides what is inside it, and
  // any other operator gives way to the copies inside it.
  void drop_repeats() {
    std::ranges::sort(calls_, [](const Call& a, const Call& b) {
      return std::tie(a.thread, a.start_us, b.end_us, a.line) <
             std::tie(b.thread, b.start_us, a.end_us, b.line);
    });
    Call* outer = nullptr;  // the latest call that still counts
    for (Call& call : calls_) {
      // The middle is safe from the rounding of time stamps.
      const bool inside = outer != nullptr && outer->thread == call.thread &&
                          std::midpoint(call.start_us, call.end_us) < outer->end_us;
      if (inside && outer->kind == OperatorKind::kernel) {
        call.copies.clear();
      } else if (!inside || !call.copies.empty()) {
        if (inside) outer->copies.clear();
        outer = &call;
      }
    }
  }

  Workload finish(const TraceFault& fault) {
    constexpr std::string_view advice =
        "record it with torch.profiler.profile(record_shapes=True), in PyTorch 2.4 or later";
    const bool whole = fault.cause.empty() && unreadable_ == 0;
    if (whole && with_strides_.empty()) {
      fail("{} is a trace without Input Strides; {}", workload_.name, advice);
    }
    OperandTally tally;
    for (const Call& call : calls_) {
      for (const CopyRequest& copy : call.copies) tally.add(call.name, copy, origin(call.line));
    }
    workload_.cases = tally.cases();
    if (!workload_.cases.empty()) warn_of_assumptions();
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
      fail("no operator in {} has a strided operand, so there is nothing to copy", workload_.name);
    }
    return std::move(workload_);
  }

  void warn_of_assumptions() {
    warn(
        "a trace has no offsets or storage sizes, and both can change a plan; assumed offset 0 "
        "and a storage that ends with the outermost axis (npusim.capture() records the true ones)");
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
  std::vector<Call> calls_;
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
