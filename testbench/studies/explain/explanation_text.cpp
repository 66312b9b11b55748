#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/report/table.hpp"
#include "testbench/studies/explain/explanation.hpp"
#include "testbench/studies/saved/footnotes.hpp"
#include "testbench/studies/step/report.hpp"

namespace npusim {
namespace {

constexpr std::size_t page_columns = 100;
constexpr std::size_t label_columns = 30;
// A cause of stalls gets a row once it takes this much of a pipe's time.
constexpr double least_stall_percent = 0.5;

std::string paragraph(std::string_view lead, std::string_view text) {
  std::string lines;
  for (const std::string& line : wrap_words(printable(text), page_columns - lead.size())) {
    lines += fmt::format("{:{}}{}\n", lines.empty() ? lead : "", lead.size(), line);
  }
  return lines;
}

std::string side_name(std::size_t side) { return side == 0 ? "A" : "B"; }

// A table with a column for each case.
class SideBySide {
 public:
  explicit SideBySide(std::span<const Explanation> sides) : sides_(sides) {
    add_summary();
    std::size_t kernels = 0;
    for (const Explanation& side : sides) {
      kernels = std::max(kernels, detailed_.emplace_back(side.detailed_kernels()).size());
    }
    for (std::size_t index = 0; index < kernels; ++index) add_kernel(index);
    add_what_ifs();
  }

  std::string text() const { return table_.text(); }

 private:
  void start_row(std::string_view label) {
    table_.next_row();
    table_.add("counter", {std::string(label)});
  }

  // A row that would be blank is left out.
  void row(std::string_view label, const std::function<std::string(const Explanation&)>& cell) {
    std::vector<std::vector<std::string>> columns;
    std::size_t lines = 0;
    for (const Explanation& side : sides_) {
      const std::string text = cell(side);
      columns.push_back(wrap_words(text, (page_columns - label_columns) / sides_.size() - 2));
      if (!text.empty() && text != "-") lines = std::max(lines, columns.back().size());
    }
    for (std::size_t line = 0; line < lines; ++line) {
      start_row(line == 0 ? label : "");
      for (std::size_t side = 0; side < sides_.size(); ++side) {
        columns[side].resize(lines);
        table_.add(sides_.size() == 1 ? "value" : side_name(side), {columns[side][line]});
      }
    }
  }

  void kernel_row(std::size_t index, std::string_view label,
                  const std::function<std::string(const KernelRun&)>& cell) {
    row(label, [&](const Explanation& side) {
      const std::vector<std::size_t>& shown = detailed_[&side - sides_.data()];
      return index < shown.size() ? cell(side.kernel(shown[index])) : "";
    });
  }

  void add_summary() {
    using Side = const Explanation&;
    row("device time", [](Side s) {
      return fmt::format("{:.2f} us ({} cycles)", s.result.device_us, s.result.cycles);
    });
    row("with the host's costs", [](Side s) { return figure_text(s.result.total_us, "us"); });
    row("result size",
        [](Side s) { return s.result.entries > 1 ? "" : format_bytes(s.result.output_bytes); });
    row("chip", [](Side s) { return s.result.chip; });
    row("set",
        [](Side s) { return fmt::format("{}", fmt::join(s.result.conditions.settings, " ")); });
    row("conditions", [](Side s) { return conditions_text(s.result.conditions); });
    row("planner's rule", [](Side s) { return s.result.plan.rule; });
  }

  void add_kernel(std::size_t index) {
    using Run = const KernelRun&;
    table_.divide();
    const auto is_step = [](const Explanation& side) { return side.result.entries > 1; };
    const bool steps = std::ranges::any_of(sides_, is_step);
    kernel_row(index, steps ? "kernel" : fmt::format("kernel {}", index + 1), [&](Run r) {
      if (!steps) return r.kernel.op;
      return fmt::format("{}, the longest {}", r.kernel.op,
                         r.kernel.role == Role::copy ? "copy" : "between the copies");
    });
    kernel_row(index, "  line", [](Run r) { return r.from.line; });
    kernel_row(index, "  module", [](Run r) { return r.from.module; });
    kernel_row(index, "  unit", [](Run r) { return std::string(name_of(r.kernel.unit)); });
    kernel_row(index, "  bound by", [](Run r) { return std::string(name_of(r.kernel.bound)); });
    kernel_row(index, "  evidence", [](Run r) { return std::string(name_of(r.kernel.evidence)); });
    kernel_row(index, "  tiling key", [](Run r) {
      if (r.record().cores.empty()) return std::string("-");
      if (r.kernel.strategy.empty()) return std::to_string(r.kernel.tiling_key);
      return fmt::format("{} ({})", r.kernel.tiling_key, r.kernel.strategy);
    });
    kernel_row(index, "  tile shape", [](Run r) {
      return r.kernel.tile_shape.empty() ? "-" : format_dims(r.kernel.tile_shape);
    });
    for (const Counter& counter : kernel_counters()) {
      kernel_row(index, fmt::format("  {}", counter.meaning.name),
                 [&](Run r) { return figure_text(counter.read(r), counter.meaning.unit); });
    }
    for (const isa::Pipe pipe : isa::all_pipes) add_pipe(index, pipe);
  }

