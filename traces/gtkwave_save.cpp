#include "traces/gtkwave_save.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "base/escape.hpp"
#include "base/output_file.hpp"

namespace npusim {
namespace {

// GTKWave's flags for the rows that follow them.
constexpr std::string_view binary_row = "@28\n";
constexpr std::string_view hex_row = "@22\n";
constexpr std::string_view decimal_row = "@24\n";
constexpr std::string_view graph_row = "@8024\n";
constexpr std::string_view translated_row = "@2024\n";
constexpr std::string_view open_group = "@800200\n";
constexpr std::string_view open_group_end = "@1000200\n";
constexpr std::string_view closed_group = "@c00200\n";
constexpr std::string_view closed_group_end = "@1401200\n";

// What fits a window without scrolling.
constexpr std::size_t open_rows = 40;
constexpr double wave_pixels = 950;
// At a zoom of -z, GTKWave draws 2^z time units in this many pixels.
constexpr double frame_pixels = 200;

std::string absolute(const std::string& path) {
  return printable(std::filesystem::absolute(path).lexically_normal().string());
}

std::string names_file(const Signal& signal) {
  std::string text;
  for (std::size_t value = 0; value < signal.value_names.size(); ++value) {
    const std::string_view name = signal.value_names[value];
    const std::string_view colour = value == 0 ? "" : name == "busy" ? "?green4?" : "?DarkOrange4?";
    text += fmt::format("{} {}{}\n", value, colour, name);
  }
  return text;
}

class RowWriter {
 public:
  explicit RowWriter(std::string stem) : stem_(std::move(stem)) {}

  std::string row(const Signal& signal) {
    const std::string range = signal.bits == 1 ? "" : fmt::format("[{}:0]", signal.bits - 1);
    // Without a label GTKWave shows the last name alone, which many rows share.
    const std::string module = signal.scope.substr(signal.scope.rfind('.') + 1);
    return fmt::format("{}+{{{} {}}} {}.{}{}\n", style(signal), module, signal.name, signal.scope,
                       signal.name, range);
  }

 private:
  std::string style(const Signal& signal) {
    if (signal.name.ends_with("_per_s")) return std::string(graph_row);
    if (signal.value_names.empty()) {
      return std::string(signal.bits == 1 ? binary_row : signal.bits > 32 ? hex_row : decimal_row);
    }
    const std::string path = fmt::format("{}.{}.txt", stem_, signal.name);
    const auto [filter, added] = filters_.try_emplace(path, filters_.size() + 1);
    if (added) write_file(path, names_file(signal));
    return fmt::format("{}^{} {}\n", translated_row, filter->second, absolute(path));
  }

  std::string stem_;
  std::map<std::string, std::size_t> filters_;
};

struct Group {
  std::string_view name;
  std::vector<const Signal*> signals;
};

std::vector<Group> view_groups(const std::vector<Signal>& signals) {
  std::vector<Group> groups;
  for (const Signal& signal : signals) {
    const std::string_view name = signal.inner ? signal.scope : signal.view_group;
    if (name.empty()) continue;
    auto group = std::ranges::find(groups, name, &Group::name);
    if (group == groups.end()) group = groups.insert(group, {name});
    group->signals.push_back(&signal);
  }
  return groups;
}

}  // namespace

std::string beside_waveform(std::string_view vcd_path, std::string_view ending) {
  for (const std::string_view old : {".gz", ".vcd"}) {
    if (vcd_path.ends_with(old)) vcd_path.remove_suffix(old.size());
  }
  return fmt::format("{}{}", vcd_path, ending);
}

std::vector<std::string> waveform_side_files(std::string_view vcd_path) {
  std::vector<std::string> paths;
  for (const char* ending : {".gtkw", ".state.txt", ".rtl.vcd", ".rtl.gtkw"}) {
    paths.push_back(beside_waveform(vcd_path, ending));
  }
  return paths;
}

void write_gtkwave_save(const std::string& vcd_path, const std::vector<Signal>& signals,
                        const WaveformSpan& shown) {
  const std::string path = beside_waveform(vcd_path, ".gtkw");
  const double zoom =
      -std::log2(std::max(1.0, (shown.to_ps - shown.from_ps) * frame_pixels / wave_pixels));
  // With its own name in it, GTKWave finds the other files after their folder has moved.
  std::string text = fmt::format(
      "[dumpfile] \"{}\"\n[savefile] \"{}\"\n[timestart] {}\n[size] 1300 900\n[sst_expanded] 0\n"
      "[signals_width] 260\n*{:.6f} -1\n",
      absolute(vcd_path), absolute(path), shown.from_ps, zoom);
  RowWriter writer(beside_waveform(vcd_path, ""));
  std::size_t rows = 0;
  for (const Group& group : view_groups(signals)) {
    const bool open = rows == 0 || rows + group.signals.size() < open_rows;
    rows += group.signals.size() + 1;
    text += fmt::format("{}-{}\n", open ? open_group : closed_group, group.name);
    for (const Signal* signal : group.signals) text += writer.row(*signal);
    text += fmt::format("{}-{}\n", open ? open_group_end : closed_group_end, group.name);
  }
  write_file(path, text);
}

}  // namespace npusim
