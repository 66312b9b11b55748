#include "testbench/workload/torch_trace.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/workload/fields.hpp"
#include "testbench/workload/json_records.hpp"
#include "testbench/workload/operand_tally.hpp"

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

// The place of a key's value, or std::string_view::npos.
std::size_t find_value(std::string_view text, std::string_view quoted_key) {
  constexpr std::string_view spaces = " \t\n";
  const std::size_t key = text.find(quoted_key);
  if (key == std::string_view::npos) return std::string_view::npos;
  const std::size_t colon = text.find_first_not_of(spaces, key + quoted_key.size());
  return colon != std::string_view::npos && text[colon] == ':'
             ? text.find_first_not_of(spaces, colon + 1)
             : std::string_view::npos;
}

// The place of the array of events, which may also be the whole text; std::string_view::npos for
// other files.
std::size_t find_events(std::string_view text) {
  if (const std::size_t events = find_value(text, R"("traceEvents")");
      events != std::string_view::npos)
    return events;
  const std::string_view first = text.substr(0, text.find('}'));
  const bool bare =
      trim(text).starts_with('[') && find_value(first, R"("ph")") != std::string_view::npos;
  return bare ? 0 : std::string_view::npos;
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
    JsonRecords records(text, find_events(text));
    std::optional<JsonRecord> record;
    // In a whole trace, other keys or the closing brace follow the events.
    while ((record = records.next()) && records.in_array()) {
      try {
        if (to_lower(record->text).find("cpu_op") != std::string_view::npos) read_event(*record);
      } catch (const Error& error) {
        if (unreadable_++ == 0) first_fault_ = origin(record->line) + ": " + error.what();
      }
    }
    if (records.in_array()) warn("it is cut short, so later operators are missing");
    drop_repeats();
    return finish();
  }

 private:
  void read_event(const JsonRecord& record) {
    const json event = record.parse();
    Fields fields(event);
    const std::string name = fields.text_or_empty("name");
    const std::size_t scope = name.find("::");
    // Autograd's nodes and people's own labels only enclose operators.
    if (to_lower(fields.text_or_empty("cat")) != "cpu_op" || scope == std::string_view::npos ||
        name.find("autograd::") != std::string_view::npos || !fields.has("args")) {
      return;
    }
    Call call{.thread = fields.text_or_empty("pid") + "/" + fields.text_or_empty("tid"),
              .start_us = fields.number("ts"),
              .line = record.line,
              .name = name.substr(scope + 2)};
    call.end_us = call.start_us + fields.number("dur");
    call.kind = operator_kind(call.name);
    Fields arguments = fields.object("args");
    if (!arguments.has("Input Strides")) return;
    seen_strides_ = true;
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
    const auto add = [&](DType dtype, const json& shape, const json& stride) {
      const View view{to_dims(shape, "Input Dims"), to_dims(stride, "Input Strides")};
      // Sparse and other opaque tensors have no strides.
      if (view.strides.size() == view.shape.size()) tensors.push_back(assume_storage(dtype, view));
    };
    for (std::size_t index = 0; index < types->size(); ++index) {
      const json& shape = (*shapes)[index];
      const json& stride = (*strides)[index];
      if (shape.is_array() && !shape.empty() && shape[0].is_array()) {
        if (!stride.is_array() || stride.size() != shape.size()) continue;
        for (std::size_t member = 0; member < shape.size(); ++member) {
          add(latest_dtype_, shape[member], stride[member]);
          guessed_dtype_ |= !tensors.empty() && !is_contiguous(tensors.back().view);
        }
      } else if (const std::optional<DType> dtype = tensor_dtype((*types)[index], shape)) {
        add(*dtype, shape, stride);
        if (!shape.empty() && is_float(*dtype)) latest_dtype_ = *dtype;
      }
    }
    return tensors;
  }

  // Nothing for arguments that are no tensors.
  static std::optional<DType> tensor_dtype(const json& type, const json& shape) {
    const std::string name = type.is_string() ? to_lower(type.get<std::string>()) : "";
    if (name.empty() || name.starts_with("scalar") || name.ends_with("list")) return std::nullopt;
    try {
      return parse_dtype(excerpt(name));
    } catch (const Error&) {
      if (shape.empty()) return std::nullopt;
      throw;
    }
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

  Workload finish() {
    if (!seen_strides_ && unreadable_ == 0) {
      fail(
          "{} is a trace without Input Strides; record it with torch.profiler.profile("
          "record_shapes=True), in PyTorch 2.4 or later",
          workload_.name);
    }
    OperandTally tally;
    for (const Call& call : calls_) {
      for (const CopyRequest& copy : call.copies) tally.add(call.name, copy, origin(call.line));
    }
    workload_.cases = tally.cases();
    if (workload_.cases.empty()) {
      if (unreadable_ > 0) fail("{}", first_fault_);
      fail("no operator in {} has a strided operand, so there is nothing to copy", workload_.name);
    }
    warn(
        "a trace has no offsets or storage sizes, and both can change a plan; assumed offset 0 "
        "and a storage that ends with the outermost axis (npusim.capture() records the true ones)");
    if (guessed_dtype_) {
      warn(
          "a trace has no types for lists of tensors, as in cat; assumed that of the last "
          "floating-point tensor before the list");
    }
    if (unreadable_ > 0)
      warn(fmt::format("skipped {} unreadable events; the first: {}", unreadable_, first_fault_));
    return std::move(workload_);
  }

  std::string origin(std::int64_t line) const {
    return fmt::format("{}, line {}", workload_.name, line);
  }
  void warn(const std::string& text) { workload_.warnings.push_back(workload_.name + ": " + text); }

  Workload workload_;
  std::vector<Call> calls_;
  DType latest_dtype_ = DType::float32;
  bool guessed_dtype_ = false;
  bool seen_strides_ = false;
  std::int64_t unreadable_ = 0;
  std::string first_fault_;
};

}  // namespace

bool is_torch_trace(std::string_view text) { return find_events(text) != std::string_view::npos; }

Workload read_torch_trace(std::string_view text, const std::string& name) {
  return TraceReader(name).read(text);
}

}  // namespace npusim
