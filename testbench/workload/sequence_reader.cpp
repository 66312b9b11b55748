// Reads the cases that have `sequence` or `in`.
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "npu_model/abi.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/expression/view_expression.hpp"
#include "testbench/workload/near_miss.hpp"
#include "testbench/workload/rounds.hpp"

namespace npusim {
namespace {

using nlohmann::json;
using Start = SequenceTensor::Start;

// The runtime keeps the last ring for itself.
constexpr std::int64_t last_stream = abi::max_streams - 2;

// Runs `read`, and starts its complaint with the place.
auto at_place(std::string_view place, const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", place, error.what());
  }
}

const json& list_at(Fields& fields, std::string_view key, std::string_view of_what) {
  const json* list = fields.find(key);
  if (list == nullptr) fields.text(key);  // throws, and says what may have been meant
  if (list == nullptr || !list->is_array() || list->empty()) {
    fail("{} must be a list of one or more {}", key, of_what);
  }
  return *list;
}

std::string text_of(const json& value, std::string_view example) {
  if (!value.is_string())
    fail("expected a text such as \"{}\", not {}", example, json_excerpt(value));
  return value.get<std::string>();
}

void refuse_keys(Fields& fields, std::initializer_list<std::string_view> keys,
                 std::string_view place) {
  for (const std::string_view key : keys) {
    if (fields.has(key)) fail("{} does not apply to {}", key, place);
  }
}

class SequenceReader {
 public:
  explicit SequenceReader(std::vector<std::string>& warnings) : warnings_(warnings) {}

  Sequence read_sequence(Fields& fields) {
    // A capture is one flat list, and none of its entries is to blame for the length.
    require_room(std::ranges::count_if(list_at(fields, "sequence", "entries"), [](const json& it) {
      return it.contains("op") || it.contains("copy");
    }));
    read_block(fields, "", "");
    if (sequence_.entries.empty()) fail("the sequence holds no copy and no op");
    return std::move(sequence_);
  }

  Sequence read_lone_call(Fields& fields) {
    SequenceEntry entry;
    const op::TensorType result = read_operator(fields, entry);
    refuse_keys(fields, {"out", "into", "stream"}, "an op outside a sequence");
    refuse_keys_beside(fields, entry.step->op);
    entry.output = sequence_.add_tensor("the result", result, Start::result);
    sequence_.entries.push_back(std::move(entry));
    return std::move(sequence_);
  }

 private:
  // Its entries are called `outer`sequence[N]`round`.
  void read_block(Fields& fields, const std::string& outer, const std::string& round) {
    const auto within = [&](const auto& read) {
      return outer.empty() ? read() : at_place(outer + round, read);
    };
    within([&] { declare_tensors(fields); });
    std::size_t index = 0;
    for (const json& object : *within([&] { return &list_at(fields, "sequence", "entries"); })) {
      const std::string place =
          fmt::format("{}{}sequence[{}]{}", outer, outer.empty() ? "" : ".", index++, round);
      if (!object.is_object())
        fail("{} must be a JSON object, not {}", place, json_excerpt(object));
      Fields entry(object);
      SequenceEntry read{.place = place};
      const bool repeats = at_place(place, [&] {
        read.from = read_provenance(entry);
        return entry.has("repeat");
      });
      if (repeats) {
        if (!outer.empty()) fail("{}: a repeat cannot hold another", place);
        read_repeat(object, place);
        continue;
      }
      try {
        read_entry(entry, read);
      } catch (const Error& error) {
        fail(error.code(), "{}{}", message_start(read), error.what());
      }
    }
  }

  void read_repeat(const json& object, const std::string& place) {
    const std::int64_t rounds = at_place(place, [&] {
      Fields fields(object);
      const std::int64_t count = fields.integer("repeat");
      if (count < 0) fail("repeat is {}, and cannot be negative", count);
      require_room(std::min(count, max_sequence_entries + 1) *
                   std::ssize(list_at(fields, "sequence", "entries")));
      refuse_keys(fields, {"op", "copy", "out", "into", "stream"}, "a repeat");
      refuse_ignored_keys(fields, "a repeat", {"tensors"});
      return count;
    });
    for (std::int64_t round = 0; round < rounds; ++round) {
      const json written_out = at_place(place, [&] { return in_round(object, round); });
      Fields fields(written_out);
      read_block(fields, place, fmt::format(", round {}", round));
    }
  }

