// The tables that `run` prints, with their totals; `report` prints and draws them again.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/report/page.hpp"
#include "testbench/studies/step/report.hpp"
#include "testbench/studies/summaries.hpp"

namespace npusim {
namespace {

constexpr std::size_t cases_in_bars = 12;
constexpr const char* operands_title =
    "Matmul operands, which a real chip usually reads in place (--matmul-operands counts them)";

bool computes_no_values(const KernelRow& kernel) {
  return kernel.role == Role::timed_op || kernel.role == Role::stand_in;
}

std::string outcome(const ResultRow& row) {
  const bool has_values =
      row.kernels.empty() || !std::ranges::all_of(row.kernels, computes_no_values);
  return std::string(row.ok() && row.verified && has_values ? "verified" : name_of(row.status));
}

struct Work {
  double uses = 0;
  std::optional<double> bytes = 0;  // of the results; a step's last says nothing of it
  double device_us = 0;
  double total_us = 0;
};

// Without `timed`, the figures stay blank.
void start_row(Table& table, const std::string& name, const std::string& kernels, const Work& work,
               bool timed = true) {
  const bool sized = timed && work.bytes;
  table.next_row();
  table.add("case", {name});
  table.add("count", count_cell(work.uses));
  table.add("size", sized ? bytes_cell(*work.bytes) : Cell{});
  table.add("kernels", {kernels});
  table.add("device us", timed ? fixed_cell(work.device_us, 2) : Cell{});
  table.add("total us", timed ? fixed_cell(work.total_us, 2) : Cell{});
  table.add("GB/s", sized && work.device_us > 0 ? fixed_cell(*work.bytes / work.device_us / 1e3, 1)
                                                : Cell{});
}

// The cases that the totals count or, if `apart`, the matmul operands that they leave out.
struct CaseGroup {
  CaseGroup(const RunSummary& run, bool apart, std::string title) : table(std::move(title)) {
    for (const ResultRow& row : run.rows) {
      if ((row.matmul_operand && !run.count_matmul_operands) != apart) continue;
      ++cases;
      Work one{static_cast<double>(row.count), static_cast<double>(row.output_bytes), row.device_us,
               row.total_us};
      if (row.is_step()) one.bytes = total.bytes = std::nullopt;
      start_row(table, row.name, row.ok() && row.steps.empty() ? "none" : row.steps_in_short(), one,
                row.ok());
      table.add("bound", {row.ok() && !row.is_step() ? row.main_bound() : ""});
      table.add("status", {outcome(row)});
      if (!row.line.empty()) table.add("line", {short_line(row.line)});
      table.mark_failure(row.error);
      if (!row.ok()) continue;
      costs_us.emplace_back(one.uses * one.device_us, row.name);
      total.uses += one.uses;
      if (total.bytes && one.bytes) *total.bytes += one.uses * *one.bytes;
      total.device_us += one.uses * one.device_us;
      total.total_us += one.uses * one.total_us;
    }
    if (total.uses <= 1) return;
    table.divide();
    start_row(table, "total, weighted by count", "", total);
  }

  Table table;
  std::int64_t cases = 0;
  Work total;
  std::vector<std::pair<double, std::string>> costs_us;  // of all uses, with the case's name
};

Table failed_cases(const RunSummary& run) {
  Table table("Cases that failed");
  for (const ResultRow& row : run.rows) {
    if (row.ok()) continue;
    table.next_row();
    table.add("case", {row.name});
    table.add("status", {outcome(row)});
    table.add("cause", {row.error});
  }
  return table;
}

std::string headline(const std::vector<ResultRow>& rows) {
  const std::string all = counted(std::ssize(rows), "case");
  const auto failed = std::ssize(rows) - std::ranges::count_if(rows, &ResultRow::ok);
  const auto unchecked = std::ranges::count(rows, std::optional<bool>(), &ResultRow::verified);
  if (failed > 0) return fmt::format("{} of {} failed; totals leave them out.", failed, all);
  const auto lacks_values = [](const ResultRow& row) {
    return std::ranges::any_of(row.kernels, computes_no_values);
  };
  if (unchecked == 0 && std::ranges::any_of(rows, lacks_values)) {
    return all + ", every copy verified, and every value that has a reference.";
  }
  if (unchecked == 0) return all + ", every byte verified.";
  if (unchecked == std::ssize(rows)) return all + ", timing only: no bytes were checked.";
  return fmt::format("{}; no bytes were checked in {}.", all, unchecked);
}

std::array<Side, 1> side_of(const RunSummary& run) {
  return {counted_side("", run.rows, run.count_matmul_operands)};
}

Sentences run_verdict(const RunSummary& run) {
  Sentences sentences{headline(run.rows)};
  append(sentences, copy_sentences(side_of(run).front()));
  append(sentences, run.remarks);
  append(sentences, run.footnotes.sentences());
  return sentences;
}

}  // namespace

std::string RunSummary::text() const {
  return sentence_lines({footnotes.conditions(), ""}) + CaseGroup(*this, false, "").table.text() +
         CaseGroup(*this, true, operands_title).table.text() + breakdown_text(side_of(*this)) +
         sentence_lines(run_verdict(*this));
}

std::string RunSummary::html(const std::string& title) const {
  CaseGroup totalled(*this, false, "Every case, one use");
  const CaseGroup apart(*this, true, operands_title);
  HtmlPage page(title, footnotes.conditions());
  Sentences sentences = run_verdict(*this);
  append(sentences, omission_sentences(0, apart.cases));
  page.verdict(sentences);
  page.key_figures({{duration_text(totalled.total.device_us), "device time, weighted by count"},
                    {duration_text(totalled.total.total_us), "with the host's costs"}});
  page.table(failed_cases(*this));
  page.table(totalled.table);
  add_breakdown(page, side_of(*this));

  std::ranges::sort(totalled.costs_us, std::greater{});
  totalled.costs_us.resize(std::min(totalled.costs_us.size(), cases_in_bars));
  BarChart chart{.title = "The costliest cases, all uses", .unit = "us"};
  for (const auto& [us, name] : totalled.costs_us) chart.groups.push_back({name, {us}});
  if (totalled.total.device_us > 0 && (rows.size() > 1 || !rows.front().is_step()))
    page.chart(to_svg(chart));
  page.table(apart.table);
  return page.html();
}

}  // namespace npusim
