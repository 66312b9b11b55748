#include "npu_model/chip/draws.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace npusim {
namespace {

// For a certain parameter that a chip fits: about what the folds find for the 910A's L2.
constexpr ValueRange refitted_factors{0.9, 1.1};

// SplitMix64, so that neighbouring draws and like names give unrelated values.
std::uint64_t random_bits(std::int64_t draw, std::string_view name) {
  std::uint64_t bits = text_hash(name) + static_cast<std::uint64_t>(draw) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

double nearest_of_kind(Parameter::Kind kind, double value) {
  if (kind == Parameter::Kind::real) return value;
  if (kind != Parameter::Kind::power_of_two) return std::round(value);
  const auto below = static_cast<double>(std::bit_floor(static_cast<std::uint64_t>(value)));
  return value * value < 2 * below * below ? below : 2 * below;
}

bool is_valid_chip(const Chip& chip) {
  try {
    validate_chip(chip);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

double drawn_value(std::int64_t draw, std::string_view name, double nominal, ValueRange range) {
  if (draw == 0) return nominal;
  constexpr std::uint64_t steps = 1000;
  const std::uint64_t bits = random_bits(draw, name);
  const double end = bits % 2 == 0 ? range.least : range.most;
  // No product is added, since only some hosts would fuse the two.
  const double shift = (end - nominal) * static_cast<double>(bits / 2 % (steps + 1)) / steps;
  return std::clamp(nominal + shift, range.least, range.most);
}

ValueRange plausible_range(const Chip& chip, const Parameter& parameter) {
  const bool refitted = parameter.plausible_factors == ValueRange{1, 1} &&
                        std::ranges::count(chip.fitted_keys, parameter.key) > 0;
  const ValueRange factors = refitted ? refitted_factors : parameter.plausible_factors;
  const double value = parameter.get(chip);
  if (factors.least == factors.most) return {value, value};
  const auto scaled = [&](double factor) {
    return std::clamp(std::round(value * factor * 1e6) / 1e6, parameter.least, parameter.most);
  };
  ValueRange range{scaled(factors.least), scaled(factors.most)};
  range.include(value);
  if (parameter.kind == Parameter::Kind::real) return range;
  // Outwards, so that a small number moves too.
  return {nearest_of_kind(parameter.kind, std::floor(range.least)),
          nearest_of_kind(parameter.kind, std::ceil(range.most))};
}

Chip drawn_chip(const Chip& nominal, std::int64_t draw, const std::vector<std::string>& settings) {
  if (draw == 0) return nominal;
  std::set<const Parameter*> fixed;
  for (const std::string_view setting : settings) {
    fixed.insert(&find_parameter(setting.substr(0, setting.find('='))));
  }
  Chip chip = nominal;
  chip.draw = draw;
  for (const Parameter& parameter : chip_parameters()) {
    const ValueRange range = plausible_range(nominal, parameter);
    if (range.least == range.most || fixed.contains(&parameter)) continue;
    const double value = parameter.get(nominal);
    parameter.put(chip,
                  nearest_of_kind(parameter.kind, drawn_value(draw, parameter.key, value, range)));
    if (!is_valid_chip(chip)) parameter.put(chip, value);
  }
  return chip;
}

}  // namespace npusim
