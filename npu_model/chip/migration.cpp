#include "npu_model/chip/migration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

// A parameter's value in each family's presets of 0.1.0.
struct OldValue {
  std::string_view key;
  double on_910b, on_910a, on_310p3;

  double on(const Chip& preset) const {
    return preset.family == "910a" ? on_910a : preset.family == "310p3" ? on_310p3 : on_910b;
  }
};

constexpr OldValue shared_line{"l2.shared_line_ns", 109, 70.3, 100};

constexpr auto dropped_values = std::to_array<OldValue>({
    {"l2.write_through_share", 0.447, 0.328, 0.913},
    {"setup.transpose_cycles", 8370, 0, 3900},
    {"setup.slice_cycles", 372, 0, 0},
    {"setup.broadcast_cycles", 141, 0, 0},
    {"setup.move_cycles", 302, 0, 0},
    {"setup.cast_cycles", 0, 0, 0},
    {"setup.trans_data_cycles", 387, 0, 0},
    {"setup.fused_extra_cycles", 0, 0, 0},
    {"setup.transpose_table_cycles", 1020, 0, 0},
    {"setup.trans_data_reorder_cycles", 14200, 0, 0},
    {"loop.transpose_reorder_cycles", 165, 0, 0},
    {"loop.transpose_ragged_row_cycles", 37, 0, 0},
    {"loop.trans_data_reorder_cycles", 6, 0, 0},
    {"loop.trans_data_plane_cycles", 22, 4, 0},
    {"tiling.transpose_share", 0.0833, 0.0833, 0.0833},
    {"tiling.trans_data_share", 0.25, 0.25, 0.25},
    {"tiling.move_share", 0.5, 0.5, 0.5},
    {"tiling.cast_share", 0.5, 0.5, 0.5},
});

// These held some of what the cores now do by themselves, so an edit counts as a difference.
constexpr auto shifted_values = std::to_array<OldValue>({
    {"firmware.task_start_ns", 520, 520, 249},
    {"firmware.block_start_ns", 430, 430, 430},
});

// These pay for more than they did, or for other things, so an edit counts as a factor.
constexpr auto scaled_values = std::to_array<OldValue>({
    {"scalar.issue_cycles", 2, 2, 2},
    {"scalar.move_cycles", 8, 8, 8},
    {"scalar.cache_hit_cycles", 11, 11, 11},
    {"scalar.tile_cycles", 19, 19, 19},
    {"scalar.operand_cycles", 4, 4, 4},
});

// These mean what they did, but a preset has another value now.
constexpr auto revised_values = std::to_array<OldValue>({
    {"l2.gb_per_s", 5200, 2210, 967},
    {"hbm.efficiency", 0.955, 0.849, 0.937},
    {"hbm.latency_ns", 170, 408, 170},
    {"cube.fix_bytes_per_cycle", 128, 128, 128},
    {"link.latency_ns", 5000, 5000, 5000},
    {"link.device_copy_gb_per_s", 400, 400, 400},
    {"host.plan_us", 3, 3, 3},
    {"host.tiling_us", 2, 2, 2},
    {"host.launch_us", 5, 5, 5},
    {"host.sync_us", 8, 8, 8},
});

// Those in which the presets agree need no mention.
constexpr auto newer_keys = std::to_array<std::string_view>(
    {"vector.has_bfloat16", "vector.has_infinity_mode", "scalar.entry_cycles",
     "scalar.buffer_word_cycles", "dma.ragged_cycles", "l2.turn_ns", "link.small_copy_bytes"});

const OldValue* find_dropped(std::string_view key) {
  const auto* found = std::ranges::find(dropped_values, key, &OldValue::key);
  return found == dropped_values.end() ? nullptr : found;
}

class Migration {
 public:
  Migration(Chip& chip, const Chip& preset, const OldFile& file)
      : chip_(chip), preset_(preset), extended_(load_chip(chip.preset)), file_(file) {}

  std::vector<std::string> run() && {
    for (const OldValue& old : shifted_values) {
      put(old.key, today(old.key) + then(old) - old.on(preset_));
    }
    for (const OldValue& old : scaled_values) {
      put(old.key, std::ceil(today(old.key) * then(old) / old.on(preset_)));
    }
    for (const OldValue& old : revised_values) {
      put(old.key, then(old) == old.on(preset_) ? today(old.key) : then(old));
    }
    for (const auto& [key, value] : file_.retired) retire(key, value);
    return std::move(warnings_);
  }

 private:
  double today(std::string_view key) const { return get_parameter(preset_, key); }
  double then(const OldValue& old) const {
    return file_.given.contains(std::string(old.key)) ? get_parameter(chip_, old.key)
                                                      : old.on(extended_);
  }

  void put(std::string_view key, double value) {
    const Parameter& parameter = find_parameter(key);
    const double legal = std::clamp(value, parameter.least, parameter.most);
    parameter.put(chip_, legal);
    if (legal == value) return;
    warnings_.push_back(
        fmt::format("its own value of {} carries over only as far as {}", key, legal));
  }

  void retire(const std::string& key, double value) {
    if (key == shared_line.key) {
      // A launch took one long turn, where it now takes several short ones.
      if (file_.given.contains("l2.turn_ns")) return;
      put("l2.turn_ns", preset_.l2_turn_ns * (value / shared_line.on(preset_)));
    } else if (value != find_dropped(key)->on(preset_)) {
      warnings_.push_back(
          fmt::format("its own value of {} has no effect: {}", key, retirement_of(key)));
    }
  }

  Chip& chip_;
  const Chip& preset_;
  Chip extended_;  // which gave what the file left out
  const OldFile& file_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::string_view retirement_of(std::string_view key) {
  if (key == shared_line.key) return "l2.turn_ns takes its place";
  if (find_dropped(key) == nullptr) return "";
  return key.starts_with("l2.") ? "each line that turns dirty now sends another to HBM"
                                : "kernels now pay for what they do, at the rates under scalar";
}

bool is_retired_section(std::string_view name) {
  return name == "setup" || name == "loop" || name == "tiling";
}

std::string_view successor_of(std::string_view key) {
  return key == shared_line.key ? "l2.turn_ns" : "";
}

void add_newer_parameters(Chip& chip, const Chip& preset, const std::set<std::string>& given) {
  for (const std::string_view key : newer_keys) {
    if (!given.contains(std::string(key))) set_parameter(chip, key, get_parameter(preset, key));
  }
}

std::vector<std::string> migrate_chip(Chip& chip, const Chip& preset, const OldFile& file) {
  add_newer_parameters(chip, preset, file.given);
  return Migration(chip, preset, file).run();
}

}  // namespace npusim
