// The one file that uses Boost.JSON, which parses several times as fast as the cases' library.
#include "testbench/workload/event_reader.hpp"

#include <algorithm>
#include <array>
#include <boost/json/src.hpp>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "testbench/workload/torch_operators.hpp"

namespace npusim {
namespace {

namespace bj = boost::json;

// Null if it is absent or null. As in a case, a key takes any letter case.
const bj::value* member_of(const bj::object& object, std::string_view key) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  for (const auto& [name, value] : object) {
    if (std::ranges::equal(name, key, {}, lower, lower)) return value.is_null() ? nullptr : &value;
  }
  return nullptr;
}

std::string plain_text(const bj::value* value) {
  if (value == nullptr) return "";
  return value->is_string() ? std::string(value->get_string()) : bj::serialize(*value);
}

double time_of(const bj::object& event, std::string_view key) {
  const bj::value* value = member_of(event, key);
  if (value == nullptr) fail("{} is missing", key);
  const std::optional<double> us = value->is_number()
                                       ? value->to_number<double>()
                                       : parse_number<double>(trim(plain_text(value)));
  if (!us || !std::isfinite(*us)) {
    fail("{} holds {}, which is not a number", key, excerpt(plain_text(value)));
  }
  return *us;
}

std::optional<Dims> whole_numbers(const bj::value& list) {
  if (!list.is_array()) return std::nullopt;
  Dims numbers;
  numbers.reserve(list.get_array().size());
  bj::error_code inexact;
  for (const bj::value& number : list.get_array()) {
    const std::optional<std::int64_t> whole = number.is_string()
                                                  ? parse_number<std::int64_t>(number.get_string())
                                                  : number.to_number<std::int64_t>(inexact);
    if (inexact || !whole) return std::nullopt;
    numbers.push_back(*whole);
  }
  return numbers;
}

Dims dims_of(const bj::value& list, std::string_view key) {
  std::optional<Dims> numbers = whole_numbers(list);
  if (!numbers)
    fail("{} holds {}, which is no list of whole numbers", key, excerpt(plain_text(&list)));
  return std::move(*numbers);
}

// The profiler gives values as text, such as "2" or "[0, 1]".
std::optional<Dims> recorded_numbers(const bj::value& text, const bj::storage_ptr& storage) {
  if (!text.is_string()) return std::nullopt;
  if (const auto number = parse_number<std::int64_t>(text.get_string())) return Dims{*number};
  if (!text.get_string().starts_with('[')) return std::nullopt;
  bj::error_code no_list;
  return whole_numbers(bj::parse(text.get_string(), no_list, storage));
}

// A slice was most likely cut from a tensor whose outermost axis is whole.
TensorLayout assume_storage(DType dtype, View view) {
  std::int64_t storage = least_storage(view);
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] <= 1) continue;
    storage =
        std::max(storage, checked_multiply(view.shape[axis], view.strides[axis], "a storage"));
  }
  return {dtype, std::move(view), storage};
}

void add_tensor(TracedArgument& argument, DType dtype, const bj::value& shape,
                const bj::value& strides) {
  View view{dims_of(shape, "Input Dims"), dims_of(strides, "Input Strides")};
  // Sparse and other opaque tensors have no strides.
  if (view.strides.empty() && !view.shape.empty()) return;
  if (view.strides.size() != view.shape.size()) fail("a tensor has not one stride an axis");
  argument.tensors.push_back(assume_storage(dtype, std::move(view)));
}

bool has_items(const bj::value& list) { return list.is_array() && !list.get_array().empty(); }

// By its queues and flows, its calls of the vendor's libraries, or its processes and tasks.
bool is_from_ascend(std::string_view category, std::string_view name, const bj::object* arguments) {
  if (category == "async_npu" || category == "enqueue" || category == "dequeue") return true;
  if (name.starts_with("aclnn") || name.starts_with("AscendCL@")) return true;
  if (arguments == nullptr) return false;
  if (name == "process_name") {
    const std::string process = plain_text(member_of(*arguments, "name"));
    return process == "Ascend Hardware" || process == "CANN";
  }
  const bj::value* shapes = member_of(*arguments, "Input Dims");
  return shapes != nullptr ? shapes->is_string() : member_of(*arguments, "Task Type") != nullptr;
}

}  // namespace

