// Which preset a chip comes from.
#include <gtest/gtest.h>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

TEST(ChipPreset, IsThePresetItselfOrTheOneThatAFileExtends) {
  for (const char* name :
       {"310p3", "910a", "910b1", "910b2", "910b3", "910b4", "910_9362", "950pr"}) {
    EXPECT_EQ(load_chip(name).preset, name);
  }
  EXPECT_EQ(parse_chip("extends = 'Ascend910B4'\nclock_mhz = 1800", "c").preset, "910b4");
  EXPECT_EQ(parse_chip("clock_mhz = 1850", "c").preset, default_chip_name);
}

TEST(ChipPreset, OfAnotherNameIsTheChipThatItNames) {
  for (const auto& [printed, same] : {std::pair{"Ascend910B2C", "910b2"},
                                      {"Ascend910_9382", "910b2"},
                                      {"Ascend910_9392", "910b1"},
                                      {"Ascend910_9372", "910b3"},
                                      {"Ascend950PR_9589", "950pr"}}) {
    EXPECT_EQ(load_chip(printed).preset, same);
    EXPECT_EQ(parameter_hash(load_chip(printed)), parameter_hash(load_chip(same)));
  }
  EXPECT_EQ(load_chip("Ascend910_9382").name, "910_9382");
  EXPECT_EQ(distinct_presets().size() + 5, chip_preset_names().size());
}

TEST(ChipPreset, OfAWholeFileWithoutExtendsIsTheNearest) {
  EXPECT_EQ(load_chip("tests/released/0.1.0/chip.toml").preset, "910b3");
  EXPECT_EQ(load_chip("tests/released/0.1.0/910a.toml").preset, "910a");
}

}  // namespace
}  // namespace npusim
