#include "testbench/studies/validate/measurements.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "testbench/studies/saved/csv_table.hpp"
#include "testbench/studies/validate/profiler_ops.hpp"
#include "testbench/studies/validate/score.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

using ColumnIndex = std::optional<std::size_t>;

const ColumnNames duration_names = {"Duration(us)", "Task Duration(us)"};

// Where vector cores are apart from cube cores, their counters start with "aiv_".
struct Counter {
  std::string key;  // in Measurement::values
  ColumnIndex vector_core;
  ColumnIndex any_core;
};

struct ProfiledRow {
  const CsvRow* row;
  RebuiltStep rebuilt;
  std::string work;                 // equal for launches of one step
  std::optional<double> miss_rate;  // of the instruction cache
};

class ProfilerReader {
 public:
  ProfilerReader(CsvTable table, const std::string& name) : table_(std::move(table)) {
    result_.workload.name = name;
    if (!type_) fail("there is no column 'Type' or 'OP Type'");
    if (!input_shapes_ || !input_types_ || !output_shapes_) {
      fail("the columns of shapes and data types are missing; profile at level 1 or above");
    }
    std::vector<std::size_t> times = {*duration_};
    for (const Counter& counter : counters_) {
      if (counter.vector_core) times.push_back(*counter.vector_core);
      if (counter.any_core) times.push_back(*counter.any_core);
    }
    table_.learn_decimal_mark(times);
  }

