#include "testbench/studies/sweep/report.hpp"

#include "base/text.hpp"
#include "testbench/report/page.hpp"
#include "testbench/studies/sweep/findings.hpp"

namespace npusim {
namespace {

constexpr std::size_t max_printed_points = 200;

std::string sweep_conditions(const SavedSweep& sweep) {
  return fmt::format("{} at {}: {}", counted(std::ssize(sweep.cases), "case"),
                     counted(static_cast<std::int64_t>(sweep.grid.point_count()), "point"),
                     sweep.footnotes.conditions());
}

std::string sweep_title(const SweepFindings& findings) {
  constexpr std::size_t most_named = 3;
  const std::vector<std::string>& models = findings.models();
  if (models.empty()) return "Sweep";
  return "Sweep of " +
         (models.size() > most_named ? counted(std::ssize(models), "model") : listed(models));
}

std::string tables_text(const SweepFindings& findings) {
  if (findings.grid().point_count() > max_printed_points) {
    return "There are too many points to print; --html and --gains list them.\n\n";
  }
  std::string text = points_table(findings).text() + walk_steps_table(findings).text();
  for (const Measure measure : findings.measures()) {
    for (const Table& table : model_matrices(findings, measure)) text += table.text();
  }
  text += changed_kernels_table(findings).text();
  for (const Measure measure : findings.measures()) text += gains_table(findings, measure).text();
  return text + costs_table(findings).text();
}

void add_charts(HtmlPage& page, std::string_view heading, const std::vector<std::string>& charts) {
  if (!charts.empty()) page.heading(heading);
  for (const std::string& chart : charts) page.chart(chart);
}

}  // namespace

// The answer comes last, where a terminal leaves it in sight.
std::string sweep_text(const SavedSweep& sweep, const SummaryOptions& options) {
  const SweepFindings findings(sweep, options);
  Sentences sentences = trust_sentences(findings);
  if (!sentences.empty()) sentences.emplace_back();
  append(sentences, answer_sentences(findings));
  append(sentences, further_sentences(findings));
  return sentence_lines({sweep_conditions(sweep), ""}) + tables_text(findings) +
         sentence_lines(sentences);
}

std::string sweep_html(const SavedSweep& sweep, const SummaryOptions& options) {
  const SweepFindings findings(sweep, options);
  HtmlPage page(sweep_title(findings), sweep_conditions(sweep));
  page.verdict(answer_sentences(findings));
  add_charts(page, "What each change gains", gain_charts(findings));
  page.remarks(further_sentences(findings));
  add_charts(page, "Model by model", model_maps(findings));
  add_charts(page, "For its cost", pareto_charts(findings));
  if (const Sentences trust = trust_sentences(findings); !trust.empty()) {
    page.heading("How far to trust this");
    for (const std::string& sentence : trust) page.paragraph(sentence);
  }
  add_charts(page, "Knob by knob", knob_curves(findings));
  page.table(glossary_table(findings));
  page.table(walk_steps_table(findings));
  for (const Measure measure : findings.measures()) page.table(gains_table(findings, measure));
  page.table(changed_kernels_table(findings));
  page.table(costs_table(findings));
  page.table(models_table(findings));
  page.table(points_table(findings));
  return page.html();
}

}  // namespace npusim
