// Makes a case of one record of a workload file.
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/expression/view_expression.hpp"
#include "testbench/workload/near_miss.hpp"
#include "testbench/workload/npy.hpp"

namespace npusim {
namespace {

class CaseReader {
 public:
  CaseReader(const nlohmann::json& object, CaseFiles& files, Case& item)
      : object_(object), fields_(object), files_(files), item_(item) {}

  void read(std::vector<std::string>& warnings) {
    // First, so that no output replaces the files of a case that turns out to be bad.
    read_name_and_files();
    read_weight();
    item_.from = read_provenance(fields_);
    // Beside the keys of a view or of an operator's shapes, these two are remarks.
    const bool is_operator = names_operator();
    const bool is_call = is_operator && fields_.has("in") && !fields_.has("dtype");
    const bool is_viewed = fields_.has("view") || fields_.has("shape");
    const bool is_sequence = fields_.has("sequence") && !is_operator && !is_viewed;
    read_conditions(is_operator && !is_call);
    read_measurement();
    if (is_sequence) {
      read_sequence_case(fields_, item_, warnings);
    } else if (is_call) {
      read_call_case(fields_, item_, warnings);
    } else if (is_operator) {
      read_op_case(fields_, item_);
    } else if (!is_viewed && (fields_.has("copy") || fields_.has("repeat"))) {
      fail(R"(this is an entry, which belongs in a case such as {{"sequence": [...]}})");
    } else {
      const CopyRequest request = read_request();
      refuse_ignored_keys(fields_, "a view case");
      validate_request(request);
      item_.job = request;
    }
  }

 private:
  // Logs of views often name the operator that read them, such as "aten::mm", which is a remark.
  bool names_operator() {
    if (!fields_.has("op")) return false;
    const bool viewed = fields_.has("view") || (fields_.has("shape") && fields_.has("strides"));
    if (!viewed || fields_.has("input")) return true;
    const nlohmann::json& name = *fields_.find("op");
    if (!name.is_string() || !is_op_name(name.get<std::string>())) return false;
    fail("op {} does not apply to a view case; an operator takes a dense input",
         json_excerpt(name));
  }

  void read_name_and_files() {
    if (std::string name = fields_.text_or_empty("name"); !name.empty()) {
      item_.name = std::move(name);
    }
    item_.data_path = files_.resolve(fields_.text_or_empty("data"));
    item_.expect_path = files_.resolve(fields_.text_or_empty("expect"));
    const std::string chip(trim(fields_.text_or_empty("chip")));
    const std::string file = files_.resolve(chip);
    const bool is_file = !is_chip_preset(chip) && access(file.c_str(), F_OK) == 0;
    item_.chip = is_file || names_chip_file(chip) ? file : chip;
    for (const std::string& path : {item_.data_path, item_.expect_path}) {
      if (const auto kept = files_.keep_if_piped(path)) item_.piped_arrays[path] = *kept;
    }
  }

  void read_weight() {
    const std::int64_t count = fields_.integer_or("count", 1);
    if (count < 0) fail("count is {}, and cannot be negative", count);
    item_.count = count;
    item_.matmul_operand = fields_.flag("matmul_operand");
  }

  void read_conditions(bool is_operator) {
    if (fields_.has("clock_mhz")) {
      item_.clock_mhz = fields_.number("clock_mhz");
      if (*item_.clock_mhz <= 0) fail("clock_mhz is {}, and must be positive", *item_.clock_mhz);
    }
    const auto read_word = [&](const Condition& condition, auto& word) {
      if (!fields_.has(condition.key) || (is_operator && condition.views_only)) return;
      try {
        parse_word(condition.key, fields_.text(condition.key), word);
      } catch (const Error& error) {
        if (!condition.may_be_remark) throw;
        word = {};
        item_.notes.push_back(fmt::format("{}, so it is only a remark", error.what()));
      }
    };
    for_each_case_condition(read_word, item_);
  }

