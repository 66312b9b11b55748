#include "testbench/compare/pipe_timeline.hpp"

#include <algorithm>
#include <map>

#include "traces/trace_sink.hpp"

namespace npusim {
namespace {

constexpr std::size_t kernel_colour = 6;

class BusySpans : public TraceSink {
 public:
  using Spans = std::vector<std::pair<Cycles, Cycles>>;

  bool wants_core(std::int64_t index) const override { return index == 0; }

  void slice(const TraceSlice& slice) override {
    if (slice.kind != SliceKind::busy) return;
    Spans& spans = by_lane_name_[lane(slice.lane).name];
    if (!spans.empty() && spans.back().second == slice.start) {
      spans.back().second = slice.end;
    } else {
      spans.emplace_back(slice.start, slice.end);
    }
  }

  const Spans& of(isa::Pipe pipe) { return by_lane_name_[std::string(isa::pipe_name(pipe))]; }

 private:
  std::map<std::string, Spans> by_lane_name_;
};

}  // namespace

void add_pipe_rows(TimelineChart& chart, Runner& runner, const Case& item, const Plan& plan,
                   RunOptions options) {
  options.device.timing_only = true;
  options.device.check = false;
  options.dump_folder.clear();
  BusySpans busy;
  const Result result = runner.run(item, options, {.plan = &plan, .sink = &busy});
  if (result.kernels.empty()) return;

  const Cycles origin = result.kernels.front().record.start;
  const auto span = [&](Cycles start, Cycles end) {
    return TimelineSpan{result.to_us(static_cast<double>(start - origin)),
                        result.to_us(static_cast<double>(end - origin))};
  };
  TimelineRow kernels{options.planner, kernel_colour};
  for (const KernelResult& kernel : result.kernels) {
    kernels.spans.push_back(span(kernel.record.start, kernel.record.end));
    kernels.span_names.push_back(kernel.op);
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
