#include "testbench/workload/op_json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/ignored_keys.hpp"
#include "testbench/workload/near_miss.hpp"

namespace npusim {
namespace {

using nlohmann::ordered_json;

// "storage_offset" is PyTorch's name for it.
std::int64_t read_offset(Fields& fields) {
  const std::int64_t offset = fields.integer_or("storage_offset", 0);
  if (!fields.has("offset")) return offset;
  if (fields.has("storage_offset") && fields.integer("offset") != offset) {
    fail("{} and storage_offset are one key, and differ", fields.label("offset"));
  }
  return fields.integer("offset");
}

// Each operator's keys are listed once, in `keys`; a Reader or a Writer walks the list.
struct Reader {
  Fields& fields;

  void operator()(const char* key, Dims& value) const { value = fields.dims(key); }
  void operator()(const char* key, std::int64_t& value) const { value = fields.integer(key); }
  void operator()(const char* key, DType& value) const { value = fields.dtype(key); }
  void operator()(const char* key, std::string& value) const { value = fields.text(key); }
  void operator()(const char* key, Format& value) const { value = parse_format(fields.text(key)); }
  void operator()(const char* key, View& value) const {
    Fields view = fields.object(key);
    value = read_view(view);
  }
  void offset(std::int64_t& value) const { value = read_offset(fields); }
  bool present(const char* key, bool /*worth_writing*/ = true) const { return fields.has(key); }
};

struct Writer {
  ordered_json& object;

