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

bool has_unmeasured_copy(const Outcome& outcome) {
  return std::ranges::any_of(outcome.kernels, [](const KernelRow& kernel) {
    return kernel.role == Role::copy && kernel.evidence == Evidence::unmeasured;
  });
}

Gain gain_over(const Outcome& baseline, const Outcome& outcome) {
  const double us = baseline.figures.device_us - outcome.figures.device_us;
  const double launches_us = baseline.launch_floor_us - outcome.launch_floor_us;
  const double bytes_us = baseline.byte_floor_us - outcome.byte_floor_us;
  const bool unmeasured = has_unmeasured_copy(baseline) || has_unmeasured_copy(outcome);
  return {launches_us, bytes_us, us - launches_us - bytes_us, unmeasured ? us : 0};
}

void relate_outcomes(ComparedView& view) {
  double best_us = view.outcomes.front().figures.device_us;
  for (const Outcome& outcome : view.outcomes)
    best_us = std::min(best_us, outcome.figures.device_us);
  for (Outcome& outcome : view.outcomes) {
    outcome.figures.best_us = best_us;
    outcome.figures.gain = gain_over(view.outcomes.front(), outcome);
  }
}

void add_uses(Figures& total, const Figures& use, double count) {
  for (const auto member : {&Figures::device_us, &Figures::copy_us, &Figures::stand_in_us,
                            &Figures::queued_us, &Figures::launches, &Figures::hbm_bytes,
                            &Figures::unmeasured_us, &Figures::best_us, &Figures::bound_us}) {
    total.*member += count * use.*member;
  }
  for (const auto member :
       {&Gain::launches_us, &Gain::bytes_us, &Gain::kernel_us, &Gain::unmeasured_us}) {
    total.gain.*member += count * use.gain.*member;
  }
  total.workspace_bytes = std::max(total.workspace_bytes, use.workspace_bytes);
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

bool ComparedView::ok() const {
  return std::ranges::all_of(outcomes, [](const Outcome& one) { return one.status == Status::ok; });
}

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
  }
  return exit.code();
}

Outcome outcome_of(const Case& item, const Result& result, const RunOptions& options) {
  Outcome outcome{result_row(result), result.plan};
  if (!result.ok()) return outcome;

  const Chip chip = chip_for(item, options);
  const TimeFloor floor = plan_floor(result.plan, chip, result.conditions);
  const TimeFloor bound = sequence_floor(lowered(item, chip), chip, result.conditions);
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
                     .bound_us = result.to_us(bound.cycles())};
  for (const KernelResult& kernel : result.kernels) {
    if (kernel.evidence == Evidence::unmeasured) outcome.figures.unmeasured_us += kernel.us;
  }
  return outcome;
}

Comparison tally(std::string workload, CompareOptions options, std::vector<ComparedView> views) {
  std::vector<Figures> totals(options.planners.size());
  for (ComparedView& view : views) {
    if (!view.ok()) continue;
    relate_outcomes(view);
    view.counted = options.matmul_operands || !view.item.matmul_operand;
    for (std::size_t planner = 0; view.counted && planner < totals.size(); ++planner) {
      add_uses(totals[planner], view.outcomes[planner].figures,
               static_cast<double>(view.item.count));
    }
  }
  return {std::move(workload), std::move(options), std::move(views), std::move(totals)};
}

}  // namespace npusim
