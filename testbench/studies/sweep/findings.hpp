// Which of a sweep's gains matter, and the words for them that its sentences, tables and charts
// share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testbench/report/markup.hpp"
#include "testbench/report/table.hpp"
#include "testbench/studies/sweep/gains.hpp"
#include "testbench/studies/sweep/report.hpp"

namespace npusim {

struct CostedPoint {
  std::size_t point = 0;
  double cost = 0;
  SweepGain gain;
  bool on_front = false;
  std::int64_t on_front_in_draws = 0;
};

class SweepFindings : public SweepGains {
 public:
  SweepFindings(const SavedSweep& sweep, const SummaryOptions& options);

  // Those worth showing. The first decides the answer; the total is among them only if it tells
  // another story than the device's time.
  const std::vector<Measure>& measures() const { return measures_; }
  Measure lead() const { return measures_.front(); }

  // The points but the base that have a mean gain, the best first; a walk keeps its order.
  std::vector<std::size_t> ranked(Measure measure) const;
  // Of those, the ones that change one knob.
  std::vector<std::size_t> single_changes(Measure measure) const;
  // The single changes, also those that fail for some model, and the best point.
  std::vector<std::size_t> shown_by_model() const;

  bool has_costs() const { return !costs_.empty(); }
  // The points that have both a cost and a gain, the base among them, the cheapest first.
  std::vector<CostedPoint> costed(Measure measure) const;
  // Of the point's own change. For a saving, the gain or loss that comes with each unit saved.
  std::optional<SweepGain> gain_per_cost(std::size_t point, Measure measure,
                                         ModelOrMean model = {}) const;
  const std::string& cost_unit() const { return cost_unit_; }

  // These two need a base.
  std::vector<AxisMove> changes(std::size_t point) const;
  std::string name(std::size_t point) const;
  // "910b2", or "ub.kib=96 planner=cann" if the base is not the chip as it stands.
  std::string base_name() const;
  // With its conditions, if the rows show them.
  std::string base_in_full() const;
  // "the whole step", "the copies' time".
  std::string noun(Measure measure) const;
  // "geometric mean of 3 models", or the name of the only one.
  std::string scope(Measure measure) const;
  // The keys whose value at the base is not that which holds without --vary.
  std::vector<std::size_t> axes_off_own() const;

 private:
  void choose_measures();

  std::vector<Measure> measures_;
  std::vector<std::optional<double>> costs_;  // of each point
  std::string cost_unit_;
};

// "+12.3%", "-0.04%", "0%"; without a sign, "12.3%".
std::string gain_text(double gain);
std::string gain_size_text(double gain);
// "+11.0% to +14.1%"; empty without draws.
std::string gain_range_text(const SweepGain& gain);
// "+12.3% (+11.0% to +14.1%)".
std::string gain_with_range(const SweepGain& gain);

// The answer in one sentence, and then what supports and qualifies it.
Sentences answer_sentences(const SweepFindings& findings);
// The ranking, the losses, coupled parameters and costs.
Sentences further_sentences(const SweepFindings& findings);
// What the figures leave out, and how far they can be trusted.
Sentences trust_sentences(const SweepFindings& findings);

Table gains_table(const SweepFindings& findings, Measure measure);
Table changed_kernels_table(const SweepFindings& findings);
Table walk_steps_table(const SweepFindings& findings);
// Models against changes, in as many tables as keep them narrow.
std::vector<Table> model_matrices(const SweepFindings& findings, Measure measure);
// A row for each model and change, with its reason.
Table models_table(const SweepFindings& findings);
Table costs_table(const SweepFindings& findings);
Table points_table(const SweepFindings& findings);
Table glossary_table(const SweepFindings& findings);

// As SVG. Each is empty if there is nothing to draw.
std::vector<std::string> gain_charts(const SweepFindings& findings);
std::vector<std::string> model_maps(const SweepFindings& findings);
std::vector<std::string> knob_curves(const SweepFindings& findings);
std::vector<std::string> pareto_charts(const SweepFindings& findings);

}  // namespace npusim
