#include "testbench/workload/case_reader.hpp"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/workload/npy.hpp"
#include "testbench/workload/op_json.hpp"
#include "testbench/workload/view_expression.hpp"

namespace npusim {
namespace {

class CaseReader {
 public:
  CaseReader(const nlohmann::json& object, const std::string& folder, Case& item)
      : object_(object), fields_(object), folder_(folder), item_(item) {}

  std::vector<std::string> read() {
    read_labels();
    read_measurement();
    item_.data_path = resolve(fields_.text_or_empty("data"));
    item_.expect_path = resolve(fields_.text_or_empty("expect"));
    // Logs of views often name the operator that used them; `shape` and `strides` decide.
    const bool strided = Fields(object_).has("shape") && Fields(object_).has("strides");
    if (fields_.has("op") && (!strided || fields_.has("input"))) {
      item_.job = read_step();
    } else {
      item_.job = read_request();
    }
    for (std::string& slip : fields_.slips()) slips_.push_back(std::move(slip));
    return slips_;
  }

 private:
  void read_labels() {
    if (std::string name = fields_.text_or_empty("name"); !name.empty()) {
      item_.name = std::move(name);
    }
    const std::int64_t count = fields_.integer_or("count", 1);
    if (count < 0) fail("count is {}, and cannot be negative", count);
    item_.count = count;
    item_.matmul_operand = fields_.flag("matmul_operand");
    const std::string chip(trim(fields_.text_or_empty("chip")));
    item_.chip = to_lower(chip).ends_with(".toml") ? resolve(chip) : chip;
    if (fields_.has("clock_mhz")) {
      item_.clock_mhz = fields_.number("clock_mhz");
      if (*item_.clock_mhz <= 0) fail("clock_mhz is {}, and must be positive", *item_.clock_mhz);
    }
    if (fields_.has("l2")) item_.l2 = parse_l2_state(excerpt(fields_.text("l2")));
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
    // These are free-form, so no value of theirs spoils a case.
    Fields remarks(object_);
    const auto remark = [&](std::string_view key) {
      const nlohmann::json* value = remarks.find(key);
      return value != nullptr && value->is_structured() ? json_excerpt(*value)
                                                        : remarks.text_or_empty(key);
    };
    measured.source = remark("source");
    measured.quality = remark("quality");
    measured.assumed = remark("assumed");
  }

  // Beside the workload or, if it is only there, in the working directory.
  std::string resolve(const std::string& path) const {
    if (path.empty() || path.starts_with('/') || folder_.empty()) return path;
    const std::string beside = folder_ + "/" + path;
    return access(beside.c_str(), F_OK) != 0 && access(path.c_str(), F_OK) == 0 ? path : beside;
  }

  Step read_step() {
    Step step{read_op(fields_), fields_.dtype("dtype")};
    if (std::holds_alternative<op::ViewCopy>(step.op) ||
        std::holds_alternative<op::DeviceCopy>(step.op) ||
        std::holds_alternative<op::FusedCopy>(step.op)) {
      fail("op {} appears only in plans; write a view case with dst", op_name(step.op));
    }
    validate_op(step.op, step.dtype);
    if (const auto* gather = std::get_if<op::AsStrided>(&step.op)) {
      const View view{gather->size, gather->strides, gather->offset};
      item_.op_input_elements =
          fields_.has("input") ? element_count(fields_.dims("input")) : least_storage(view);
      validate_view(view, item_.op_input_elements);
    }
    return step;
  }

  CopyRequest read_request() {
    CopyRequest request;
    if (fields_.has("view") && !fields_.has("shape")) {
      for (const char* key : {"dtype", "strides", "offset", "storage"}) {
        if (fields_.has(key)) fail("{} cannot stand beside view, which already fixes it", key);
      }
      request.src = parse_view_expression(fields_.text("view"));
    } else {
      request.src = read_layout(fields_, fields_.dtype("dtype"), item_.data_path);
    }
    if (fields_.has("dst")) request.dst = read_destination(request.src.dtype);
    validate_request(request);
    return request;
  }

  TensorLayout read_destination(DType source_dtype) {
    if (fields_.find("dst")->is_string()) return parse_view_expression(fields_.text("dst"));
    Fields dst = fields_.object("dst");
    try {
      TensorLayout layout =
          read_layout(dst, dst.has("dtype") ? dst.dtype("dtype") : source_dtype, "");
      slips_ = dst.slips();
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
      layout.storage_elements = NpyReader(data_path, dtype).elements();
    } else {
      layout.storage_elements = least_storage(layout.view);
      item_.storage_defaulted = true;
    }
    return layout;
  }

  const nlohmann::json& object_;
  Fields fields_;
  const std::string& folder_;
  Case& item_;
  std::vector<std::string> slips_;
};

}  // namespace

std::vector<std::string> read_case(const JsonRecord& record, const std::string& folder,
                                   Case& item) {
  try {
    return CaseReader(record.parse(), folder, item).read();
  } catch (const Error& error) {
    item.job = BadCase{item.origin + ": " + error.what()};
    return {};
  }
}

}  // namespace npusim
