// Draws a step in time, for a terminal and for a page.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/escape.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/studies/step/report.hpp"

namespace npusim {
namespace {

constexpr std::size_t picture_columns = 80;
constexpr std::ptrdiff_t close_up_launches = 7;  // on each side of the costliest copy

struct Band {
  std::string_view label;
  std::size_t colour;
  bool (*holds)(const KernelRow&);
};

constexpr std::array bands{
    Band{"copies", 3, [](const KernelRow& it) { return it.role == Role::copy; }},
    Band{"cube", 0,
         [](const KernelRow& it) { return it.unit == Unit::cube || it.unit == Unit::mixed; }},
    Band{"stand-ins", 4, [](const KernelRow& it) { return it.role == Role::stand_in; }},
    Band{"vector", 2, [](const KernelRow&) { return true; }}};
constexpr std::size_t idle_colour = 6;

// A row for each band that has a kernel; with several streams, on each of them.
std::vector<TimelineRow> band_rows(std::span<const KernelRow> kernels, double from_us) {
  std::map<std::pair<std::int64_t, const Band*>, std::vector<TimelineSpan>> spans;
  for (const KernelRow& kernel : kernels) {
    const Band* band =
        std::ranges::find_if(bands, [&](const Band& it) { return it.holds(kernel); });
    const double start_us = kernel.start_us - from_us;
    spans[{kernel.stream, band}].push_back({start_us, start_us + kernel.us, kernel.op});
  }
  const bool one_stream = spans.begin()->first.first == spans.rbegin()->first.first;
  std::vector<TimelineRow> rows;
  for (auto& [key, own] : spans) {
    const auto [stream, band] = key;
    rows.push_back(
        {one_stream ? std::string(band->label) : fmt::format("stream {} {}", stream, band->label),
         band->colour, std::move(own)});
  }
  return rows;
}

std::vector<TimelineRow> whole_step(const ResultRow& row) {
  std::vector<TimelineRow> rows = band_rows(row.kernels, 0);
  TimelineRow idle{"idle", idle_colour};
  double end_us = 0;
  for (const KernelRow& kernel : row.kernels) {
    // Rows round their times.
    if (kernel.start_us > end_us + 1e-4) idle.spans.push_back({end_us, kernel.start_us});
    end_us = std::max(end_us, kernel.start_us + kernel.us);
  }
  if (!idle.spans.empty()) rows.push_back(std::move(idle));
  return rows;
}

bool has_times(const ResultRow& row) {
  return row.span_us > 0 && !row.kernels.empty() && row.kernels.front().us > 0;
}

}  // namespace

std::string step_picture(const ResultRow& row, const std::string& title) {
  if (!has_times(row)) return "";
  constexpr std::string_view shades = " .:+#";
  std::string text = fmt::format("{} in time. A column is {}, filled by quarters: . : + #\n",
                                 printable(title), duration_text(row.span_us / picture_columns));
  const std::vector<TimelineRow> rows = whole_step(row);
  std::size_t width = 0;
  for (const TimelineRow& band : rows) width = std::max(width, band.label.size());
  for (const TimelineRow& band : rows) {
    std::string cells;
    for (const double share : filled_shares(band.spans, row.span_us, picture_columns)) {
      cells += shades[std::clamp<std::size_t>(std::ceil(share * 4 - 1e-6), 0, 4)];
    }
    text += fmt::format("{:{}} |{}|\n", band.label, width, cells);
  }
  return text + fmt::format("{:{}} 0{:>{}}\n\n", "", width, duration_text(row.span_us),
                            picture_columns + 1);
}

void add_step_charts(HtmlPage& page, std::span<const Side> sides, std::size_t index) {
  const ResultRow& first = *sides.front().rows[index];
  if (!has_times(first)) return;
  TimelineChart whole{.title = first.name + " in time", .by_height = true};
  for (const Side& side : sides) {
    const ResultRow& row = *side.rows[index];
    if (!has_times(row)) continue;
    whole.end_us = std::max(whole.end_us, row.span_us);
    for (TimelineRow& band : whole_step(row)) {
      if (sides.size() > 1) band.label = side.label + ": " + band.label;
      whole.rows.push_back(std::move(band));
    }
  }
  page.heading("The step in time");
  page.chart(to_svg(whole),
             "A bar's height is the share of that moment which such kernels fill. The chip is idle "
             "while it waits for the next launch.");

  const auto copy_us = [](const KernelRow& it) { return it.role == Role::copy ? it.us : 0; };
  const auto copy = std::ranges::max_element(first.kernels, {}, copy_us);
  if (copy_us(*copy) == 0) return;
  const std::span near(copy - std::min(close_up_launches, copy - first.kernels.begin()),
                       copy + std::min(close_up_launches + 1, first.kernels.end() - copy));
  TimelineChart close_up{fmt::format("{} the longest copy, from {}",
                                     sides.size() > 1 ? sides.front().label + ": around" : "Around",
                                     duration_text(near.front().start_us))};
  for (const KernelRow& kernel : near) {
    TimelineRow& launch =
        close_up.rows.emplace_back(band_rows({&kernel, 1}, near.front().start_us).front());
    launch.label = fmt::format("{} {}", short_line(kernel.from.line), kernel.op);
    close_up.end_us = std::max(close_up.end_us, launch.spans.front().end_us);
  }
  page.chart(to_svg(close_up));
}

}  // namespace npusim
