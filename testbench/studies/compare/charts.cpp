// Draws where the time of a comparison goes.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "npu_model/counter_meanings.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/run/lower_bound.hpp"
#include "testbench/run/planning.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/studies/compare/report.hpp"
#include "traces/trace_sink.hpp"

namespace npusim {
namespace {

constexpr std::size_t timelines_shown = 3;
constexpr std::size_t views_in_bars = 6;
constexpr std::size_t kernel_colour = 6;

// More than two would hide each other in a scatter.
std::vector<std::size_t> featured_planners(const Comparison& comparison) {
  const std::size_t rival = challenger(comparison);
  return rival > 0 ? std::vector<std::size_t>{0, rival} : std::vector<std::size_t>{0};
}

// Each planner's device time, by the kernels that spend it.
BarChart planner_bars(const Comparison& comparison) {
  const std::size_t planners = comparison.totals.size();
  std::map<std::string, std::vector<double>> us_by_kernel;
  for (const ComparedView& view : comparison.views) {
    for (std::size_t planner = 0; view.counted && planner < planners; ++planner) {
      for (const KernelRow& kernel : view.outcomes[planner].kernels) {
        // A step has more kinds of kernel than a chart has colours.
        const bool named = kernel.role == Role::copy || !view.outcomes[planner].is_step();
        us_by_kernel.try_emplace(named ? kernel.op : "between the copies", planners)
            .first->second[planner] += view.item.count * kernel.us;
      }
    }
  }
  BarChart chart{.title = "Device time of all uses, by kernel", .unit = "us", .stacked = true};
  for (const std::string& name : comparison.options.planners) chart.groups.push_back({name});
  for (const auto& [kernel, us] : us_by_kernel) {
    chart.series.push_back(kernel);
    for (std::size_t i = 0; i < planners; ++i) chart.groups[i].values.push_back(us[i]);
  }
  return chart;
}

BarChart view_bars(const Comparison& comparison) {
  BarChart chart{"The costliest views, all uses", "us", comparison.options.planners};
  for (const ComparedView* view : comparison.costliest_views(views_in_bars)) {
    BarGroup& group = chart.groups.emplace_back(BarGroup{view->item.name});
    for (const Outcome& outcome : view->outcomes) {
      group.values.push_back(static_cast<double>(view->item.count) * outcome.figures.device_us);
    }
  }
  return chart;
}

double gb_per_s(double bytes, double us) { return bytes / us / 1e3; }

void add_limits(XyChart& chart, const Chip& chip, const Conditions& conditions) {
  ChartSeries bound{.name = "bound for a plain copy", .style = SeriesStyle::limit};
  ChartSeries hbm{fmt::format("HBM peak, {:.0f} GB/s", chip.hbm_gb_per_s), {}, SeriesStyle::limit};
  ChartSeries l2{fmt::format("L2 peak, {:.0f} GB/s", chip.l2_gb_per_s), {}, SeriesStyle::limit};
  for (std::int64_t bytes = 1; bytes < 1024 * gib; bytes += bytes / 3 + 1) {
    const Plan move{.steps = {{op::TensorMove{{bytes}}, DType::uint8}}};
    const auto size = static_cast<double>(bytes);
    bound.points.push_back(
        {size, gb_per_s(size, plan_floor(move, chip, conditions).cycles() / chip.clock_mhz)});
    hbm.points.push_back({size, chip.hbm_gb_per_s});
    l2.points.push_back({size, chip.l2_gb_per_s});
  }
  chart.series.insert(chart.series.end(), {bound, hbm, l2});
}

void add_bandwidth(HtmlPage& page, const Comparison& comparison) {
  XyChart chart{.title = "Bandwidth against size",
                .x = {.title = "size of the result", .log = true, .bytes = true},
                .y = {.title = "GB/s of result", .log = true}};
  const std::vector<const ComparedView*> views =
      comparison.costliest_views(comparison.views.size());
  for (const std::size_t planner : featured_planners(comparison)) {
    ChartSeries& series =
        chart.series.emplace_back(ChartSeries{comparison.options.planners[planner]});
    for (const ComparedView* view : views) {
      const Outcome& outcome = view->outcomes[planner];
      const auto bytes = static_cast<double>(outcome.output_bytes);
      series.points.push_back(
          {bytes, gb_per_s(bytes, outcome.figures.device_us),
           fmt::format("{}: {}, {}", view->item.name, plan_summary(outcome.plan),
                       duration_text(outcome.figures.device_us))});
    }
  }
  const Chip chip = chip_for(views.front()->item, comparison.options.run);
  add_limits(chart, chip, conditions_for(views.front()->item, comparison.options.run));
  page.chart(to_svg(chart),
             fmt::format("One point for each view; rest the pointer on it for its name. The limits "
                         "are those of {}. A broadcast reads less than it writes, so it can pass "
                         "the bound for a plain copy.",
                         chip.name));
}

using Spans = std::vector<std::pair<Cycles, Cycles>>;

// For each kernel, the busy spans, and the wait for code, of the core that it kept active longest.
class BusySpans : public TraceSink {
 public:
  explicit BusySpans(const std::vector<KernelResult>& kernels) {
    for (const KernelResult& kernel : kernels) {
      const TaskRecord& task = kernel.record;
      if (task.cores.empty()) continue;
      const std::int64_t core = std::ranges::max(task.cores, {}, &CoreCounters::active).index;
      watched_.push_back({task.start, task.end, core, " core " + std::to_string(core)});
    }
  }

