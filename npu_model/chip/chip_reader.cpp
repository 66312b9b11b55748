// Reads presets and users' chip files.
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <span>

#include "base/embedded_file.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/migration.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {

std::span<const EmbeddedFile> chip_preset_files();

namespace {

constexpr std::int64_t max_chip_file_bytes = mib;
constexpr std::int64_t max_key_dots = 2000;

// One value of a file, under its whole dotted key in lower case.
struct Entry {
  std::string key;
  const toml::node* value;
};

std::string file_stem(std::string_view path) { return std::filesystem::path(path).stem(); }

// "Ascend910B2" is how the vendor's tools spell a preset's name.
std::string plain_chip_name(std::string_view typed) {
  constexpr std::string_view vendor = "ascend";
  const std::string name = to_lower(trim(typed));
  return name.starts_with(vendor) ? std::string(trim(name.substr(vendor.size()))) : name;
}

const EmbeddedFile* find_preset(std::string_view typed) {
  const std::string file_name = plain_chip_name(typed) + ".toml";
  const auto files = chip_preset_files();
  const auto found = std::ranges::find(files, file_name, &EmbeddedFile::name);
  return found == files.end() ? nullptr : &*found;
}

// Its number and the letter after that: "910b" of "910b4".
std::string_view series_of(std::string_view name) {
  return name.substr(0, std::min(name.find_first_not_of("0123456789"), name.size()) + 1);
}

// A slip of one letter may name quite another chip, so a hint stays within the series.
std::string preset_advice(std::string_view typed) {
  const std::string name = plain_chip_name(typed);
  const std::vector<std::string> names = chip_preset_names();
  std::vector<std::string> related = names;
  std::erase_if(related, [&](const std::string& it) { return series_of(it) != series_of(name); });
  return fmt::format("the presets are {}{}", fmt::join(names, ", "), suggestion(name, related));
}

// toml++ limits how deep values nest, but not dotted keys, and recurses once for each part. A key
// has no two dots in a row, as a comment's leaders do.
void refuse_deep_keys(std::string_view text, std::string_view source) {
  std::int64_t dots = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at - 1] != '.' || text[at] == '.' || ++dots <= max_key_dots) continue;
    fail("{}, line {}: over {} dots so far, but a chip's keys have at most two parts", source,
         std::ranges::count(text.substr(0, at), '\n') + 1, max_key_dots);
  }
}

// Returns whether that changed it. Lines count from 1.
bool lower_line(std::string& text, std::size_t number) {
  std::size_t start = 0;
  for (std::size_t passed = 1; passed < number; ++passed) start = text.find('\n', start) + 1;
  const std::string line = text.substr(start, text.find('\n', start) - start);
  text.replace(start, line.size(), to_lower(line));
  return line != to_lower(line);
}

// TOML wants `true` and `false` in lower case; we take any. Only the lines that it refuses are
// changed, so that a name keeps its capitals.
toml::table parse_toml(std::string text, std::string_view source) {
  if (trim(text).starts_with('{')) {
    fail("{} is JSON, but a chip file is TOML, as `npusim chips 910b2` prints it", source);
  }
  refuse_deep_keys(text, source);
  for (std::size_t lowered = 0;; ++lowered) {
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const std::size_t line = error.source().begin.line;
      if (lowered == chip_parameters().size() || !lower_line(text, line)) {
        fail("{}, line {}: not valid TOML: {}", source, line, error.description());
      }
    }
  }
}

bool is_section(const std::string& key) {
  if (is_retired_section(key)) return true;
  return std::ranges::any_of(chip_parameters(), [prefix = key + "."](const Parameter& parameter) {
    return parameter.key.starts_with(prefix);
  });
}

