#include "testbench/studies/exec/report.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <sstream>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "npu_model/counter_meanings.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/page.hpp"

namespace npusim {
namespace {

using isa::Pipe;

constexpr std::array vector_core_pipes{Pipe::scalar, Pipe::mte2, Pipe::vector, Pipe::mte3};
constexpr std::size_t kernels_in_text = 3;
constexpr std::size_t lines_in_text = 10;
constexpr std::size_t lines_in_chart = 16;
constexpr std::size_t report_columns = 100;

Cycles sum_of(const auto& cycles) { return std::reduce(cycles.begin(), cycles.end()); }
Cycles cost_of(const LineCounters& line) { return sum_of(line.busy) + sum_of(line.stalled); }

// For one core in one launch, on average.
double mean_us(const KernelProfile& kernel, const Chip& chip, Cycles cycles) {
  return chip.to_us(cycles) / static_cast<double>(kernel.cores_used);
}

// The costliest ones, in the order of the source.
std::vector<LineCounters> main_lines(const KernelProfile& kernel, std::size_t most) {
  std::vector<LineCounters> lines = kernel.lines;
  std::ranges::stable_sort(lines, std::greater{}, cost_of);
  lines.resize(std::min(most, lines.size()));
  std::ranges::sort(lines, {}, [](const LineCounters& it) { return std::tie(it.file, it.line); });
  return lines;
}

class Sources {
 public:
  // Empty if the file is gone.
  std::string line(const LineCounters& of) {
    const auto [file, is_new] = files_.try_emplace(of.file);
    std::error_code absent;
    if (is_new && std::filesystem::is_regular_file(of.file, absent)) {
      std::istringstream text(salvage_text_file(of.file).text);
      for (std::string line; std::getline(text, line);) file->second.emplace_back(trim(line));
    }
    return of.line > 0 && of.line <= std::ssize(file->second) ? file->second[of.line - 1] : "";
  }

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

Table line_table(const KernelProfile& kernel, const Chip& chip, std::size_t most,
                 Sources* sources) {
  Table table(fmt::format("{}, by source line", kernel.longest.op),
              fmt::format("Times are for one core in one launch, on average{}.",
                          most < kernel.lines.size()
                              ? fmt::format("; --html has all {} lines", kernel.lines.size())
                              : ""));
  const auto launches = static_cast<double>(kernel.launches.size());
  const auto time = [&](Cycles cycles) {
    return cycles == 0 ? Cell() : fixed_cell(mean_us(kernel, chip, cycles), 3);
  };
  const auto bytes = [&](std::int64_t all) {
    return all == 0 ? Cell() : bytes_cell(static_cast<double>(all) / launches);
  };
  for (const LineCounters& line : main_lines(kernel, most)) {
    table.next_row();
    table.add("line", {.text = place_of(line), .detail = sources ? sources->line(line) : ""});
    for (const Pipe pipe : vector_core_pipes) {
      table.add(fmt::format("{} us", isa::pipe_name(pipe)), time(line.busy[isa::index_of(pipe)]));
    }
    table.add("stalled us", time(sum_of(line.stalled)));
    const auto place_of_most = [](const auto& cycles) {
      return std::ranges::max_element(cycles) - cycles.begin();
    };
    table.add(
        "stall",
        {sum_of(line.stalled) == 0
             ? ""
             : fmt::format("{}: {}", isa::pipe_name(static_cast<Pipe>(place_of_most(line.stalled))),
                           stall_name(static_cast<Stall>(place_of_most(line.stalled_by))))});
    table.add("bank conflicts us", time(line.bank_conflict_cycles));
    table.add("moved", bytes(line.moved_bytes));
    table.add("burst", line.bursts == 0 ? Cell()
                                        : bytes_cell(static_cast<double>(line.moved_bytes) /
                                                     static_cast<double>(line.bursts)));
    table.add("wasted", bytes(line.wasted_bytes));
  }
  return table;
}

Table kernel_table(const ProgramRun& run) {
  Table table("Kernels", "Blocks, the limit and the busy times are those of the longest launch.");
  for (const KernelProfile& kernel : run.kernels) {
    std::vector<KernelProfile::Span> by_time = kernel.launches;
    std::ranges::sort(by_time, {}, &KernelProfile::Span::us);
    table.next_row();
    table.add("kernel", {kernel.longest.op});
    table.add("launches", count_cell(static_cast<double>(by_time.size())));
    table.add("median us", figure_cell(by_time[(by_time.size() - 1) / 2].us));
    table.add("longest us", figure_cell(kernel.longest.us));
    table.add("total us", figure_cell(total_us(kernel)));
    table.add("blocks", count_cell(kernel.longest.record.blocks));
    table.add("limit", {std::string(name_of(kernel.longest.bound))});
    for (const Pipe pipe : vector_core_pipes) {
      table.add(std::string(isa::pipe_name(pipe)),
                percent_cell(kernel.longest.mean_busy_cycles(pipe),
                             static_cast<double>(kernel.longest.record.duration())));
    }
    table.add("evidence", {std::string(name_of(kernel.longest.evidence))});
  }
  return table;
}

std::size_t launch_count(const ProgramRun& run) {
  return std::accumulate(
      run.kernels.begin(), run.kernels.end(), std::size_t{0},
      [](std::size_t sum, const KernelProfile& it) { return sum + it.launches.size(); });
}

double device_us(const ProgramRun& run) {
  return std::accumulate(run.kernels.begin(), run.kernels.end(), 0.0,
                         [](double sum, const KernelProfile& it) { return sum + total_us(it); });
}

std::string headline(const ProgramRun& run) {
  const std::size_t launches = launch_count(run);
  if (launches == 0 && !run.faults.empty()) return "There was a fault before any launch ended.";
  const std::string checked =
      run.warnings.empty()
          ? ", and --check found no fault"
          : fmt::format(", and --check gave {}", counted(std::ssize(run.warnings), "warning"));
  return fmt::format("{}{} launch{} took {} on {}{}.",
                     run.faults.empty() ? "" : "There was a fault. ", launches,
                     launches == 1 ? "" : "es", duration_text(device_us(run)),
                     run.request.chip.name, run.faults.empty() && run.request.check ? checked : "");
}

BarChart line_chart(const KernelProfile& kernel, const Chip& chip) {
  BarChart chart{.title = "Busy time of each pipe, by line", .unit = "us", .stacked = true};
  for (const Pipe pipe : vector_core_pipes) chart.series.emplace_back(isa::pipe_name(pipe));
  KernelProfile working{.lines = kernel.lines};
  for (LineCounters& line : working.lines) line.stalled = {};
  for (const LineCounters& line : main_lines(working, lines_in_chart)) {
    BarGroup& group = chart.groups.emplace_back(place_of(line));
    for (const Pipe pipe : vector_core_pipes) {
      group.values.push_back(mean_us(kernel, chip, line.busy[isa::index_of(pipe)]));
    }
  }
  return chart;
}

TimelineChart launch_chart(const ProgramRun& run) {
  TimelineChart chart{.title = "Launches", .by_height = launch_count(run) > 200};
  for (const KernelProfile& kernel : run.kernels) {
    TimelineRow& row = chart.rows.emplace_back(kernel.longest.op, chart.rows.size());
    for (const auto& [stream, start_us, us] : kernel.launches) {
      row.spans.push_back({start_us, start_us + us});
      chart.end_us = std::max(chart.end_us, start_us + us);
    }
  }
  return chart;
}

constexpr std::string_view trust_note =
    "No measurement stands behind an unmeasured kernel itself; docs/accuracy.md says how near "
    "other Ascend C programs come.";

bool has_own_kernel(const ProgramRun& run) {
  return std::ranges::any_of(run.kernels,
                             [](const KernelProfile& it) { return !it.lines.empty(); });
}

}  // namespace

double total_us(const KernelProfile& kernel) {
  return std::accumulate(kernel.launches.begin(), kernel.launches.end(), 0.0,
                         [](double sum, const KernelProfile::Span& it) { return sum + it.us; });
}

std::string place_of(const LineCounters& line) {
  const std::string name = std::filesystem::path(line.file).filename();
  return line.line == 0 ? name : fmt::format("{}:{}", name, line.line);
}

std::string program_text(const ProgramRun& run) {
  std::string text =
      fmt::format("\nnpusim: {}\n\n{}", printable(headline(run)), kernel_table(run).text());
  const auto add_paragraph = [&](std::string_view words, std::string_view lead) {
    for (const std::string& line : wrap_words(printable(words), report_columns - lead.size())) {
      text += fmt::format("{}{}\n", std::exchange(lead, lead.empty() ? "" : "  "), line);
    }
  };
  std::size_t shown = 0;
  for (const KernelProfile& kernel : run.kernels) {
    if (kernel.lines.empty() || ++shown > kernels_in_text) continue;
    text += line_table(kernel, run.request.chip, lines_in_text, nullptr).text();
    const Sentences advice = advice_for(kernel, run.request.chip);
    for (const std::string& sentence : advice) add_paragraph(sentence, "- ");
    if (!advice.empty()) text += '\n';
  }
  if (shown > kernels_in_text) text += "--html has the lines of all kernels.\n";
  if (shown > 0) add_paragraph(trust_note, "");
  return text;
}

std::string program_html(const ProgramRun& run) {
  const Chip& chip = run.request.chip;
  HtmlPage page(run.command, fmt::format("{} at {} MHz, with {} vector cores", chip.name,
                                         chip.clock_mhz, chip.vector_cores));
  Sentences verdict{headline(run)};
  append(verdict, run.faults);
  for (const std::string& warning : run.warnings) verdict.push_back("Warning: " + warning);
  if (!run.kernels.empty()) append(verdict, advice_for(run.kernels.front(), chip));
  page.verdict(verdict, !run.faults.empty());
  page.table(kernel_table(run));
  if (has_own_kernel(run)) page.paragraph(trust_note);
  if (launch_count(run) > 1) page.chart(to_svg(launch_chart(run)));
  Sources sources;
  for (const KernelProfile& kernel : run.kernels) {
    if (kernel.lines.empty()) continue;
    page.table(line_table(kernel, chip, kernel.lines.size(), &sources));
    if (&kernel != &run.kernels.front()) {
      for (const std::string& sentence : advice_for(kernel, chip)) page.paragraph(sentence);
    }
    page.chart(to_svg(line_chart(kernel, chip)),
               "Pipes work side by side, so the bars add up to more than the launch.");
  }
  return page.html();
}

}  // namespace npusim