class EventReader::Parser {
 public:
  TraceEvent read(const JsonRecord& record) {
    arena_.release();
    const bj::value parsed = parse(record);
    const bj::object& event = parsed.get_object();
    const std::string category = to_lower(plain_text(member_of(event, "cat")));
    const std::string name = plain_text(member_of(event, "name"));
    const bj::value* args = member_of(event, "args");
    const bj::object* arguments = args != nullptr ? args->if_object() : nullptr;
    TraceEvent found{.from_ascend = is_from_ascend(category, name, arguments)};
    const std::size_t scope = name.find("::");
    // Autograd's nodes and people's own labels only enclose operators.
    if (category != "cpu_op" || scope == std::string::npos ||
        name.find("autograd::") != std::string::npos || args == nullptr) {
      return found;
    }
    if (arguments == nullptr) fail("args must be a JSON object");
    using enum TraceEvent::Shows;
    found.shows = member_of(*arguments, "Input Strides") != nullptr ? strides
                  : member_of(*arguments, "Input Dims") != nullptr  ? shapes_alone
                                                                    : no_shapes;
    TracedCall call{.start_us = time_of(event, "ts"),
                    .line = record.line,
                    .name = name.starts_with("aten::") ? name.substr(scope + 2) : name};
    call.end_us = call.start_us + time_of(event, "dur");
    if (found.shows != strides || torch_operator(call.name).kind == OperatorKind::reads_nothing) {
      return found;
    }
    call.thread = plain_text(member_of(event, "pid")) + "/" + plain_text(member_of(event, "tid"));
    call.arguments = read_arguments(*arguments);
    found.call = std::move(call);
    return found;
  }

  bool guessed_dtype = false;
  bool met_unrecorded_list = false;

 private:
  bj::value parse(const JsonRecord& record) {
    record.refuse_many_values();
    bj::error_code fault;
    parser_.reset(&arena_);
    parser_.write(record.text.data(), record.text.size(), fault);
    if (!fault && record.text.starts_with('{')) return parser_.release();
    record.parse();  // throws, and says where and why
    fail("invalid JSON: {}", fault.message());
  }

  std::vector<TracedArgument> read_arguments(const bj::object& arguments) {
    const auto list = [&](std::string_view key) {
      const bj::value* value = member_of(arguments, key);
      return value != nullptr ? value->if_array() : nullptr;
    };
    const bj::array* values = list("Concrete Inputs");
    const bj::array* shapes = list("Input Dims");
    const bj::array* strides = list("Input Strides");
    const bj::array* types = list("Input type");
    for (const bj::array* each : {strides, shapes, types}) {
      if (each == nullptr || each->size() != strides->size()) {
        fail("Input Dims, Input Strides and Input type must be lists of one length");
      }
    }
    std::vector<TracedArgument> read(types->size());
    std::optional<std::string> unknown_type;
    for (std::size_t index = 0; index < read.size(); ++index) {
      if (values != nullptr && index < values->size()) {
        read[index].numbers = recorded_numbers((*values)[index], &arena_);
      }
      const std::string type = to_lower(plain_text(&(*types)[index]));
      if (!read_tensors(read[index], type, (*shapes)[index], (*strides)[index]))
        unknown_type = type;
    }
    // A call that copies nothing needs no types.
    if (unknown_type && std::ranges::any_of(read, &TracedArgument::is_strided)) {
      parse_dtype(excerpt(*unknown_type));  // throws
    }
    return read;
  }

  // Returns false if it had to take bytes for a type that is unknown.
  bool read_tensors(TracedArgument& argument, const std::string& type, const bj::value& shape,
                    const bj::value& strides) {
    if (has_items(shape) && shape.at(0).is_array()) {
      if (!strides.is_array() || strides.get_array().size() != shape.get_array().size()) {
        fail("a list of tensors has not as many strides as shapes");
      }
      for (std::size_t member = 0; member < shape.get_array().size(); ++member) {
        add_tensor(argument, latest_dtype_, shape.at(member), strides.at(member));
      }
      guessed_dtype = true;
      return true;
    }
    argument.unrecorded = type == "tensorlist" && !has_items(shape);
    met_unrecorded_list |= argument.unrecorded;
    if (type.starts_with("scalar") || type.ends_with("list")) return true;
    const std::optional<DType> dtype = find_dtype(type);
    if (!dtype && !has_items(shape)) return true;  // no tensor
    add_tensor(argument, dtype.value_or(DType::uint8), shape, strides);
    if (dtype && has_items(shape) && is_float(*dtype)) latest_dtype_ = *dtype;
    return dtype.has_value();
  }

  std::array<unsigned char, 64 * kib> first_block_{};
  bj::monotonic_resource arena_{first_block_.data(), first_block_.size()};
  bj::parser parser_{{}, [] {
                       bj::parse_options options;
                       options.max_depth = max_json_depth;
                       return options;
                     }()};
  DType latest_dtype_ = DType::float32;
};

EventReader::EventReader() : parser_(std::make_unique<Parser>()) {}
EventReader::~EventReader() = default;

TraceEvent EventReader::read(const JsonRecord& record) { return parser_->read(record); }
bool EventReader::guessed_dtype() const { return parser_->guessed_dtype; }
bool EventReader::met_unrecorded_list() const { return parser_->met_unrecorded_list; }

}  // namespace npusim
