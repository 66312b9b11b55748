// Writes a chip as a TOML file.
#include <fmt/core.h>

#include <algorithm>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code < 0x20 || code == 0x7f || c == '"' || c == '\\') {
      quoted += fmt::format("\\u{:04x}", code);
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

std::string fitted_list(const Chip& chip) {
  std::string text = "fitted = [\n";
  for (const std::string& key : chip.fitted_keys) text += fmt::format("  \"{}\",\n", key);
  return text + "]\n";
}

// A chip of another family borrows what was measured or fitted on the 910B, unless it refits it.
Origin origin_on(const Chip& chip, const Parameter& parameter, bool is_default_family) {
  if (std::ranges::count(chip.fitted_keys, parameter.key) > 0) return Origin::fitted;
  if (is_default_family || parameter.origin == Origin::documented) return parameter.origin;
  return Origin::assumed;
}

// Appends a parameter's line, after a heading where it starts a section.
class SectionWriter {
 public:
  void add(const Chip& chip, const Parameter& parameter, std::string_view comment) {
    const auto dot = parameter.key.find('.');
    if (dot != std::string_view::npos && parameter.key.substr(0, dot) != section_) {
      section_ = parameter.key.substr(0, dot);
      text_ += fmt::format("\n[{}]\n", section_);
    }
    const std::string line =
        fmt::format("{} = {}", parameter.key.substr(dot + 1), format_parameter(chip, parameter));
    text_ += comment.empty() ? line + "\n" : fmt::format("{:32} # {}\n", line, comment);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string_view section_;
};

}  // namespace

std::string format_chip(const Chip& chip) {
  const bool is_default_family = chip.family == load_chip(default_chip_name).family;
  SectionWriter writer;
  for (const Parameter& parameter : chip_parameters()) {
    writer.add(chip, parameter,
               fmt::format("{} ({}{}{})", parameter.description, parameter.unit,
                           parameter.unit.empty() ? "" : "; ",
                           origin_name(origin_on(chip, parameter, is_default_family))));
  }
  return fmt::format("# Parameter hash {}\nname = {}\nfamily = {}\n{}{}", parameter_hash(chip),
                     toml_string(chip.name), toml_string(chip.family), fitted_list(chip),
                     writer.text());
}

std::string format_chip_changes(const Chip& chip, std::string_view preset) {
  const Chip base = load_chip(preset);
  std::string text =
      fmt::format("extends = {}\nname = {}\n", toml_string(base.name), toml_string(chip.name));
  if (chip.family != base.family) text += fmt::format("family = {}\n", toml_string(chip.family));
  if (chip.fitted_keys != base.fitted_keys) text += fitted_list(chip);
  SectionWriter writer;
  for (const Parameter& parameter : chip_parameters()) {
    if (parameter.get(chip) != parameter.get(base)) writer.add(chip, parameter, "");
  }
  return text + writer.text();
}

}  // namespace npusim