  void read_measurement() {
    constexpr std::string_view prefix = "measured_";
    Measurement& measured = item_.measured;
    for (const auto& [key, value] : object_.items()) {
      const std::string lower = to_lower(trim(key));
      const std::optional<double> number = to_number(value);
      if (lower.starts_with(prefix) && number)
        measured.values[lower.substr(prefix.size())] = *number;
    }
    if (fields_.has("measured_us")) {
      const double us = measured.values["us"] = fields_.number("measured_us");
      if (us < 0) fail("measured_us is {}, and cannot be negative", us);
    }
    Fields remarks(object_);
    measured.source = read_remark(remarks, "source");
    measured.quality = read_remark(remarks, "quality");
    measured.assumed = read_remark(remarks, "assumed");
    measured.unit = to_lower(trim(read_remark(remarks, "measured_on")));
  }

  CopyRequest read_request() {
    CopyRequest request;
    if (fields_.has("view")) {
      for (const char* key : {"shape", "strides", "dtype", "offset", "storage_offset", "storage"}) {
        if (fields_.has(key)) fail("{} cannot stand beside view, which already fixes it", key);
      }
      const ViewedTensor viewed = evaluate_expression(fields_.text("view"));
      const bool is_source = fields_.has("dst") || fields_.has("to_dtype");
      request = is_source ? CopyRequest{viewed.as_view()} : viewed.request();
      if (const auto note = viewed.note()) item_.notes.push_back(*note);
    } else {
      request.src = read_layout(fields_, fields_.dtype("dtype"), item_.data_path);
    }
    request.src.format = read_format(fields_);

    const bool cast = fields_.has("to_dtype");
    const DType dtype = cast ? fields_.dtype("to_dtype") : request.dst.value_or(request.src).dtype;
    if (fields_.has("dst")) {
      request.dst = read_destination(dtype);
      if (cast && request.dst->dtype != dtype) {
        fail("to_dtype is {}, but dst holds {}", dtype_name(dtype), dtype_name(request.dst->dtype));
      }
    } else if (dtype != request.src.dtype || request.dst) {
      request.dst = new_result(request.src, dtype);
      item_.dst_is_new = true;
    }
    return request;
  }

  static Format read_format(Fields& fields) {
    return fields.has("format") ? parse_format(excerpt(fields.text("format"))) : Format::nd;
  }

  static TensorLayout new_result(const TensorLayout& source, DType dtype) {
    validate_request({source});
    if (dtype != source.dtype && (!is_castable(source.dtype) || !is_castable(dtype))) {
      fail("to_dtype is {}, and Cast cannot make that from {}", dtype_name(dtype),
           dtype_name(source.dtype));
    }
    TensorLayout result = dense_layout(dtype, source.view.shape);
    result.format = source.format;
    return result;
  }

  TensorLayout read_destination(DType default_dtype) {
    if (fields_.find("dst")->is_string()) return parse_view_expression(fields_.text("dst"));
    Fields dst = fields_.object("dst");
    try {
      // Here "type" is no remark, so it gets the message for a dtype that is missing.
      const bool typed = dst.has("dtype") || dst.has("type");
      TensorLayout layout = read_layout(dst, typed ? dst.dtype("dtype") : default_dtype, "");
      layout.format = read_format(dst);
      refuse_ignored_keys(dst, "a destination");
      return layout;
    } catch (const Error& error) {
      if (std::string_view(error.what()).starts_with("dst")) throw;
      fail("dst: {}", error.what());
    }
  }

  TensorLayout read_layout(Fields& fields, DType dtype, const std::string& data_path) {
    TensorLayout layout{.dtype = dtype, .view = read_view(fields)};
    if (fields.has("storage")) {
      layout.storage_elements = fields.integer("storage");
      if (layout.storage_elements < 0) {
        fail("storage is {}, and cannot be negative", layout.storage_elements);
      }
    } else if (!data_path.empty()) {
      layout.storage_elements = NpyReader(item_.readable(data_path), dtype, data_path).elements();
    } else {
      layout.storage_elements = least_storage(layout.view);
      item_.storage_defaulted = true;
    }
    return layout;
  }

  const nlohmann::json& object_;
  Fields fields_;
  CaseFiles& files_;
  Case& item_;
};

}  // namespace

void read_case(const JsonRecord& record, CaseFiles& files, Case& item,
               std::vector<std::string>& warnings) {
  bool parsed = false;
  try {
    const nlohmann::json object = record.parse();
    parsed = true;
    CaseReader(object, files, item).read(warnings);
  } catch (const Error& error) {
    item.job = BadCase{item.origin + ": " + error.what(), !parsed};
  }
}

}  // namespace npusim