// An empty table that is no section stays an entry, to be refused like any other mistake.
void flatten(const toml::table& table, const std::string& prefix, std::vector<Entry>& entries) {
  for (const auto& [name, value] : table) {
    std::string key = prefix + to_lower(name.str());
    const toml::table* inner = value.as_table();
    if (inner != nullptr && prefix.empty() && (!inner->empty() || is_section(key))) {
      flatten(*inner, key + ".", entries);
    } else {
      entries.push_back({std::move(key), &value});
    }
  }
}

std::string quoted_text(std::string_view key, const toml::node& value) {
  if (!value.is_string()) fail("{} must be text in quotes", key);
  return value.as_string()->get();
}

std::vector<std::string> read_fitted_keys(const toml::node& value) {
  if (!value.is_array()) fail("fitted must be a list of keys, such as [\"hbm.efficiency\"]");
  std::vector<std::string> keys;
  for (const toml::node& item : *value.as_array()) {
    std::string key = to_lower(trim(quoted_text("each item of fitted", item)));
    if (!retirement_of(key).empty()) {
      key = successor_of(key);
      if (key.empty()) continue;
    }
    const Parameter& parameter = find_parameter(key);
    if (parameter.kind == Parameter::Kind::flag ||
        parameter.kind == Parameter::Kind::power_of_two) {
      fail("{} cannot be fitted, because it does not vary smoothly", parameter.key);
    }
    if (std::ranges::count(keys, parameter.key) == 0) keys.emplace_back(parameter.key);
  }
  return keys;
}

void read_parameter(Chip& chip, const std::string& key, const toml::node& value) {
  if (const auto near_miss = closest_name(key, {"extends", "name", "family", "fitted"})) {
    fail("unknown key '{}'; did you mean '{}'?", key, *near_miss);
  }
  if (const auto* text = value.as_string()) return set_parameter(chip, key, text->get());
  if (const auto* flag = value.as_boolean()) {
    return set_parameter(chip, key, flag->get() ? "true" : "false");
  }
  if (const auto* whole = value.as_integer()) {
    return set_parameter(chip, key, static_cast<double>(whole->get()));
  }
  if (const auto* real = value.as_floating_point()) return set_parameter(chip, key, real->get());
  fail("{} must be a single value", find_parameter(key).key);
}

void read_entry(Chip& chip, const Entry& entry) {
  const auto& [key, value] = entry;
  if (key == "extends") {
    const std::string preset = quoted_text(key, *value);
    if (find_preset(preset) == nullptr) {
      fail("extends names '{}', which is not a preset; {}", preset, preset_advice(preset));
    }
    chip = load_chip(preset);
    chip.name.clear();
  } else if (key == "name") {
    chip.name = quoted_text(key, *value);
  } else if (key == "family") {
    chip.family = to_lower(quoted_text(key, *value));
  } else if (key == "fitted") {
    chip.fitted_keys = read_fitted_keys(*value);
  } else {
    read_parameter(chip, key, *value);
  }
}

double read_retired_value(const Entry& entry) {
  const auto* text = entry.value->as_string();
  const auto number =
      text != nullptr ? parse_number<double>(trim(text->get())) : entry.value->value<double>();
  if (!number || !std::isfinite(*number)) fail("{} must be a number", entry.key);
  return *number;
}

std::atomic<bool> warnings_muted = false;

// Once, though every case that names the file reads it.
void warn_once(const std::string& warning) {
  if (warnings_muted) return;
  static std::mutex mutex;
  static std::set<std::string> warned;
  const std::scoped_lock lock(mutex);
  if (warned.insert(warning).second) log_warning(warning);
}

// The preset of the chip's family from which it differs in the fewest parameters.
std::string nearest_preset(const Chip& chip) {
  const auto distance = [&](const Chip& preset) {
    return std::tuple(preset.family != chip.family, count_differences(chip, preset),
                      preset.name != chip.name, preset.name != default_chip_name);
  };
  return std::ranges::min(distinct_presets(), {}, distance).name;
}

