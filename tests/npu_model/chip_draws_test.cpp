// Drawn chips: their ranges, what stays fixed, and that they are the same on every host.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/draws.hpp"

namespace npusim {
namespace {

TEST(ChipDraws, AreValidAndSpanTheRangeOfEveryUncertainParameter) {
  for (const std::string& name : chip_preset_names()) {
    const Chip nominal = load_chip(name);
    std::vector<Chip> chips;
    for (std::int64_t draw = 1; draw <= 200; ++draw) {
      EXPECT_NO_THROW(validate_chip(chips.emplace_back(drawn_chip(nominal, draw, {}))));
    }
    for (const Parameter& parameter : chip_parameters()) {
      SCOPED_TRACE(name + " " + std::string(parameter.key));
      const double value = parameter.get(nominal);
      ValueRange seen{value, value};
      for (const Chip& chip : chips) seen.include(parameter.get(chip));
      const auto [least, most] = plausible_range(nominal, parameter);
      const bool pinned = parameter.key == "dma.load_bytes_per_cycle";  // see docs/accuracy.md
      const bool uncertain = (parameter.origin != Origin::documented && !pinned) ||
                             std::ranges::count(nominal.fitted_keys, parameter.key) > 0;
      EXPECT_EQ(seen.least < seen.most, uncertain && value != 0);
      EXPECT_GE(seen.least, least);
      EXPECT_LE(seen.most, most);
      EXPECT_GE(seen.most - seen.least, 0.9 * (most - least));
    }
  }
}

TEST(ChipDraws, FallAsOftenBelowTheNominalValueAsAboveAndApartForEachName) {
  std::map<std::pair<bool, bool>, int> sides;
  for (std::int64_t draw = 1; draw <= max_draws; ++draw) {
    ++sides[{drawn_value(draw, "a", 4, {2, 16}) < 4, drawn_value(draw, "b", 4, {2, 16}) < 4}];
  }
  ASSERT_EQ(sides.size(), 4);
  for (const auto& [side, draws] : sides) EXPECT_NEAR(draws, 250, 50);
}

TEST(ChipDraws, AreTheSameOnEveryHost) {
  // Worked out apart from this code, from FNV-1a and SplitMix64.
  EXPECT_EQ(drawn_value(1, "l2.turn_ns", 1000, {0, 2000}), 1348);
  EXPECT_EQ(drawn_value(1000, "l2.turn_ns", 1000, {0, 2000}), 1832);
}

TEST(ChipDraws, LeaveTheNominalChipAndItsHash) {
  const Chip nominal = load_chip("910b2");
  EXPECT_EQ(drawn_chip(nominal, 0, {}), nominal);
  EXPECT_EQ(drawn_value(0, "a", 4, {2, 16}), 4);
  Chip other_kernels = nominal;
  other_kernels.draw = 1;
  EXPECT_NE(parameter_hash(other_kernels), parameter_hash(nominal));
}

TEST(ChipDraws, KeepWhatWasSetAndDrawTheRestAlike) {
  const std::vector<std::string> settings{" L2.Turn_ns =7", "ub.kib=96"};
  Chip set = load_chip("910b2");
  apply_settings(set, settings);
  for (std::int64_t draw = 1; draw <= 20; ++draw) {
    Chip expected = drawn_chip(load_chip("910b2"), draw, {});
    apply_settings(expected, settings);
    EXPECT_EQ(drawn_chip(set, draw, settings), expected);
  }
}

TEST(ChipDraws, AgreeWithWhatWasSet) {
  for (const char* setting : {"dma.outstanding_requests=16", "dma.chunk_requests=64"}) {
    Chip chip = parse_chip("fitted = ['ub.kib']\nub.kib = 16\nhbm.efficiency = 1", "tight");
    apply_settings(chip, {setting});
    for (std::int64_t draw = 1; draw <= 50; ++draw) {
      EXPECT_NO_THROW(validate_chip(drawn_chip(chip, draw, {setting}))) << setting;
    }
  }
}

TEST(ChipDraws, ShowTheirRangesInAChipsFile) {
  EXPECT_THAT(format_chip(load_chip("910a")),
              ::testing::AllOf(::testing::HasSubstr("(GB/s; fitted; 1737 to 2123)"),
                               ::testing::HasSubstr("(slices; assumed; 32 to 128)"),
                               ::testing::HasSubstr("Core clock (MHz; documented)")));
}

}  // namespace
}  // namespace npusim
