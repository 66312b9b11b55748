// The arithmetic of a comparison: figures, gains and totals.
#include "testbench/studies/compare/comparison.hpp"

#include <algorithm>

#include "testbench/run/lower_bound.hpp"
#include "testbench/run/schedule.hpp"

namespace npusim {
namespace {

std::optional<double> ratio(double value, double reference) {
  return reference > 0 ? std::optional(value / reference) : std::nullopt;
}

// A repeated call finds its plan and tilings cached, so the host only launches.
double host_us(double launches, const Chip& chip) { return launches * chip.host_launch_us; }

Gain gain_over(const Outcome& baseline, const Outcome& outcome) {
  const double us = baseline.figures.device_us - outcome.figures.device_us;
  const double launches_us = baseline.launch_floor_us - outcome.launch_floor_us;
  const double bytes_us = baseline.byte_floor_us - outcome.byte_floor_us;
  const bool unmeasured = baseline.has_unmeasured_copy || outcome.has_unmeasured_copy;
  return {launches_us, bytes_us, us - launches_us - bytes_us, unmeasured ? us : 0};
}

void relate_outcomes(std::vector<Outcome>& outcomes) {
  const Outcome& first = outcomes.front();
  double best_us = first.figures.device_us;
  for (const Outcome& outcome : outcomes) best_us = std::min(best_us, outcome.figures.device_us);
  for (Outcome& outcome : outcomes) {
    outcome.figures.best_us = best_us;
    outcome.figures.gain = gain_over(first, outcome);
    for (const ComparedTime& time : compared_times) {
      outcome.figures.*time.first_us = first.figures.*time.us;
    }
  }
}

void add_uses(Figures& total, const Figures& use, double count) {
  for (const auto member :
       {&Figures::device_us, &Figures::copy_us, &Figures::stand_in_us, &Figures::queued_us,
        &Figures::launches, &Figures::hbm_bytes, &Figures::unmeasured_us, &Figures::best_us,
        &Figures::bound_us, &Figures::copy_bound_us, &Figures::first_device_us,
        &Figures::first_copy_us, &Figures::first_queued_us}) {
    total.*member += count * use.*member;
  }
  for (const auto member :
       {&Gain::launches_us, &Gain::bytes_us, &Gain::kernel_us, &Gain::unmeasured_us}) {
    total.gain.*member += count * use.gain.*member;
  }
  total.workspace_bytes = std::max(total.workspace_bytes, use.workspace_bytes);
}

void add_outcomes(std::vector<Figures>& totals, const std::vector<Outcome>& outcomes,
                  const Case& item) {
  for (std::size_t planner = 0; planner < totals.size(); ++planner) {
    add_uses(totals[planner], outcomes[planner].figures, static_cast<double>(item.count));
  }
}

DrawnTotals tally_draw(std::vector<ComparedView>& views, std::size_t index, std::size_t planners) {
  DrawnTotals drawn{std::vector<Figures>(planners)};
  for (ComparedView& view : views) {
    if (!view.counted) continue;
    std::vector<Outcome>& outcomes = view.draws[index];
    if (const Outcome* failed = first_failure(outcomes)) {
      if (drawn.status == Status::ok) drawn = {{}, failed->status, failed->error};
      continue;
    }
    relate_outcomes(outcomes);
    add_outcomes(drawn.totals, outcomes, view.item);
  }
  return drawn;
}

double first_planners_cost_us(const ComparedView& view) {
  return static_cast<double>(view.item.count) * view.outcomes.front().figures.device_us;
}

std::vector<const ComparedView*> ranked(const std::vector<ComparedView>& views,
                                        const std::function<double(const ComparedView&)>& measure,
                                        std::size_t at_most) {
  std::vector<const ComparedView*> found;
  for (const ComparedView& view : views) {
    if (view.counted && view.item.sequence() == nullptr && measure(view) > 0)
      found.push_back(&view);
  }
  std::ranges::stable_sort(found, std::greater{}, [&](const auto* view) { return measure(*view); });
  found.resize(std::min(found.size(), at_most));
  return found;
}

}  // namespace

std::optional<double> Figures::over_best() const { return ratio(device_us, best_us); }
std::optional<double> Figures::over_bound() const { return ratio(device_us, bound_us); }
std::optional<double> Figures::copy_over_bound() const { return ratio(copy_us, copy_bound_us); }
std::optional<double> Figures::copy_share() const { return ratio(copy_us, device_us); }

std::optional<double> ComparedTime::speedup(const Figures& figures) const {
  return ratio(figures.*first_us, figures.*us);
}

const Outcome* first_failure(const std::vector<Outcome>& outcomes) {
  const auto found = std::ranges::find_if_not(outcomes, &Outcome::ok);
  return found == outcomes.end() ? nullptr : &*found;
}

bool ComparedView::ok() const { return first_failure(outcomes) == nullptr; }

double ComparedView::loss_us() const {
  const Figures& first = outcomes.front().figures;
  return static_cast<double>(item.count) * (first.device_us - first.best_us);
}

std::vector<const ComparedView*> Comparison::losing_views(std::size_t at_most) const {
  return ranked(views, &ComparedView::loss_us, at_most);
}

std::vector<const ComparedView*> Comparison::costliest_views(std::size_t at_most) const {
  return ranked(views, first_planners_cost_us, at_most);
}

bool Comparison::has_steps() const {
  return std::ranges::any_of(
      views, [](const ComparedView& view) { return view.counted && view.outcomes[0].is_step(); });
}

std::int64_t Comparison::failed_views() const {
  return std::ranges::count(views, false, &ComparedView::ok);
}

std::int64_t Comparison::operands_left_out() const {
  return skipped_operands + std::ranges::count(views, false, &ComparedView::counted) -
         failed_views();
}

Footnotes Comparison::footnotes() const {
  Footnotes footnotes;
  for (const ComparedView& view : views) {
    for (const Outcome& outcome : view.outcomes) footnotes.add(outcome);
  }
  return footnotes;
}

int Comparison::exit_code() const {
  ExitStatus exit;
  for (const ComparedView& view : views) {
    for (const Outcome& outcome : view.outcomes) exit.add(outcome.status);
    for (const std::vector<Outcome>& drawn : view.draws) {
      for (const Outcome& outcome : drawn) exit.add(outcome.status);
    }
  }
  return exit.code();
}

Outcome outcome_of(const Case& item, const Result& result, const RunOptions& options) {
  Outcome outcome{result_row(result), result.plan};
  if (!result.ok()) return outcome;

  const Chip chip = chip_for(item, options);
  const TimeFloor floor = plan_floor(result.plan, chip, result.conditions);
  const SequenceFloor bound = sequence_floor(lowered(item, chip), chip, result.conditions);
  const auto launches = static_cast<double>(result.kernels.size());
  outcome.launch_floor_us = result.to_us(floor.launch_cycles);
  outcome.byte_floor_us = result.to_us(floor.byte_cycles);
  outcome.figures = {.device_us = result.device_us,
                     .copy_us = result.copy_us,
                     .stand_in_us = result.stand_in_us,
                     .queued_us = outcome.is_step()
                                      ? result.span_us
                                      : std::max(result.device_us, host_us(launches, chip)),
                     .launches = launches,
                     .hbm_bytes = static_cast<double>(result.hbm_bytes),
                     .workspace_bytes = result.workspace_bytes,
                     .bound_us = result.to_us(bound.all.cycles()),
                     .copy_bound_us = result.to_us(bound.copies.cycles())};
  for (const KernelResult& kernel : result.kernels) {
    if (kernel.evidence != Evidence::unmeasured) continue;
    outcome.figures.unmeasured_us += kernel.us;
    if (kernel.role == Role::copy) outcome.has_unmeasured_copy = true;
  }
  return outcome;
}

Comparison tally(std::string workload, CompareOptions options, std::vector<ComparedView> views) {
  std::vector<Figures> totals(options.planners.size());
  for (ComparedView& view : views) {
    if (view.ok()) relate_outcomes(view.outcomes);
    view.counted = view.ok() && options.counts(view.item);
    if (view.counted) {
      add_outcomes(totals, view.outcomes, view.item);
    } else {
      view.draws.clear();
    }
  }
  std::vector<DrawnTotals> draws;
  while (std::ssize(draws) < options.draws)
    draws.push_back(tally_draw(views, draws.size(), totals.size()));
  return {.workload = std::move(workload),
          .options = std::move(options),
          .views = std::move(views),
          .totals = std::move(totals),
          .draws = std::move(draws)};
}

}  // namespace npusim
