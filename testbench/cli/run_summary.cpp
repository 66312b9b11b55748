#include "testbench/cli/run_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/table.hpp"
#include "testbench/studies/compare/wording.hpp"

namespace npusim {
namespace {

constexpr std::size_t cases_in_bars = 12;
constexpr std::string_view operands_title =
    "Matmul operands, which a real chip usually reads in place (--matmul-operands counts them)";

HtmlCell microseconds(double us) { return {fmt::format("{:.2f}", us), us}; }

HtmlCell bandwidth(double bytes, double us) {
  return {us > 0 ? fmt::format("{:.1f}", bytes / us / 1e3) : "", us > 0 ? bytes / us : 0};
}

std::string outcome(const ResultRow& row) {
  return std::string(row.ok() && row.verified ? "verified" : name_of(row.status));
}

}  // namespace

void RunSummary::Group::add(const ResultRow& row) {
  const auto count = static_cast<double>(row.count);
  const HtmlCell count_cell{std::to_string(row.count), count};
  if (!row.ok()) {
    table.rows.push_back({{row.name}, count_cell, {}, {row.steps}, {}, {}, {}, {}, {outcome(row)}});
    return;
  }
  const auto bytes = static_cast<double>(row.output_bytes);
  table.rows.push_back({{row.name},
                        count_cell,
                        bytes_cell(bytes),
                        {row.steps.empty() ? "none" : row.steps},
                        microseconds(row.device_us),
                        microseconds(row.total_us),
                        bandwidth(bytes, row.device_us),
                        {row.main_bound()},
                        {outcome(row)}});
  costs_us.emplace_back(count * row.device_us, row.name);
  uses += count;
  output_bytes += count * bytes;
  device_us += count * row.device_us;
  total_us += count * row.total_us;
}

std::string RunSummary::Group::text() const {
  Table whole = text_table(table);
  if (uses <= 1) return whole.text();
  whole.add_rule();
  whole.add_row({"total, weighted by count", fmt::format("{:.0f}", uses),
                 bytes_cell(output_bytes).text, "", microseconds(device_us).text,
                 microseconds(total_us).text, bandwidth(output_bytes, device_us).text});
  return whole.text();
}

void RunSummary::add(const ResultRow& row) {
  (row.matmul_operand && !count_operands_ ? apart_ : counted_).add(row);
  footnotes_.add(row);
  if (!row.ok()) failures_.rows.push_back({{row.name}, {outcome(row)}, {row.error}});
  if (row.ok() && !row.verified) ++unchecked_;
}

std::vector<std::string> RunSummary::verdict() const {
  const std::int64_t cases = std::ssize(counted_.table.rows) + std::ssize(apart_.table.rows);
  const std::string all = counted(cases, "case");
  std::vector<std::string> sentences;
  if (!failures_.rows.empty()) {
    sentences.push_back(
        fmt::format("{} of {} failed; totals leave them out.", failures_.rows.size(), all));
  } else if (unchecked_ == 0) {
    sentences.push_back(all + ", every byte verified.");
  } else if (unchecked_ == cases) {
    sentences.push_back(all + ", timing only: no bytes were checked.");
  } else {
    sentences.push_back(fmt::format("{}; no bytes were checked in {}.", all, unchecked_));
  }
  std::ranges::copy(remarks_, std::back_inserter(sentences));
  std::ranges::copy(footnotes_.sentences(), std::back_inserter(sentences));
  return sentences;
}

std::string RunSummary::text() const {
  std::string text = printable(footnotes_.conditions()) + "\n\n";
  if (!counted_.table.rows.empty()) text += counted_.text() + "\n";
  if (!apart_.table.rows.empty()) text += fmt::format("{}:\n\n{}\n", operands_title, apart_.text());
  return text + sentence_lines(verdict());
}

std::string RunSummary::html(const std::string& title) const {
  HtmlPage page(title, footnotes_.conditions());
  std::vector<std::string> sentences = verdict();
  std::ranges::copy(omission_sentences(0, std::ssize(apart_.table.rows)),
                    std::back_inserter(sentences));
  page.verdict(sentences);
  page.key_figures({{duration_text(counted_.device_us), "device time, weighted by count"},
                    {duration_text(counted_.total_us), "with the host's costs"}});
  page.titled_table("Cases that failed", failures_);
  page.titled_table("Every case, one use", counted_.table);

  auto costs_us = counted_.costs_us;
  std::ranges::sort(costs_us, std::greater{});
  costs_us.resize(std::min(costs_us.size(), cases_in_bars));
  BarChart chart{.title = "The costliest cases, all uses", .unit = "us"};
  for (const auto& [us, name] : costs_us) chart.groups.push_back({name, {us}});
  if (counted_.device_us > 0) page.chart(to_svg(chart));
  page.titled_table(operands_title, apart_.table);
  return page.html();
}

std::span<const std::string> notes_of_run(const Case& item, const Result& result) {
  return std::span(result.notes).subspan(item.notes.size());
}

void log_result(const Case& item, const Result& result) {
  for (const std::string& note : notes_of_run(item, result)) log_warning(result.name + ": " + note);
  if (!result.ok()) log_error(result.error);
}

}  // namespace npusim
