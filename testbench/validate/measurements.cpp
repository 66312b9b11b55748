#include "testbench/validate/measurements.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/saved/csv_table.hpp"
#include "testbench/validate/profiler_ops.hpp"
#include "testbench/validate/score.hpp"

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

  Measurements read() && {
    for (const CsvRow& row : table_.rows()) read_row(row);
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      for (const auto& [key, values] : samples_[i]) {
        result_.workload.cases[i].measured.values[key] = percentile(values, 50);
      }
    }
    result_.likely_chip = likely_chip();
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

  void read_row(const CsvRow& row) {
    const auto skip = [&](std::string reason, bool failed) {
      result_.skipped.push_back(
          {origin(row), std::string(cell(row, type_)), std::move(reason), failed});
    };
    // Trailing empty cells come and go; anything else out of line would shift the columns.
    const auto spare = row.cells.begin() + std::min(row.cells.size(), table_.width());
    if (row.cells.size() <= *output_shapes_ ||
        !std::all_of(spare, row.cells.end(), [](const auto& text) { return text.empty(); })) {
      return skip(
          fmt::format("it has {} cells, but the header has {}", row.cells.size(), table_.width()),
          row.cells.size() > *duration_);
    }
    note_clock(row);
    if (to_lower(cell(row, core_)).ends_with("cpu")) return skip("it ran on the AI CPU", false);
    try {
      const RebuiltStep rebuilt =
          rebuild_step({cell(row, type_), cell(row, input_shapes_), cell(row, input_types_),
                        cell(row, input_formats_), cell(row, output_shapes_),
                        cell(row, output_types_), cell(row, output_formats_)});
      if (positive(row, duration_) == 0) {
        return skip(fmt::format("its duration '{}' is not a positive number", cell(row, duration_)),
                    true);
      }
      add_sample(row, case_index(row, rebuilt));
    } catch (const Error& error) {
      skip(error.what(), false);
    }
  }

  std::size_t case_index(const CsvRow& row, const RebuiltStep& rebuilt) {
    std::vector<Case>& cases = result_.workload.cases;
    std::vector<std::size_t>& alike = by_output_[output_shape(rebuilt.step.op)];
    for (const std::size_t index : alike) {
      if (*cases[index].step() != rebuilt.step) continue;
      ++cases[index].count;
      return index;
    }
    const std::string_view kernel = op_name(rebuilt.step.op);
    Case item{.name = fmt::format("{}#{}", kernel, ++cases_of_kernel_[kernel]),
              .origin = origin(row),
              .job = rebuilt.step};
    item.measured.assumed = rebuilt.guess;
    alike.push_back(cases.size());
    cases.push_back(std::move(item));
    samples_.emplace_back();
    return alike.back();
  }

  void add_sample(const CsvRow& row, std::size_t index) {
    auto& samples = samples_[index];
    samples["us"].push_back(positive(row, duration_));
    if (positive(row, blocks_) > 0) samples["blocks"].push_back(positive(row, blocks_));
    const bool on_vector_cores = positive(row, counters_.front().vector_core) > 0;
    for (const Counter& counter : counters_) {
      const double us = positive(row, on_vector_cores ? counter.vector_core : counter.any_core);
      if (us > 0) samples[counter.key].push_back(us);
    }
  }

  // Cycles are summed over the cores and times are means, so their ratio is the clock times the
  // cores at work.
  void note_clock(const CsvRow& row) {
    const double us = positive(row, counters_.front().vector_core);
    const double blocks = positive(row, blocks_);
    const double cycles = positive(row, vector_cycles_);
    if (us == 0 || blocks == 0 || cycles == 0) return;
    clocks_mhz_.push_back(cycles / us / blocks);
    most_cycles_per_us_ = std::max(most_cycles_per_us_, cycles / us);
  }

  std::string likely_chip() const {
    if (clocks_mhz_.empty()) return "";
    const double clock_mhz = percentile(clocks_mhz_, 50);
    const double cores = std::round(most_cycles_per_us_ / clock_mhz);
    std::vector<std::string> matches;
    for (const std::string& name : chip_preset_names()) {
      const Chip chip = load_chip(name);
      if (std::abs(chip.clock_mhz / clock_mhz - 1) < 0.01 &&
          static_cast<double>(chip.vector_cores) == cores) {
        matches.push_back(name);
      }
    }
    return matches.size() == 1 ? matches.front() : "";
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
  ColumnIndex input_shapes_ = table_.column({"Input Shapes"});
  ColumnIndex input_types_ = table_.column({"Input Data Types"});
  ColumnIndex input_formats_ = table_.column({"Input Formats"});
  ColumnIndex output_shapes_ = table_.column({"Output Shapes"});
  ColumnIndex output_types_ = table_.column({"Output Data Types"});
  ColumnIndex output_formats_ = table_.column({"Output Formats"});
  ColumnIndex vector_cycles_ = table_.column({"aiv_total_cycles"});
  std::vector<Counter> counters_ = {
      {"core_us", table_.column({"aiv_time(us)"}), table_.column({"aicore_time(us)"})},
      pipe_counter("scalar_us", "scalar"),
      pipe_counter("vector_us", "vec"),
      pipe_counter("mte2_us", "mte2"),
      pipe_counter("mte3_us", "mte3")};

  Measurements result_;
  std::vector<std::map<std::string, std::vector<double>>> samples_;  // for each case
  std::map<Dims, std::vector<std::size_t>> by_output_;
  std::map<std::string_view, int> cases_of_kernel_;
  std::vector<double> clocks_mhz_;
  double most_cycles_per_us_ = 0;
};

}  // namespace

std::optional<Measurements> parse_profiler_csv(std::string_view text, const std::string& name) {
  try {
    std::optional<CsvTable> table = CsvTable::parse(text, duration_names);
    if (!table) return std::nullopt;
    return ProfilerReader(std::move(*table), name).read();
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
}

Measurements load_measurements(const std::string& path) {
  const std::string text = read_text_file(path);
  const std::string name = path == "-" ? "standard input" : path;
  const bool is_json = trim(text).starts_with('{') || trim(text).starts_with('[');
  if (!is_json) {
    if (auto measurements = parse_profiler_csv(text, name)) return std::move(*measurements);
    if (text.find("measured_us") == std::string::npos) {
      fail(
          "{} holds neither cases with measured_us nor a profiler's table, which has a column "
          "'Duration(us)' or 'Task Duration(us)'",
          name);
    }
  }
  return {.workload = parse_workload(text, name, path.substr(0, path.rfind('/') + 1))};
}

}  // namespace npusim