  void require_room(std::int64_t more_entries) const {
    constexpr std::string_view advice = "Take fewer tokens, steps or layers at a time";
    if (const std::int64_t entries = std::ssize(sequence_.entries) + more_entries;
        entries > max_sequence_entries) {
      fail("the sequence has at least {} entries; the limit is {} entries. {}", entries,
           max_sequence_entries, advice);
    }
    if (std::ssize(sequence_.tensors) > 4 * max_sequence_entries) {
      fail("the sequence has more than {} tensors. {}", 4 * max_sequence_entries, advice);
    }
  }

  void declare_tensors(Fields& fields) {
    const json* declared = fields.find("tensors");
    if (declared == nullptr) return;
    if (!declared->is_object())
      fail(R"(tensors must be an object such as {{"x": "float16[8,64]"}})");
    for (const auto& item : declared->items()) {
      at_place("tensors." + excerpt(item.key()), [&] {
        require_room(0);
        const std::string text = text_of(item.value(), "float16[8,64]");
        bind(item.key(),
             sequence_.add_tensor("", read_tensor_type(text, "a tensor"), Start::given));
      });
    }
  }

  void bind(const std::string& name, const TensorUse& use) {
    if (!is_tensor_name(name)) {
      fail("'{}' is no name for a tensor, which has letters, digits and _, and no digit first",
           excerpt(name));
    }
    sequence_.tensors[use.tensor].name = "tensor " + name;
    named_[name] = use;
  }

  std::optional<TensorLayout> find_tensor(std::string_view name, bool required) const {
    if (const auto found = named_.find(name); found != named_.end()) return found->second.layout;
    if (!required || named_.empty()) return std::nullopt;
    std::vector<std::string> names;
    for (const auto& [known, use] : named_) names.push_back(known);
    fail("it starts with no type, and no tensor so far has the name '{}'{}", excerpt(name),
         suggestion(excerpt(name), names));
  }

  ViewedTensor evaluate(const std::string& expression) const {
    if (parse_number<double>(trim(expression))) {
      fail("a sequence holds no values; write a scalar as float32[], not {}", excerpt(expression));
    }
    return evaluate_expression(expression, [this](std::string_view name, bool required) {
      return find_tensor(name, required);
    });
  }

  // Of `layout`, a view of the tensor that the expression starts from.
  TensorUse use_of(const std::string& expression, const ViewedTensor& viewed,
                   const TensorLayout& layout) {
    if (!viewed.start.empty()) return {named_.at(viewed.start).tensor, layout};
    const op::TensorType storage{layout.dtype, {layout.storage_elements}};
    return {sequence_.add_tensor(excerpt(trim(expression)), storage, Start::given).tensor, layout};
  }

  // A copy that the expression makes becomes an entry of its own, before `reader`.
  TensorUse read_use(const std::string& expression, const SequenceEntry& reader) {
    const ViewedTensor viewed = evaluate(expression);
    if (const auto note = viewed.note()) warnings_.push_back(message_start(reader) + *note);
    if (!viewed.copy) return use_of(expression, viewed, viewed.layout);
    require_room(2);
    const CopyRequest& request = *viewed.copy;
    validate_request(request);
    const op::TensorType made{request.dst.value_or(request.src).dtype, request.src.view.shape};
    sequence_.entries.push_back(
        {.inputs = {use_of(expression, viewed, request.src)},
         .output = sequence_.add_tensor(excerpt(trim(expression)), made, Start::result),
         .into = request.dst.has_value(),
         .stream = reader.stream,
         .from = reader.from,
         .place = reader.place});
    return {sequence_.entries.back().output.tensor, viewed.layout};
  }

  op::TensorType read_operator(Fields& fields, SequenceEntry& entry) {
    std::vector<TensorLayout> operands;
    for (const json& text : list_at(fields, "in", "tensors")) {
      entry.inputs.push_back(at_place(fmt::format("in[{}]", operands.size()), [&] {
        return read_use(text_of(text, "float16[8,64]"), entry);
      }));
      operands.push_back(entry.inputs.back().layout);
    }
    const Step& step = entry.step.emplace(read_call(fields, operands, warnings_));
    for (std::size_t port = 0; port < operands.size(); ++port) {
      entry.inputs[port].layout = operands[port];
    }
    if (fields.has("result")) return read_tensor_type(fields.text("result"), "result");
    return {output_dtype(step.op, step.dtype), output_shape(step.op)};
  }