Chip read_over(Chip chip, std::string_view text, std::string_view source) {
  const toml::table table = parse_toml(std::string(text), source);
  std::vector<Entry> entries;
  flatten(table, "", entries);
  std::ranges::stable_partition(entries, [](const Entry& entry) { return entry.key == "extends"; });
  if (entries.empty()) {
    warn_once(fmt::format("{} sets nothing, so the chip is the {}", source, default_chip_name));
  }

  chip.name.clear();
  std::set<std::string> seen;
  std::map<std::string, double> retired;
  std::string place;
  try {
    for (const Entry& entry : entries) {
      place = fmt::format("{}, line {}", source, entry.value->source().begin.line);
      if (!seen.insert(entry.key).second) fail("{} is given twice", entry.key);
      if (retirement_of(entry.key).empty()) {
        read_entry(chip, entry);
      } else {
        retired[entry.key] = read_retired_value(entry);
      }
    }
    place = source;
    validate_chip(chip);
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
  if (chip.name.empty()) chip.name = file_stem(source);
  // A file that was written out whole has a family, and may not say where it came from.
  if (!chip.preset.empty() && seen.contains("family") && !seen.contains("extends")) {
    chip.preset = nearest_preset(chip);
    add_newer_parameters(chip, load_chip(chip.preset), seen);
  }
  if (!retired.empty()) {
    const Chip extended = load_chip(chip.preset);
    const Chip nearest = load_chip(nearest_preset(chip));
    const bool changed_family = extended.family != chip.family && nearest.family == chip.family;
    for (const std::string& warning :
         migrate_chip(chip, changed_family ? nearest : extended, {seen, retired})) {
      warn_once(fmt::format("{}: {}", source, warning));
    }
  }
  return chip;
}

const Chip& default_chip() {
  static const Chip chip = [] {
    Chip blank;
    for (const Parameter& parameter : chip_parameters()) {
      if (parameter.origin == Origin::fitted) blank.fitted_keys.emplace_back(parameter.key);
    }
    const EmbeddedFile* file = find_preset(default_chip_name);
    Chip preset = read_over(blank, file->text, file->name);
    preset.preset = preset.name;
    return preset;
  }();
  return chip;
}

}  // namespace

std::vector<std::string> chip_preset_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : chip_preset_files()) names.push_back(file_stem(file.name));
  std::ranges::sort(names);
  return names;
}

bool was_measured(const Chip& preset) {
  constexpr auto names = std::to_array<std::string_view>(
      {"310p3", "910a", "910b1", "910b2", "910b3", "910b4", "950pr"});
  return std::ranges::count(names, preset.preset) > 0;
}

const std::vector<Chip>& distinct_presets() {
  static const std::vector<Chip> presets = [] {
    std::vector<Chip> chips;
    for (const std::string& name : chip_preset_names()) {
      if (Chip chip = load_chip(name); chip.preset == name) chips.push_back(std::move(chip));
    }
    std::ranges::stable_partition(chips, was_measured);
    return chips;
  }();
  return presets;
}

void mute_chip_warnings() { warnings_muted = true; }

bool is_chip_preset(std::string_view name) { return find_preset(name) != nullptr; }

bool names_chip_file(const std::string& name) {
  return !is_chip_preset(name) &&
         (name.find_first_of("./") != std::string::npos || std::ifstream(name));
}

Chip parse_chip(std::string_view text, std::string_view source) {
  return read_over(default_chip(), text, source);
}

Chip load_chip(std::string_view name_or_path) {
  if (plain_chip_name(name_or_path) == default_chip_name) return default_chip();
  if (const EmbeddedFile* file = find_preset(name_or_path)) {
    Chip chip = parse_chip(file->text, file->name);
    if (count_differences(chip, load_chip(chip.preset)) > 0) chip.preset = chip.name;
    return chip;
  }
  const std::string path(name_or_path);
  if (!names_chip_file(path)) {
    fail("the chip '{}' is neither a preset nor a file; {}", path, preset_advice(path));
  }
  return parse_chip(read_text_file(path, max_chip_file_bytes), path);
}

}  // namespace npusim
