// Chips side by side.
#include <nlohmann/json.hpp>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/report/table.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/summaries.hpp"

namespace npusim {

std::string chips_text(const std::vector<Chip>& chips) {
  Table table;
  for (const Chip& chip : chips) {
    table.next_row();
    table.add("chip", {chip.name + (chip.name == default_chip_name ? " (default)" : "")});
    for (const char* key : {"clock_mhz", "vector.cores", "cube.cores", "ub.kib", "l2.mib",
                            "hbm.gib", "hbm.gb_per_s"}) {
      const std::string value = format_parameter(chip, find_parameter(key));
      table.add(key, {value, std::stod(value)});
    }
  }
  return table.text() + "`npusim chips NAME` prints every parameter of one.\n";
}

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

}  // namespace npusim
