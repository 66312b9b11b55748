// Tells the rows of a sweep from those of a run, and sums them up as that command did.
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/file_bytes.hpp"
#include "base/text_file.hpp"
#include "testbench/studies/summaries.hpp"
#include "testbench/studies/sweep/saved_sweep.hpp"

namespace npusim {

SavedReport report_saved_file(const std::string& path, const SummaryOptions& options) {
  const std::string name = input_name(path);
  RunSummary run{options.count_matmul_operands};
  SweepReader sweep_reader;
  std::optional<bool> is_sweep;
  const std::string text = read_text_file(path, max_saved_file_bytes);
  const SavedLayout layout = read_saved_file(text, name, [&](const SavedRecord& record) {
    const bool swept = record.fields.contains("point");
    if (swept != is_sweep.value_or(swept)) fail("rows of a sweep and of a run are mixed here");
    if (record.fields.contains("kind") || !record.fields.contains("status")) {
      fail("report reads the rows of `sweep` and of `run --json`, and this is none");
    }
    swept ? sweep_reader.add(record) : run.add(read_timed_row(record.fields));
    is_sweep = swept;
  });
  if (!is_sweep) fail("{} holds no results", name);
  const bool cut_short = layout.torn_line > 0;
  const std::string torn =
      fmt::format("The file is cut short: line {} is left out.", layout.torn_line);
  if (!*is_sweep) {
    if (cut_short) run.remarks.push_back(torn);
    return {run.text(), run.html("Results in " + name), cut_short};
  }
  SavedSweep sweep = sweep_reader.finish(layout);
  if (cut_short) sweep.remarks.push_back(torn);
  return {sweep_text(sweep, options), sweep_html(sweep, options), cut_short, std::move(sweep)};
}

}  // namespace npusim
