// npusim chips: lists the presets, or prints one chip whole.
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/studies/chip_list.hpp"

namespace npusim {
namespace {

int chips(const Arguments& arguments) {
  const bool one = arguments.has("NAME");
  std::vector<Chip> chosen;
  for (const std::string& name : one ? arguments.list("NAME") : chip_preset_names()) {
    apply_settings(chosen.emplace_back(load_chip(name)), arguments.list("--set"));
  }
  if (arguments.has("--json")) {
    print_output(chips_json(chosen));
  } else {
    print_output(one ? format_chip(chosen.front()) : chips_text(chosen));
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