  template <class Value>
  void operator()(const char* key, const Value& value) const {
    object[key] = value;
  }
  void operator()(const char* key, DType value) const { object[key] = dtype_name(value); }
  void operator()(const char* key, Format value) const { object[key] = format_name(value); }
  void operator()(const char* key, const View& value) const { object[key] = view_to_json(value); }
  void offset(std::int64_t value) const { object["offset"] = value; }
  static bool present(const char* /*key*/, bool worth_writing = true) { return worth_writing; }
};

void keys(const auto& io, op::Transpose& op) {
  io("input", op.input);
  io("perm", op.perm);
}

void keys(const auto& io, op::Slice& op) {
  io("input", op.input);
  io("offsets", op.offsets);
  io("size", op.size);
}

void keys(const auto& io, op::StridedSlice& op) {
  io("input", op.input);
  io("begin", op.begin);
  io("end", op.end);
  io("step", op.step);
}

void keys(const auto& io, op::BroadcastTo& op) {
  io("input", op.input);
  io("output", op.output);
}

void keys(const auto& io, op::AsStrided& op) {
  io("size", op.size);
  io("strides", op.strides);
  io.offset(op.offset);
}

void keys(const auto& io, op::ViewCopy& op) {
  io("src", op.src);
  io("dst", op.dst);
}

void keys(const auto& io, op::Cast& op) {
  io("input", op.input);
  io("to_dtype", op.to_dtype);
}

void keys(const auto& io, op::TransData& op) {
  io("input", op.input);
  io("format", op.format);
  io("to_format", op.to_format);
  io("output", op.output);
}

void keys(const auto& io, op::FusedCopy& op) {
  io("src", op.src);
  io("dst", op.dst);
  const auto tuning = [&](const char* key, std::int64_t& value) {
    if (io.present(key, value != 0)) io(key, value);
  };
  tuning("blocks", op.tuning.blocks);
  tuning("tile_bytes", op.tuning.tile_bytes);
  tuning("variant", op.tuning.variant);
}

void keys(const auto& io, op::MatMul& op) {
  if (io.present("bias_relu", false)) fail("bias_relu is not a key; use the op MatMulBiasRelu");
  if (io.present("m", false) && !io.present("input")) {
    io("m", op.m);
    io("k", op.k);
  } else {
    Dims input{op.m, op.k};
    io("input", input);
    if (input.size() != 2) fail("input must be [m, k], not {}", format_dims(input));
    op.m = input[0];
    op.k = input[1];
  }
  io("n", op.n);
}

void keys(const auto& io, op::SliceTranspose& op) {
  io("input", op.input);
  io("offsets", op.offsets);
  io("size", op.size);
  io("perm", op.perm);
  std::string sync = op.soft_sync ? "soft" : "hardware";
  if (io.present("sync")) io("sync", sync);
  sync = to_lower(trim(sync));
  if (sync != "soft" && sync != "hardware") {
    fail("sync must be 'hardware' or 'soft', not '{}'", excerpt(sync));
  }
  op.soft_sync = sync == "soft";
}

// TensorMove, DeviceCopy and ReduceSum.
void keys(const auto& io, auto& op) { io("input", op.input); }

template <std::size_t... Index>
std::vector<Op> blank_ops(std::index_sequence<Index...> /*alternatives*/) {
  return {Op(std::in_place_index<Index>)..., op::MatMul{.bias_relu = true}};
}

std::string_view json_name(const Op& op) {
  const auto* matmul = std::get_if<op::MatMul>(&op);
  return matmul != nullptr && matmul->bias_relu ? "MatMulBiasRelu" : op_name(op);
}

const std::vector<Op>& every_op() {
  static const std::vector<Op> ops = blank_ops(std::make_index_sequence<std::variant_size_v<Op>>());
  return ops;
}

const Op* find_op(std::string_view name) {
  const auto found = std::ranges::find(every_op(), plain_key(name),
                                       [](const Op& op) { return to_lower(json_name(op)); });
  return found == every_op().end() ? nullptr : &*found;
}

Op blank_op(std::string_view name) {
  if (const Op* op = find_op(trim(name))) return *op;
  std::vector<std::string> known;
  for (const Op& op : every_op()) known.emplace_back(json_name(op));
  fail("unknown op '{}'{}", excerpt(name), suggestion(plain_key(name), known));
}

}  // namespace

View read_view(Fields& fields) {
  return {fields.dims("shape"), fields.dims("strides"), read_offset(fields)};
}

ordered_json view_to_json(const View& view) {
  return {{"shape", view.shape}, {"strides", view.strides}, {"offset", view.offset}};
}

bool is_op_name(std::string_view name) { return find_op(trim(name)) != nullptr; }

Op read_op(Fields& fields) {
  Op op = blank_op(fields.text("op"));
  std::visit([&](auto& parameters) { keys(Reader{fields}, parameters); }, op);
  return op;
}

void read_op_case(Fields& fields, Case& item) {
  Step step{read_op(fields), fields.dtype("dtype")};
  if (std::holds_alternative<op::ViewCopy>(step.op) ||
      std::holds_alternative<op::DeviceCopy>(step.op) ||
      std::holds_alternative<op::FusedCopy>(step.op)) {
    fail("op {} appears only in plans; write a view case with dst", op_name(step.op));
  }
  validate_op(step.op, step.dtype);
  // On a view these may be remarks. Here they ask for another operation than would run.
  for (const char* key : {"steps", "stride"}) {
    if (fields.has(key)) fail("{} does not apply to {}", key, op_name(step.op));
  }
  if (std::holds_alternative<op::ReduceSum>(step.op) && fields.integer_or("axis", 0) != 0) {
    fail("axis does not apply to ReduceSum, which sums over the first");
  }
  if (const auto* gather = std::get_if<op::AsStrided>(&step.op)) {
    const View view{gather->size, gather->strides, gather->offset};
    item.op_input_elements =
        fields.has("input") ? element_count(fields.dims("input")) : least_storage(view);
    validate_view(view, item.op_input_elements);
  }
  refuse_ignored_keys(fields, op_name(step.op));
  item.job = step;
}

ordered_json op_to_json(const Op& op) {
  ordered_json object{{"op", json_name(op)}};
  std::visit([&](auto parameters) { keys(Writer{object}, parameters); }, op);
  return object;
}

}  // namespace npusim