  Measurements read(const RunOptions& options) && {
    std::vector<CycleCount> counts;
    for (const CsvRow& row : table_.rows()) {
      std::ranges::copy(cycle_counts(row), std::back_inserter(counts));
    }
    const ProfiledChip& profiled =
        result_.profiled.emplace(identify_chip(counts, options.chip, options.settings));
    for (const CsvRow& row : table_.rows()) read_row(row, profiled.chip);
    for (const ProfiledRow& launch : launches_) add_sample(*launch.row, case_index(launch));
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      for (const auto& [key, values] : samples_[i]) {
        result_.workload.cases[i].measured.values[key] = percentile(values, 50);
      }
    }
    return std::move(result_);
  }

 private:
  static std::string_view cell(const CsvRow& row, ColumnIndex column) {
    return column && *column < row.cells.size() ? row.cells[*column] : std::string_view();
  }
  double positive(const CsvRow& row, ColumnIndex column) const {
    return std::max(0.0, table_.number(cell(row, column)).value_or(0));
  }
  std::string origin(const CsvRow& row) const {
    return fmt::format("{}, line {}", result_.workload.name, row.line);
  }

  // Trailing empty cells come and go; anything else out of line would shift the columns.
  bool is_in_line(const CsvRow& row) const {
    const auto spare = row.cells.begin() + std::min(row.cells.size(), table_.width());
    return row.cells.size() > *output_shapes_ &&
           std::all_of(spare, row.cells.end(), [](const auto& text) { return text.empty(); });
  }

  void read_row(const CsvRow& row, const Chip& chip) {
    const auto skip = [&](std::string reason, bool failed) {
      result_.skipped.push_back(
          {origin(row), std::string(cell(row, type_)), std::move(reason), failed});
    };
    if (!is_in_line(row)) {
      // A cell or two may be a title or a remark.
      return skip(
          fmt::format("it has {} cells, but the header has {}", row.cells.size(), table_.width()),
          row.cells.size() > std::max<std::size_t>(std::min(*type_, *duration_), 1));
    }
    try {
      const RebuiltStep rebuilt =
          rebuild_step({cell(row, type_), cell(row, input_shapes_), cell(row, input_types_),
                        cell(row, input_formats_), cell(row, output_shapes_),
                        cell(row, output_types_), cell(row, output_formats_)});
      if (positive(row, duration_) == 0) {
        return skip(fmt::format("its duration '{}' is not a positive number", cell(row, duration_)),
                    true);
      }
      if (!std::ranges::all_of(cycle_counts(row), [&](const auto& it) { return it.fits(chip); })) {
        return skip(fmt::format("its cycle counts show another clock than the other rows' {} MHz",
                                chip.clock_mhz),
                    true);
      }
      const std::optional<double> rate = miss_rate(row);
      launches_.push_back({&row, rebuilt, work_of(rebuilt.step), rate});
      double& highest = highest_miss_rates_[launches_.back().work];
      highest = std::max(highest, rate.value_or(0));
    } catch (const Error& error) {
      skip(error.what(), false);
    }
  }

  bool on_vector_cores(const CsvRow& row) const {
    return positive(row, counters_.front().vector_core) > 0;
  }
  bool on_ai_cpu(const CsvRow& row) const { return to_lower(cell(row, core_)).ends_with("cpu"); }

  std::optional<double> miss_rate(const CsvRow& row) const {
    if (on_ai_cpu(row)) return std::nullopt;
    return table_.number(cell(row, on_vector_cores(row) ? vector_miss_rate_ : any_miss_rate_));
  }

  static std::string work_of(const Step& step) {
    return op_to_json(step.op).dump() + std::string(dtype_name(step.dtype));
  }

  // A launch whose code is partly in the cache has few misses beside the others of its shape.
  std::optional<CodeState> code_state(const ProfiledRow& launch) const {
    if (!launch.miss_rate) return std::nullopt;
    const double highest = highest_miss_rates_.at(launch.work);
    const bool warm = *launch.miss_rate == 0 || 3 * *launch.miss_rate < highest;
    return warm ? CodeState::warm : CodeState::cold;
  }

  std::size_t case_index(const ProfiledRow& launch) {
    const auto& [csv_row, rebuilt, work, rate] = launch;
    const CsvRow& row = *csv_row;
    const std::optional<CodeState> code = code_state(launch);
    const bool compiled_in = to_lower(cell(row, op_state_)) == "static";
    std::vector<Case>& cases = result_.workload.cases;
    const auto [place, is_new] =
        case_places_.try_emplace({work, code, compiled_in, on_ai_cpu(row)}, cases.size());
    if (!is_new) {
      ++cases[place->second].count;
      return place->second;
    }
    const std::string_view kernel = op_name(rebuilt.step.op);
    Case item{.name = fmt::format("{}#{}", kernel, ++cases_of_kernel_[kernel]),
              .origin = origin(row),
              .job = rebuilt.step};
    item.measured.assumed = rebuilt.guess;
    if (on_ai_cpu(row)) item.measured.unit = "ai_cpu";
    item.code = code;
    if (compiled_in) item.mode = LaunchMode::graph;
    cases.push_back(std::move(item));
    samples_.emplace_back();
    return place->second;
  }

  void add_sample(const CsvRow& row, std::size_t index) {
    auto& samples = samples_[index];
    samples["us"].push_back(positive(row, duration_));
    if (on_ai_cpu(row)) return;
    if (positive(row, blocks_) > 0) samples["blocks"].push_back(positive(row, blocks_));
    const bool vector = on_vector_cores(row);
    for (const Counter& counter : counters_) {
      const double us = positive(row, vector ? counter.vector_core : counter.any_core);
      if (us > 0) samples[counter.key].push_back(us);
    }
  }

  // Block Dim counts the blocks on the kind of core that leads a mixed kernel, and Mix Block Dim
  // those on the other kind.
  std::vector<CycleCount> cycle_counts(const CsvRow& row) const {
    if (!is_in_line(row)) return {};
    const std::string core = to_lower(cell(row, core_));
    const Counter& time = counters_.front();
    const bool cube_leads =
        core == "mix_aic" || (core != "mix_aiv" && positive(row, cube_cycles_) > 0);
    std::vector<CycleCount> counts;
    const auto add = [&](bool on_cube, ColumnIndex blocks, ColumnIndex cycles, ColumnIndex us) {
      const CycleCount count{on_cube, positive(row, blocks), positive(row, cycles),
                             positive(row, us)};
      if (count.blocks >= 1 && count.cycles > 0 && count.us > 0) counts.push_back(count);
    };
    add(true, cube_leads ? blocks_ : mix_blocks_, cube_cycles_, time.any_core);
    // It is the cycles' share of what all cube cores offer in the task's duration. Under 1% it has
    // too few digits.
    const double percent = positive(row, cube_percent_);
    if (!counts.empty() && cube_leads && percent >= 1 && positive(row, duration_) > 0) {
      counts.back().capacity_mhz = counts.back().cycles / positive(row, duration_) / percent * 100;
    }
    add(false, cube_leads ? mix_blocks_ : blocks_, vector_cycles_, time.vector_core);
    // One sum over both kinds of core tells nothing about either.
    if (!core.starts_with("mix")) add(core == "ai_core", blocks_, any_cycles_, time.any_core);
    return counts;
  }

  Counter pipe_counter(const std::string& key, const std::string& pipe) const {
    const std::string name = pipe + "_time(us)";
    return {key, table_.column({"aiv_" + name}), table_.column({name, "aic_" + name})};
  }

  CsvTable table_;
  ColumnIndex type_ = table_.column({"Type", "OP Type"});
  ColumnIndex core_ = table_.column({"Accelerator Core", "Task Type"});
  ColumnIndex duration_ = table_.column(duration_names);
  ColumnIndex blocks_ = table_.column({"Block Dim", "Block Num"});
  ColumnIndex mix_blocks_ = table_.column({"Mix Block Dim", "Mix Block Num"});
  ColumnIndex input_shapes_ = table_.column({"Input Shapes"});
  ColumnIndex input_types_ = table_.column({"Input Data Types"});
  ColumnIndex input_formats_ = table_.column({"Input Formats"});
  ColumnIndex output_shapes_ = table_.column({"Output Shapes"});
  ColumnIndex output_types_ = table_.column({"Output Data Types"});
  ColumnIndex output_formats_ = table_.column({"Output Formats"});
  ColumnIndex vector_cycles_ = table_.column({"aiv_total_cycles"});
  ColumnIndex cube_cycles_ = table_.column({"aic_total_cycles"});
  ColumnIndex cube_percent_ = table_.column({"cube_utilization(%)"});
  ColumnIndex any_cycles_ = table_.column({"total_cycles"});
  ColumnIndex op_state_ = table_.column({"OP State"});
  ColumnIndex vector_miss_rate_ = table_.column({"aiv_icache_miss_rate"});
  ColumnIndex any_miss_rate_ = table_.column({"icache_miss_rate", "aic_icache_miss_rate"});
  std::vector<Counter> counters_ = {
      {"core_us", table_.column({"aiv_time(us)"}), table_.column({"aicore_time(us)"})},
      pipe_counter("scalar_us", "scalar"),
      pipe_counter("vector_us", "vec"),
      pipe_counter("mte2_us", "mte2"),
      pipe_counter("mte3_us", "mte3")};

  Measurements result_;
  std::vector<std::map<std::string, std::vector<double>>> samples_;  // for each case
  std::vector<ProfiledRow> launches_;
  std::map<std::string, double> highest_miss_rates_;
  std::map<std::tuple<std::string, std::optional<CodeState>, bool, bool>, std::size_t> case_places_;
  std::map<std::string_view, int> cases_of_kernel_;
};