  bool wants_core(std::int64_t index) const override {
    return std::ranges::count(watched_, index, &Watch::core) > 0;
  }

  void slice(const TraceSlice& slice) override {
    const Lane& pipe = lane(slice.lane);
    const auto covers = [&](const Watch& watch) {
      return watch.start <= slice.start && slice.start < watch.end &&
             pipe.group.ends_with(watch.group_ending);
    };
    const bool fetches = slice.name == stall_name(Stall::code);
    if ((slice.kind != SliceKind::busy && !fetches) || std::ranges::none_of(watched_, covers))
      return;
    by_row_[fetches ? std::string(slice.name) : pipe.name].emplace_back(slice.start, slice.end);
  }

  const Spans& of(std::string_view row) { return by_row_[std::string(row)]; }

 private:
  struct Watch {
    Cycles start, end;
    std::int64_t core;
    std::string group_ending;
  };

  std::vector<Watch> watched_;
  std::map<std::string, Spans> by_row_;
};

// Runs the plan, timing only, and adds a row of its kernels and one for each pipe of each kernel's
// slowest core. Times count from the start of the first kernel.
void add_pipe_rows(TimelineChart& chart, Runner& runner, const Case& item, const Plan& plan,
                   RunOptions options) {
  options.device.timing_only = true;
  options.device.check = false;
  options.dump_folder.clear();
  const Result result = runner.run(item, options, {.plan = &plan});
  if (result.kernels.empty()) return;
  BusySpans busy(result.kernels);
  runner.run(item, options, {.plan = &plan, .sink = &busy});

  const Cycles origin = result.kernels.front().record.start;
  const auto span = [&](Cycles start, Cycles end, const std::string& name = "") {
    return TimelineSpan{result.to_us(start - origin), result.to_us(end - origin), name};
  };
  TimelineRow kernels{options.planner, kernel_colour};
  for (const KernelResult& kernel : result.kernels) {
    kernels.spans.push_back(span(kernel.record.start, kernel.record.end, kernel.op));
  }
  chart.end_us = std::max(chart.end_us, kernels.spans.back().end_us);
  chart.rows.push_back(std::move(kernels));
  const auto add_row = [&](std::string_view name, std::size_t colour) {
    TimelineRow row{std::string(name), colour};
    for (const auto& [start, end] : busy.of(name)) row.spans.push_back(span(start, end));
    if (!row.spans.empty()) chart.rows.push_back(std::move(row));
  };
  add_row(stall_name(Stall::code), kernel_colour - 1);
  for (const isa::Pipe pipe : isa::all_pipes) {
    add_row(isa::pipe_name(pipe), isa::index_of(pipe) % kernel_colour);
  }
}

void add_timelines(HtmlPage& page, const Comparison& comparison) {
  page.heading("Pipes of the costliest views");
  page.paragraph(
      "One use of each view: its kernels, and when each kernel's slowest core waited for code and "
      "its pipes were busy. MTE2 loads and MTE3 stores. Gaps between kernels are the host's, and "
      "not part of device time.");
  Runner runner;
  for (const ComparedView* view : comparison.costliest_views(timelines_shown)) {
    TimelineChart chart{
        fmt::format("{}, {}", view->item.name, format_bytes(view->outcomes.front().output_bytes))};
    for (const std::size_t planner : featured_planners(comparison)) {
      RunOptions options = comparison.options.run;
      options.planner = view->outcomes[planner].conditions.planner;
      add_pipe_rows(chart, runner, view->item, view->outcomes[planner].plan, options);
    }
    page.chart(to_svg(chart));
  }
}

}  // namespace

void add_planner_chart(HtmlPage& page, const Comparison& comparison) {
  if (comparison.totals.front().device_us > 0) page.chart(to_svg(planner_bars(comparison)));
}

void add_view_charts(HtmlPage& page, const Comparison& comparison) {
  if (comparison.costliest_views(1).empty()) return;
  page.heading("Where the time goes");
  page.chart(to_svg(view_bars(comparison)));
  add_bandwidth(page, comparison);
  add_timelines(page, comparison);
}

}  // namespace npusim
