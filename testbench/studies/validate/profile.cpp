#include "testbench/studies/validate/profile.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/file_bytes.hpp"
#include "base/text.hpp"
#include "testbench/studies/saved/csv_table.hpp"
#include "testbench/studies/validate/wanted_file.hpp"

namespace npusim {
namespace {

using ColumnIndex = std::optional<std::size_t>;

const ColumnNames type_names = {"Type", "OP Type"};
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
    result_.name = name;
    if (!input_shapes_ && !input_types_ && !output_shapes_) fail("{}", level_advice);
    for (const auto& [column, title] : {std::pair{input_shapes_, "Input Shapes"},
                                        {input_types_, "Input Data Types"},
                                        {output_shapes_, "Output Shapes"}}) {
      if (!column) fail("there is no column '{}'", title);
    }
    std::vector<std::size_t> times = {*duration_};
    for (const Counter& counter : counters_) {
      if (counter.vector_core) times.push_back(*counter.vector_core);
      if (counter.any_core) times.push_back(*counter.any_core);
    }
    table_.learn_decimal_mark(times);
  }

  Profile read(const RunOptions& options) && {
    std::vector<CycleCount> counts;
    for (const CsvRow& row : table_.rows()) {
      std::ranges::copy(cycle_counts(row), std::back_inserter(counts));
    }
    result_.chip = identify_chip(counts, options.chip, options.settings);
    for (const CsvRow& row : table_.rows()) read_row(row);
    const auto lacks_operands = [&](const CsvRow& row) {
      return is_in_line(row) && cell(row, input_types_).empty();
    };
    if (result_.launches.empty() && std::ranges::count_if(table_.rows(), lacks_operands) > 0) {
      fail("{}", level_advice);
    }
    const auto is_rebuilt = [](const ProfiledRow& it) { return it.work->step.has_value(); };
    if (!output_types_ && !std::ranges::all_of(result_.launches, is_rebuilt)) {
      result_.skipped.push_back(
          {result_.name, "", "there is no column 'Output Data Types', which most operators need",
           true});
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

  // Trailing empty cells come and go; anything else out of line would shift the columns.
  bool is_in_line(const CsvRow& row) const {
    const auto spare = row.cells.begin() + std::min(row.cells.size(), table_.width());
    return row.cells.size() > *output_shapes_ &&
           std::all_of(spare, row.cells.end(), [](const auto& text) { return text.empty(); });
  }

  void read_row(const CsvRow& row) {
    const auto skip = [&](std::string reason, bool failed) {
      result_.skipped.push_back(
          {result_.origin(row.line), std::string(cell(row, type_)), std::move(reason), failed});
    };
    const auto is_empty = [&](ColumnIndex column) { return cell(row, column).empty(); };
    if (!is_in_line(row)) {
      // A cell or two may be a title or a remark.
      skip(fmt::format("it has {} cells, but the header has {}", row.cells.size(), table_.width()),
           row.cells.size() > std::max<std::size_t>(std::min(*type_, *duration_), 1));
    } else if (std::ranges::all_of(std::array{core_, input_types_, output_shapes_}, is_empty) &&
               !communicates(row)) {
      skip("it has neither a core nor operands, as a row of totals", false);
    } else if (is_empty(type_)) {
      skip("it names no operator", true);
    } else {
      add_launch(row);
    }
  }

  void add_launch(const CsvRow& row) {
    ProfiledRow& launch = result_.launches.emplace_back(
        ProfiledRow{.line = row.line,
                    .work = work_of(row),
                    .us = positive(row, duration_),
                    .fault = fault_of(row),
                    .communicates = communicates(row),
                    .on_ai_cpu = to_lower(cell(row, core_)).ends_with("cpu"),
                    .compiled_in = to_lower(cell(row, op_state_)) == "static",
                    .start_us = table_.number(cell(row, start_)),
                    .task = table_.number(cell(row, task_)),
                    .device = std::string(cell(row, device_)),
                    .stream = std::string(cell(row, stream_))});
    if (launch.on_ai_cpu) return;
    const bool vector = positive(row, counters_.front().vector_core) > 0;
    launch.miss_rate = table_.number(cell(row, vector ? vector_miss_rate_ : any_miss_rate_));
    if (positive(row, blocks_) > 0) launch.counters["blocks"] = positive(row, blocks_);
    for (const Counter& counter : counters_) {
      const double us = positive(row, vector ? counter.vector_core : counter.any_core);
      if (us > 0) launch.counters[counter.key] = us;
    }
  }

  std::shared_ptr<const ProfiledWork> work_of(const CsvRow& row) {
    const std::array cells{cell(row, type_),           cell(row, input_shapes_),
                           cell(row, input_types_),    cell(row, input_formats_),
                           cell(row, output_shapes_),  cell(row, output_types_),
                           cell(row, output_formats_), cell(row, core_)};
    std::shared_ptr<const ProfiledWork>& work = works_[cells];
    if (!work) {
      work = std::make_shared<ProfiledWork>(
          rebuild_work({cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6]}));
    }
    return work;
  }

  std::string fault_of(const CsvRow& row) const {
    if (positive(row, duration_) == 0) {
      return fmt::format("its duration '{}' is not a positive number", cell(row, duration_));
    }
    const Chip& chip = result_.chip.chip;
    if (std::ranges::all_of(cycle_counts(row), [&](const auto& it) { return it.fits(chip); })) {
      return "";
    }
    return fmt::format("its cycle counts show another clock than the other rows' {} MHz",
                       chip.clock_mhz);
  }

  // A collective may also run as a kernel of the AI CPU or of the vector cores.
  bool communicates(const CsvRow& row) const {
    const std::string core = to_lower(cell(row, core_));
    const std::string type = to_lower(cell(row, type_));
    return core == "communication" || core.starts_with("hccl") || type.starts_with("hcom") ||
           type.starts_with("hccl") || type.ends_with("aicpukernel");
  }

  // Block Num counts the blocks on the kind of core that leads a mixed kernel, and Mix Block Num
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
  ColumnIndex type_ = table_.column(type_names);
  ColumnIndex core_ = table_.column({"Accelerator Core", "Task Type"});
  ColumnIndex duration_ = table_.column(duration_names);
  ColumnIndex start_ = table_.column({"Start Time(us)", "Task Start Time(us)"});
  ColumnIndex task_ = table_.column({"Task ID"});
  ColumnIndex stream_ = table_.column({"Stream ID"});
  ColumnIndex device_ = table_.column({"Device_id"});
  ColumnIndex blocks_ = table_.column({"Block Num", "Block Dim"});
  ColumnIndex mix_blocks_ = table_.column({"Mix Block Num", "Mix Block Dim"});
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

  Profile result_;
  std::map<std::array<std::string_view, 8>, std::shared_ptr<const ProfiledWork>> works_;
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

std::string Profile::origin(std::int64_t line) const {
  return fmt::format("{}, line {}", name, line);
}

SkippedRow Profile::skipping(const ProfiledRow& launch, std::string reason, bool failed) const {
  return {origin(launch.line), launch.work->type, std::move(reason), failed};
}

std::optional<Profile> parse_profile(std::string_view text, const std::string& name,
                                     const RunOptions& options) {
  try {
    const std::string_view lines = whole_lines(text);
    std::optional<CsvTable> table = CsvTable::parse(lines, duration_names);
    const bool cut = table && is_cut_short(text.substr(lines.size()), *table);
    if (!cut && lines.size() < text.size()) table = CsvTable::parse(text, duration_names);
    if (!table) return std::nullopt;
    if (!table->column(type_names)) {
      fail("{}", wanted_file_message(text,
                                     "there is no column 'Type' or 'OP Type', as at level 0; "
                                     "profile at level 1 or above"));
    }
    Profile profile = ProfilerReader(std::move(*table), name).read(options);
    if (cut) {
      profile.skipped.push_back({profile.origin(std::ranges::count(lines, '\n') + 1), "",
                                 "the file is cut short, so launches may be missing", true});
    }
    return profile;
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
}

std::optional<Profile> salvaged_profile(const SalvagedText& file, const std::string& name,
                                        const RunOptions& options) {
  // A stream may stop inside a row's last number.
  const std::string_view rows =
      file.loss.empty() ? std::string_view(file.text) : whole_lines(file.text);
  std::optional<Profile> profile = parse_profile(rows, name, options);
  if (!profile) return profile;
  const std::vector<ProfiledRow>& launches = profile->launches;
  if (!std::ranges::all_of(launches, &ProfiledRow::communicates) &&
      std::ranges::all_of(launches, [](const auto& it) { return it.work->lacks_shapes; })) {
    fail("{}: {}", name, level_advice);
  }
  if (!file.loss.empty()) profile->skipped.push_back({name, "", file.loss, true});
  return profile;
}

Profile load_profile(const std::string& path, const RunOptions& options) {
  const SalvagedText file = read_measured_file(path);
  const std::string name = input_name(path);
  std::optional<Profile> profile = salvaged_profile(file, name, options);
  if (profile) return std::move(*profile);
  if (!file.loss.empty()) fail("{}: {}", name, file.loss);
  fail("{}: {}", name, wanted_file_message(file.text, "it is no profiler's table of launches"));
}

}  // namespace npusim