  void add_pipe(std::size_t index, isa::Pipe pipe) {
    const std::string label = fmt::format("  {} {}/{}/{}", isa::pipe_name(pipe), busy_meaning.name,
                                          stalled_meaning.name, idle_meaning.name);
    kernel_row(index, label, [&](const KernelRun& run) {
      if (!run.busy_percent(pipe)) return std::string("-");
      return fmt::format("{:.0f}% / {:.0f}% / {:.0f}%", *run.busy_percent(pipe),
                         *run.stalled_percent(pipe), *run.idle_percent(pipe));
    });
    for (std::size_t i = 0; i < stall_count; ++i) {
      const auto cause = static_cast<Stall>(i);
      kernel_row(index, fmt::format("    {}", stall_name(cause)), [&](const KernelRun& run) {
        const KernelRun::Figure percent = run.stalled_percent(pipe, cause);
        return percent > least_stall_percent ? figure_text(percent, "%") : "-";
      });
    }
  }

  void add_what_ifs() {
    std::vector<std::string> changes;
    for (const Explanation& side : sides_) {
      for (const WhatIf& what_if : side.what_ifs) {
        if (std::ranges::count(changes, what_if.change) == 0) changes.push_back(what_if.change);
      }
    }
    if (changes.empty()) return;
    table_.divide();
    start_row("simulated again with");
    for (const std::string& change : changes) {
      row("  " + change, [&](const Explanation& side) {
        const auto found = std::ranges::find(side.what_ifs, change, &WhatIf::change);
        if (found == side.what_ifs.end()) return std::string("-");
        return fmt::format("{:.2f} us ({:+.0f}%){}", found->device_us,
                           100 * (found->device_us / side.result.device_us - 1),
                           found->unmeasured ? ", unmeasured" : "");
      });
    }
  }

  std::span<const Explanation> sides_;
  std::vector<std::vector<std::size_t>> detailed_;  // for each side
  Table table_;
};

}  // namespace

std::string explanation_text(std::span<const Explanation> sides) {
  const bool pair = sides.size() == 2;
  const auto lead = [&](std::size_t side) { return pair ? side_name(side) + ": " : ""; };
  std::string text;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    text += lead(side) + printable(sides[side].result.name) + "\n";
  }
  const bool all_ok = std::ranges::all_of(sides, &Result::ok, &Explanation::result);
  text += "\n" + (all_ok ? SideBySide(sides).text() : "");
  std::vector<ResultRow> rows;
  for (const Explanation& side : sides) rows.push_back(result_row(side.result));
  const auto is_step = [](const ResultRow& row) { return row.ok() && row.is_step(); };
  if (std::ranges::all_of(rows, is_step)) {
    std::vector<Side> steps;
    for (const ResultRow& row : rows) steps.push_back({side_name(steps.size()), {&row}});
    text += breakdown_text(steps);
  }
  // The answer comes last, where it is still on the screen.
  for (std::size_t side = 0; side < sides.size(); ++side) {
    Sentences answer = is_step(rows[side]) ? copy_sentences({"", {&rows[side]}}) : Sentences();
    append(answer, {limit_sentence(sides[side]), remedy_sentence(sides[side])});
    text += paragraph(lead(side), trim(fmt::format("{}", fmt::join(answer, " "))));
  }
  if (pair && all_ok) text += "\n" + paragraph("", comparison_sentences(sides[0], sides[1]));
  Footnotes footnotes;
  for (const ResultRow& row : rows) footnotes.add(row);
  if (!footnotes.sentences().empty()) text += "\n";
  for (const std::string& sentence : footnotes.sentences()) text += paragraph("", sentence);
  return text;
}

}  // namespace npusim
