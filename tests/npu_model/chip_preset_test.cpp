// Which preset a chip comes from.
#include <gtest/gtest.h>

#include "npu_model/chip/chip_file.hpp"

namespace npusim {
namespace {

TEST(ChipPreset, IsThePresetItselfOrTheOneThatAFileExtends) {
  for (const std::string& name : chip_preset_names()) EXPECT_EQ(load_chip(name).preset, name);
  EXPECT_EQ(parse_chip("extends = 'Ascend910B4'\nclock_mhz = 1800", "c").preset, "910b4");
  EXPECT_EQ(parse_chip("clock_mhz = 1850", "c").preset, default_chip_name);
}

TEST(ChipPreset, OfAWholeFileWithoutExtendsIsTheNearest) {
  EXPECT_EQ(load_chip("tests/released/0.1.0/chip.toml").preset, "910b3");
  EXPECT_EQ(load_chip("tests/released/0.1.0/910a.toml").preset, "910a");
}

}  // namespace
}  // namespace npusim