// Whether a last line, which has no line end, stops inside quotes or before the table's last cell.
bool is_cut_short(std::string_view line, const CsvTable& table) {
  bool quoted = false;
  std::size_t cells = 1;
  for (const char c : line) {
    if (c == '"') quoted = !quoted;
    if (c == table.delimiter() && !quoted) ++cells;
  }
  return !trim(line).empty() && (quoted || cells < table.width());
}

std::string_view whole_lines(std::string_view text) { return text.substr(0, text.rfind('\n') + 1); }

}  // namespace

std::optional<Measurements> parse_profiler_csv(std::string_view text, const std::string& name,
                                               const RunOptions& options) {
  try {
    const std::string_view lines = whole_lines(text);
    std::optional<CsvTable> table = CsvTable::parse(lines, duration_names);
    const bool cut = table && is_cut_short(text.substr(lines.size()), *table);
    if (!cut && lines.size() < text.size()) table = CsvTable::parse(text, duration_names);
    if (!table) return std::nullopt;
    Measurements measurements = ProfilerReader(std::move(*table), name).read(options);
    if (cut) {
      measurements.skipped.push_back(
          {fmt::format("{}, line {}", name, std::ranges::count(lines, '\n') + 1), "",
           "the file is cut short, so launches may be missing", true});
    }
    return measurements;
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
}

Measurements load_measurements(const std::string& path, const RunOptions& options) {
  const SalvagedText file = salvage_text_file(path);
  const std::string& text = file.text;
  const std::string name = path == "-" ? "standard input" : path;
  const bool is_json = trim(text).starts_with('{') || trim(text).starts_with('[');
  if (!is_json) {
    // A stream may stop inside a row's last number.
    const std::string_view rows = file.loss.empty() ? std::string_view(text) : whole_lines(text);
    if (std::optional<Measurements> measurements = parse_profiler_csv(rows, name, options)) {
      if (!file.loss.empty()) measurements->skipped.push_back({name, "", file.loss, true});
      return std::move(*measurements);
    }
    if (text.find("measured_us") == std::string::npos) {
      if (!file.loss.empty()) fail("{}: {}", name, file.loss);
      fail(
          "{} holds neither cases with measured_us nor a profiler's table, which has a column "
          "'Duration(us)' or 'Task Duration(us)'",
          name);
    }
  }
  return {.workload = parse_salvaged_workload(file, name, path.substr(0, path.rfind('/') + 1))};
}

}  // namespace npusim