  // Nothing if the copy that its expression makes is all that the entry asks for.
  std::optional<op::TensorType> read_copy(Fields& fields, SequenceEntry& entry) {
    refuse_keys(fields, {"op", "in", "result"}, "a copy");
    const std::size_t entries_before = sequence_.entries.size();
    const TensorUse& use = entry.inputs.emplace_back(read_use(fields.text("copy"), entry));
    if (sequence_.entries.size() > entries_before && !fields.has("into") &&
        !fields.has("to_dtype")) {
      if (fields.has("out")) bind(fields.text("out"), use);
      return std::nullopt;
    }
    const TensorLayout& source = use.layout;
    const DType dtype = fields.has("to_dtype") ? fields.dtype("to_dtype") : source.dtype;
    // A planner would hand back a contiguous source as it is.
    entry.into = dtype != source.dtype || is_contiguous(source.view);
    return op::TensorType{dtype, source.view.shape};
  }

  void read_output(Fields& fields, const op::TensorType& result, SequenceEntry& entry) {
    if (fields.has("out") && fields.has("into"))
      fail("out and into cannot both stand in one entry");
    if (!fields.has("into")) {
      entry.output = sequence_.add_tensor("the result", result, Start::result);
      if (fields.has("out")) bind(fields.text("out"), entry.output);
      return;
    }
    entry.into = true;
    const std::string expression = fields.text("into");
    const ViewedTensor viewed = evaluate(expression);
    entry.output = use_of(expression, viewed, at_place("into", [&] { return viewed.as_view(); }));
    const TensorLayout& into = entry.output.layout;
    if (!entry.step && fields.has("to_dtype") && into.dtype != result.dtype) {
      fail("to_dtype is {}, but into holds {}", dtype_name(result.dtype), dtype_name(into.dtype));
    }
    const TensorLayout made{result.dtype, dense_view(result.shape), element_count(result.shape)};
    at_place("into", [&] { validate_request({entry.step ? made : entry.inputs[0].layout, into}); });
  }

  void read_entry(Fields& fields, SequenceEntry entry) {
    require_room(1);
    if (fields.has("empty")) {
      refuse_keys(fields, {"op", "copy", "into"}, "an empty tensor");
      const op::TensorType type = read_tensor_type(fields.text("empty"), "empty");
      bind(fields.text("out"), sequence_.add_tensor("", type, Start::empty));
      return;
    }
    if (!fields.has("copy") && !fields.has("op")) {
      fail("an entry needs one of op, copy, empty and repeat");
    }
    entry.stream = fields.integer_or("stream", 0);
    if (entry.stream < 0 || entry.stream > last_stream) {
      fail("stream is {}, and must be from 0 to {}", entry.stream, last_stream);
    }
    const std::optional<op::TensorType> result =
        fields.has("copy") ? read_copy(fields, entry) : read_operator(fields, entry);
    if (result) read_output(fields, *result, entry);
    if (result && !entry.step) validate_request(request_of(entry));
    refuse_ignored_keys(fields, "an entry of a sequence", {"out", "into", "stream", "result"});
    if (entry.step) refuse_keys_beside(fields, entry.step->op);
    if (result) sequence_.entries.push_back(std::move(entry));
  }

  std::vector<std::string>& warnings_;
  Sequence sequence_;
  std::map<std::string, TensorUse, std::less<>> named_;
};

}  // namespace

Provenance read_provenance(Fields& fields) {
  return {read_remark(fields, "line"), read_remark(fields, "module")};
}

void read_sequence_case(Fields& fields, Case& item, std::vector<std::string>& warnings) {
  item.job = SequenceReader(warnings).read_sequence(fields);
  refuse_keys(fields, {"stream"}, "a whole sequence; give it to the entries");
  refuse_ignored_keys(fields, "a sequence", {"tensors"});
}

void read_call_case(Fields& fields, Case& item, std::vector<std::string>& warnings) {
  const Sequence call = SequenceReader(warnings).read_lone_call(fields);
  const SequenceEntry& entry = call.entries.back();
  const auto is_whole = [](const TensorUse& use, const Dims& shape) {
    return is_contiguous(use.layout.view) && use.layout.storage_elements == element_count(shape);
  };
  if (call.entries.size() == 1 &&
      std::ranges::equal(entry.inputs, input_shapes(entry.step->op), is_whole)) {
    item.job = *entry.step;
  } else {
    item.job = call;
  }
}

}  // namespace npusim
