#include "testbench/studies/compare/pipe_timeline.hpp"

#include <algorithm>
#include <map>

#include "traces/trace_sink.hpp"

namespace npusim {
namespace {

constexpr std::size_t kernel_colour = 6;

using Spans = std::vector<std::pair<Cycles, Cycles>>;

// For each kernel, the busy spans of the core that it kept active longest.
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
    if (slice.kind != SliceKind::busy || std::ranges::none_of(watched_, covers)) return;
    by_pipe_[pipe.name].emplace_back(slice.start, slice.end);
  }

  const Spans& of(isa::Pipe pipe) { return by_pipe_[std::string(isa::pipe_name(pipe))]; }

 private:
  struct Watch {
    Cycles start, end;
    std::int64_t core;
    std::string group_ending;
  };

  std::vector<Watch> watched_;
  std::map<std::string, Spans> by_pipe_;
};

}  // namespace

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
  for (const isa::Pipe pipe : isa::all_pipes) {
    TimelineRow row{std::string(isa::pipe_name(pipe)), isa::index_of(pipe) % kernel_colour};
    for (const auto& [start, end] : busy.of(pipe)) row.spans.push_back(span(start, end));
    if (!row.spans.empty()) chart.rows.push_back(std::move(row));
  }
}

}  // namespace npusim
