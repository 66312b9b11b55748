#include "testbench/studies/run_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/report/page.hpp"

namespace npusim {
namespace {

constexpr std::size_t cases_in_bars = 12;
constexpr const char* operands_title =
    "Matmul operands, which a real chip usually reads in place (--matmul-operands counts them)";

// Without `timed`, the figures stay blank.
void add_figures(Table& table, bool timed, double bytes, const std::string& kernels,
                 double device_us, double total_us) {
  table.add("size", timed ? bytes_cell(bytes) : Cell{});
  table.add("kernels", {kernels});
  table.add("device us", timed ? fixed_cell(device_us, 2) : Cell{});
  table.add("total us", timed ? fixed_cell(total_us, 2) : Cell{});
  table.add("GB/s", timed && device_us > 0 ? fixed_cell(bytes / device_us / 1e3, 1) : Cell{});
}

std::string outcome(const ResultRow& row) {
  return std::string(row.ok() && row.verified ? "verified" : name_of(row.status));
}

}  // namespace

void RunSummary::Group::add(const ResultRow& row) {
  const auto count = static_cast<double>(row.count);
  ++cases;
  table.next_row();
  table.add("case", {row.name});
  table.add("count", count_cell(count));
  add_figures(table, row.ok(), row.output_bytes, row.ok() && row.steps.empty() ? "none" : row.steps,
              row.device_us, row.total_us);
  table.add("bound", {row.ok() ? row.main_bound() : ""});
  table.add("status", {outcome(row)});
  if (!row.ok()) return;
  costs_us.emplace_back(count * row.device_us, row.name);
  uses += count;
  output_bytes += count * row.output_bytes;
  device_us += count * row.device_us;
  total_us += count * row.total_us;
}

Table RunSummary::Group::totalled(std::string title) const {
  Table whole = table;
  whole.title = std::move(title);
  if (uses <= 1) return whole;
  whole.divide();
  whole.next_row();
  whole.add("case", {"total, weighted by count"});
  whole.add("count", count_cell(uses));
  add_figures(whole, true, output_bytes, "", device_us, total_us);
  return whole;
}

void RunSummary::add(const ResultRow& row) {
  (row.matmul_operand && !count_operands_ ? apart_ : counted_).add(row);
  footnotes_.add(row);
  if (row.ok() && !row.verified) ++unchecked_;
  if (row.ok()) return;
  ++failed_;
  failures_.next_row();
  failures_.add("case", {row.name});
  failures_.add("status", {outcome(row)});
  failures_.add("cause", {row.error});
}

std::vector<std::string> RunSummary::verdict() const {
  const std::int64_t cases = counted_.cases + apart_.cases;
  const std::string all = counted(cases, "case");
  std::vector<std::string> sentences;
  if (failed_ > 0) {
    sentences.push_back(fmt::format("{} of {} failed; totals leave them out.", failed_, all));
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
  return sentence_lines({footnotes_.conditions(), ""}) + counted_.totalled().text() +
         apart_.totalled(operands_title).text() + sentence_lines(verdict());
}

std::string RunSummary::html(const std::string& title) const {
  HtmlPage page(title, footnotes_.conditions());
  std::vector<std::string> sentences = verdict();
  std::ranges::copy(omission_sentences(0, apart_.cases), std::back_inserter(sentences));
  page.verdict(sentences);
  page.key_figures({{duration_text(counted_.device_us), "device time, weighted by count"},
                    {duration_text(counted_.total_us), "with the host's costs"}});
  page.table(failures_);
  page.table(counted_.totalled("Every case, one use"));

  auto costs_us = counted_.costs_us;
  std::ranges::sort(costs_us, std::greater{});
  costs_us.resize(std::min(costs_us.size(), cases_in_bars));
  BarChart chart{.title = "The costliest cases, all uses", .unit = "us"};
  for (const auto& [us, name] : costs_us) chart.groups.push_back({name, {us}});
  if (counted_.device_us > 0) page.chart(to_svg(chart));
  page.table(apart_.totalled(operands_title));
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
