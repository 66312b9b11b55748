// Chip files of 0.1.0, in part. Whole ones are in tests/released.
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

Chip old_chip(const std::string& text) { return parse_chip(text, "old.toml"); }

TEST(ChipMigration, WhatWasLeftAloneFollowsThePreset) {
  const Chip chip = old_chip(R"(extends = "310p3"
    fitted = ["l2.write_through_share", "hbm.efficiency", "l2.shared_line_ns"]
    l2 = {shared_line_ns = 100, write_through_share = 0.913}
    hbm = {efficiency = 0.937, latency_ns = 170}
    firmware = {task_start_ns = 249, block_start_ns = 430}
    scalar = {move_cycles = 8, cache_hit_cycles = 11}
    Setup.Transpose_Cycles = "3900"
    [loop])");
  EXPECT_EQ(parameter_hash(chip), parameter_hash(load_chip("310p3")));
  EXPECT_THAT(chip.fitted_keys, ::testing::ElementsAre("hbm.efficiency", "l2.turn_ns"));
}

TEST(ChipMigration, EditsAreCarriedOver) {
  const Chip preset = load_chip("910b2");
  const Chip chip = old_chip(R"(l2.shared_line_ns = 218
    scalar.operand_cycles = 8
    hbm.latency_ns = 99
    firmware = {task_start_ns = 620, block_start_ns = 0})");
  EXPECT_DOUBLE_EQ(chip.l2_turn_ns, 2 * preset.l2_turn_ns);
  EXPECT_EQ(chip.scalar_operand_cycles, 2 * preset.scalar_operand_cycles);
  EXPECT_EQ(chip.hbm_latency_ns, 99);
  EXPECT_EQ(chip.firmware_task_start_ns, preset.firmware_task_start_ns + 100);
  EXPECT_EQ(chip.firmware_block_start_ns, 0);
  EXPECT_EQ(old_chip("l2 = {shared_line_ns = 218, turn_ns = 5}").l2_turn_ns, 5);
}

TEST(ChipMigration, GoesByTheFamilyThatAFileNames) {
  const Chip preset = load_chip("910a");
  const Chip chip = old_chip(R"(extends = "910b2"
    family = "910a"
    l2.shared_line_ns = 70.3)");
  EXPECT_EQ(chip.l2_turn_ns, preset.l2_turn_ns);
  EXPECT_EQ(chip.scalar_move_cycles, preset.scalar_move_cycles);
  EXPECT_FALSE(chip.vector_has_infinity_mode);
  EXPECT_EQ(chip.vector_cores, 48);
  EXPECT_EQ(chip.l2_gb_per_s, 5200);
}

TEST(ChipMigration, LeavesANewFileAsItIs) {
  const Chip chip = old_chip("scalar.operand_cycles = 4\nfirmware.block_start_ns = 430");
  EXPECT_EQ(chip.scalar_operand_cycles, 4);
  EXPECT_EQ(chip.firmware_block_start_ns, 430);
}

TEST(ChipMigration, ARetiredKeyElsewhereIsRefusedWithItsFate) {
  using ::testing::HasSubstr;
  using ::testing::ThrowsMessage;
  Chip chip = load_chip("910b2");
  EXPECT_THAT([&] { apply_settings(chip, {"l2.shared_line_ns=50"}); },
              ThrowsMessage<Error>(HasSubstr("retired: l2.turn_ns takes its place")));
  EXPECT_THAT([] { old_chip("setup.cast_cycles = 'many'"); },
              ThrowsMessage<Error>(HasSubstr("line 1: setup.cast_cycles must be a number")));
}

}  // namespace
}  // namespace npusim
