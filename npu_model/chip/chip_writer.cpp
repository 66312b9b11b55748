// Writes a chip as a TOML file.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/draws.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

std::string toml_string(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

std::string fitted_list(const Chip& chip) {
  std::string text = "fitted = [\n";
  for (const std::string& key : chip.fitted_keys) text += fmt::format("  \"{}\",\n", key);
  return text + "]\n";
}

std::string_view origin_name(Origin origin) {
  switch (origin) {
    case Origin::documented: return "documented";
    case Origin::measured: return "measured";
    case Origin::fitted: return "fitted";
    case Origin::assumed: break;
  }
  return "assumed";
}

// A chip of another family borrows what was measured or fitted on the 910B, unless it refits it.
Origin origin_on(const Chip& chip, const Parameter& parameter, bool is_default_family) {
  if (std::ranges::count(chip.fitted_keys, parameter.key) > 0) return Origin::fitted;
  if (is_default_family || parameter.origin == Origin::documented) return parameter.origin;
  return Origin::assumed;
}

}  // namespace

std::string format_chip(const Chip& chip, bool with_ranges) {
  const bool is_default_family = chip.family == load_chip(default_chip_name).family;
  std::string text =
      fmt::format("# Parameter hash {}\nextends = {}\nname = {}\nfamily = {}\n{}",
                  parameter_hash(chip), toml_string(chip.preset), toml_string(chip.name),
                  toml_string(chip.family), fitted_list(chip));
  std::string_view section;
  for (const Parameter& parameter : chip_parameters()) {
    const auto dot = parameter.key.find('.');
    if (dot != std::string_view::npos && parameter.key.substr(0, dot) != section) {
      section = parameter.key.substr(0, dot);
      text += fmt::format("\n[{}]\n", section);
    }
    const std::string setting =
        fmt::format("{} = {}", parameter.key.substr(dot + 1), format_parameter(chip, parameter));
    const auto [least, most] = plausible_range(chip, parameter);
    const std::string range =
        with_ranges && least < most ? fmt::format("; {} to {}", least, most) : "";
    text += fmt::format("{:32} # {} ({}{}{}{})\n", setting, parameter.description, parameter.unit,
                        parameter.unit.empty() ? "" : "; ",
                        origin_name(origin_on(chip, parameter, is_default_family)), range);
  }
  return text;
}

}  // namespace npusim
