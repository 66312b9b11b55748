// npusim chips: lists the presets, or prints one chip whole.
#include <nlohmann/json.hpp>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/report/table.hpp"
#include "testbench/run/result_json.hpp"

namespace npusim {
namespace {

std::string chips_json(const std::vector<Chip>& chips) {
  std::string lines;
  for (const Chip& chip : chips) {
    nlohmann::ordered_json row{{"name", chip.name}, {"hash", parameter_hash(chip)}};
    for (const Parameter& parameter : chip_parameters()) {
      row[std::string(parameter.key)] =
          nlohmann::ordered_json::parse(format_parameter(chip, parameter));
    }
    lines += json_line(row);
  }
  return lines;
}

std::string chips_table(const std::vector<Chip>& chips) {
  const std::vector<std::string_view> keys{"clock_mhz", "vector.cores", "cube.cores",  "ub.kib",
                                           "l2.mib",    "hbm.gib",      "hbm.gb_per_s"};
  std::vector<Column> columns{{"chip"}};
  for (const std::string_view key : keys) columns.push_back({std::string(key), Align::right});
  Table table(columns);
  for (const Chip& chip : chips) {
    std::vector<std::string> cells{chip.name +
                                   (chip.name == default_chip_name ? " (default)" : "")};
    for (const std::string_view key : keys) {
      cells.push_back(format_parameter(chip, find_parameter(key)));
    }
    table.add_row(cells);
  }
  return table.text() + "\n`npusim chips NAME` prints every parameter of one.\n";
}

int chips(const Arguments& arguments) {
  const bool one = arguments.has("NAME");
  std::vector<Chip> chosen;
  for (const std::string& name : one ? arguments.list("NAME") : chip_preset_names()) {
    apply_settings(chosen.emplace_back(load_chip(name)), arguments.list("--set"));
  }
  if (arguments.has("--json")) {
    print_output(chips_json(chosen));
  } else {
    print_output(one ? format_chip(chosen.front()) : chips_table(chosen));
  }
  return ExitStatus::success;
}

}  // namespace

Command chips_command() {
  return {.name = "chips",
          .summary = "List the presets, or print one whole, as a file that --chip accepts",
          .options = common_options({"--set"}, {{"NAME", "", "A preset, or a chip's TOML file"},
                                                {"--json", "", "Print one line of JSON a chip"}}),
          .footer = "Example:\n  npusim chips 910b2 --set vector.cores=64 > wide.toml",
          .run = chips};
}

}  // namespace npusim
