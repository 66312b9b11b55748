// A case's plan for a terminal, and the notes of its run.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <span>

#include "base/escape.hpp"
#include "testbench/studies/summaries.hpp"
#include "testbench/workload/case_json.hpp"

namespace npusim {
namespace {

// "Transpose input=[4,8] perm=[1,0]".
std::string describe_step(const Step& step) {
  std::string text(op_name(step.op));
  const nlohmann::ordered_json parameters = op_to_json(step.op);
  for (const auto& [key, value] : parameters.items()) {
    if (key != "op") text += fmt::format(" {}={}", key, value.dump());
  }
  std::erase(text, '"');
  return text;
}

std::string describe_layout(const TensorLayout& layout) {
  return fmt::format(
      "{}{}, strides {}, offset {}, storage {}{}", dtype_name(layout.dtype),
      format_dims(layout.view.shape), format_dims(layout.view.strides), layout.view.offset,
      layout.storage_elements,
      layout.format == Format::nd ? "" : fmt::format(", {}", format_name(layout.format)));
}

}  // namespace

std::span<const std::string> notes_of_run(const Case& item, const Result& result) {
  return std::span(result.notes).subspan(item.notes.size());
}

std::string plan_text(const Case& item, const Result& result) {
  std::string text = printable(result.name) + "\n";
  const auto add_line = [&](std::string_view label, std::string_view line) {
    text += fmt::format("  {:<6} {}\n", label, printable(line));
  };
  if (!result.ok()) {
    add_line("error", result.error);
    return text;
  }
  if (const CopyRequest* request = item.request()) {
    add_line("view", describe_layout(request->src));
    if (request->dst) add_line("into", describe_layout(*request->dst));
  }
  if (!result.line.empty()) add_line("line", result.line);
  if (!result.module.empty()) add_line("module", result.module);
  add_line("on", result.chip + ", " + conditions_text(result.conditions));
  add_line("rule", result.plan.rule);
  if (result.plan.base != 0) add_line("base", std::to_string(result.plan.base));
  if (result.plan.steps.empty()) add_line("steps", "none");
  for (std::size_t i = 0; i < result.plan.steps.size(); ++i) {
    std::string step = describe_step(result.plan.steps[i]);
    const auto& [role, from, retyped] = result.origins[i];
    if (retyped) step += fmt::format(" dtype={}", dtype_name(result.plan.steps[i].dtype));
    if (item.sequence() != nullptr) {
      step += fmt::format("  ({}{}{})", name_of(role), from.line.empty() ? "" : ", ", from.line);
    }
    add_line(fmt::format("step {}", i + 1), step);
  }
  for (const std::string& note : notes_of_run(item, result)) add_line("note", note);
  return text;
}

}  // namespace npusim
