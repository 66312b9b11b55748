#include "testbench/studies/validate/cycle_counts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/validate/score.hpp"

namespace npusim {
namespace {

using Counts = std::vector<CycleCount>;

constexpr std::string_view two_clock_preset = "910b4";
constexpr std::array<double, 2> its_clocks_mhz = {1500, 1650};

constexpr double time_rounding_us = 0.005;  // some profilers print only two decimals
constexpr double clock_tolerance = 0.003;   // well under the 2.7% between the nearest presets

// On a chip without cube cores of its own, each core has both units.
double cores_for(const CycleCount& count, const Chip& chip) {
  return static_cast<double>(count.on_cube && chip.cube_cores > 0 ? chip.cube_cores
                                                                  : chip.vector_cores);
}

// A wave is one block on each core.
bool ran_in_waves(const CycleCount& count, double waves, double clock_mhz) {
  const double us = count.cycles / clock_mhz / count.blocks * waves;
  return std::abs(us - count.us) <= time_rounding_us + clock_tolerance * count.us;
}

// Empty if no number of cores explains the count at this clock.
std::optional<double> waves_at(const CycleCount& count, double clock_mhz) {
  const double waves = std::round(count.us * clock_mhz * count.blocks / count.cycles);
  if (waves < 1 || waves > count.blocks || !ran_in_waves(count, waves, clock_mhz)) {
    return std::nullopt;
  }
  return waves;
}

std::int64_t fitting(const Counts& counts, const Chip& chip) {
  return std::ranges::count_if(counts, [&](const CycleCount& count) { return count.fits(chip); });
}

bool contradict(const Counts& counts, const Chip& chip) {
  const auto shows_other_cores = [&](const CycleCount& count) {
    return !count.fits(chip) && waves_at(count, chip.clock_mhz);
  };
  return 2 * fitting(counts, chip) < std::ssize(counts) ||
         std::ranges::any_of(counts, shows_other_cores);
}

// The chip at its own clock, or at the other one that its boards are known to run at.
Chip at_profiled_clock(const Counts& counts, Chip chip) {
  if (chip.preset != two_clock_preset || std::ranges::count(its_clocks_mhz, chip.clock_mhz) == 0) {
    return chip;
  }
  for (const double clock_mhz : its_clocks_mhz) {
    Chip other = chip;
    other.clock_mhz = clock_mhz;
    if (fitting(counts, other) > fitting(counts, chip)) chip = other;
  }
  return chip;
}

// The likeliest first. Large kernels take every core, so a launch of just that many is a sign.
std::vector<Chip> fitting_presets(const Counts& counts) {
  std::vector<Chip> chips;
  for (const Chip& preset : distinct_presets()) {
    Chip chip = at_profiled_clock(counts, preset);
    if (!contradict(counts, chip)) chips.push_back(std::move(chip));
  }
  std::ranges::stable_sort(chips, std::greater<>(), [&](const Chip& chip) {
    const auto fills = [&](const CycleCount& it) { return it.blocks == cores_for(it, chip); };
    return std::tuple(fitting(counts, chip), std::ranges::any_of(counts, fills),
                      chip.name == default_chip_name);
  });
  // Few blocks fit any larger chip, which is no reason to doubt a measured one.
  if (!chips.empty() && was_measured(chips.front())) {
    std::erase_if(chips, [cores = chips.front().vector_cores](const Chip& chip) {
      return !was_measured(chip) && chip.vector_cores != cores;
    });
  }
  return chips;
}

std::string with_cores_and_clock(const Chip& chip) {
  return fmt::format("{} ({} vector and {} cube cores at {} MHz)", chip.name, chip.vector_cores,
                     chip.cube_cores, chip.clock_mhz);
}

// What counts that fit no preset of the family show, and the options that would match them.
std::string describe_other_chip(const Counts& counts, const std::string& family) {
  // Launches of few blocks are the likeliest to have run in one wave.
  const double fewest = std::ranges::min(counts, {}, &CycleCount::blocks).blocks;
  std::vector<double> clocks;
  for (const CycleCount& count : counts) {
    if (count.blocks == fewest) clocks.push_back(count.cycles / count.us / count.blocks);
  }
  const double clock_mhz = std::round(percentile(clocks, 50));
  std::string shown = fmt::format("{} MHz", clock_mhz);
  std::string options = fmt::format("--set clock_mhz={}", clock_mhz);
  for (const bool on_cube : {false, true}) {
    double least_cores = 0;
    for (const CycleCount& count : counts) {
      const std::optional<double> waves = waves_at(count, clock_mhz);
      if (count.on_cube != on_cube || !waves) continue;
      least_cores = std::max({least_cores, std::ceil(count.blocks / *waves),
                              std::round(count.capacity_mhz / clock_mhz)});
    }
    if (least_cores == 0) continue;
    const std::string_view kind = on_cube ? "cube" : "vector";
    shown += fmt::format(" and at least {} {} cores", least_cores, kind);
    options += fmt::format(" --set {}.cores={}", kind, least_cores);
  }
  return fmt::format(
      "They show {}, which is no preset of the {} family. If the file is of one chip, pass its "
      "nearest preset as --chip, with the true values, as in {}",
      shown, family, options);
}

}  // namespace

bool CycleCount::fits(const Chip& chip) const {
  const double cores = cores_for(*this, chip);
  return ran_in_waves(*this, std::ceil(blocks / cores), chip.clock_mhz) &&
         (capacity_mhz == 0 || std::round(capacity_mhz / chip.clock_mhz) == cores);
}

ProfiledChip identify_chip(const Counts& counts, const std::optional<Chip>& given,
                           const std::vector<std::string>& settings) {
  const std::vector<Chip> presets = fitting_presets(counts);
  Chip chip = given             ? at_profiled_clock(counts, *given)
              : presets.empty() ? load_chip(default_chip_name)
                                : presets.front();
  apply_settings(chip, settings);
  const std::string shown = with_cores_and_clock(chip);
  // Clocks and core counts recur between families, so a fit to another is no reason to propose it.
  std::vector<Chip> kin = presets;
  std::erase_if(kin, [&](const Chip& preset) { return preset.family != chip.family; });
  if (contradict(counts, chip)) {
    if (kin.empty()) {
      fail("its cycle counts contradict {}. {}{}", shown, describe_other_chip(counts, chip.family),
           presets.empty() ? "" : ". Without --chip, validate looks for the chip itself");
    }
    fail(
        "its cycle counts contradict {}. They fit {}: pass --chip {} or a file that extends it, "
        "and set no other clock or core count",
        shown, with_cores_and_clock(kin.front()), kin.front().name);
  }
  if (counts.empty()) {
    return {chip,
            fmt::format("The profile has no cycle counts, so its chip is assumed: {}.", shown),
            true};
  }
  if (!given && presets.size() > 1) {
    return {chip,
            fmt::format("The profile's chip is assumed: its cycle counts fit {}, but also {}; "
                        "--chip chooses.",
                        shown, kin.size() > 1 ? kin[1].name : "a chip of another family"),
            true};
  }
  return {chip, fmt::format("The profile's cycle counts fit {}.", shown)};
}

}  // namespace npusim
