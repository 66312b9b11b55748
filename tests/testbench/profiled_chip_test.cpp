// The chip that a profile's cycle counts show.
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/studies/validate/measurements.hpp"

namespace npusim {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

// "us,cycles" for blocks that take 10 us each.
std::string counted_cells(int blocks, int cores, int clock_mhz) {
  return fmt::format("{},{}", 10 * ((blocks + cores - 1) / cores), 10 * clock_mhz * blocks);
}

std::string launch_row(std::string_view core, int blocks, int mix_blocks, const std::string& cube,
                       const std::string& vector) {
  return fmt::format("Cast,{},12,{},{},8,FLOAT,8,INT32,{},{}\n", core, blocks, mix_blocks, cube,
                     vector);
}

std::string vector_launch(int blocks, int cores, int clock_mhz) {
  return launch_row("AI_VECTOR_CORE", blocks, 0, "0,0", counted_cells(blocks, cores, clock_mhz));
}

Measurements read_launches(const std::string& rows, const RunOptions& options = {}) {
  const std::string header =
      "Type,Accelerator Core,Duration(us),Block Dim,Mix Block Dim,Input Shapes,Input Data Types,"
      "Output Shapes,Output Data Types,aicore_time(us),aic_total_cycles,aiv_time(us),"
      "aiv_total_cycles\n";
  return parse_profiler_csv({header + rows}, "p.csv", options).value();
}

std::string chip_shown_by(const std::string& rows, const RunOptions& options = {}) {
  const ProfiledChip found = read_launches(rows, options).profiled.value();
  return fmt::format("{} {}{}", found.chip.name, found.chip.clock_mhz, found.assumed ? "?" : "");
}

TEST(ProfiledChip, FollowsFromClockAndWaves) {
  EXPECT_EQ(chip_shown_by(vector_launch(48, 48, 1800)), "910b2 1800");
  EXPECT_EQ(chip_shown_by(vector_launch(48, 40, 1800)), "910b3 1800");
  EXPECT_EQ(chip_shown_by(vector_launch(1000, 48, 1850)), "910b1 1850");
  EXPECT_EQ(chip_shown_by(vector_launch(48, 40, 1650)), "910b4 1650");
  EXPECT_EQ(chip_shown_by(vector_launch(64, 64, 1650)), "950pr 1650");
  EXPECT_EQ(chip_shown_by(vector_launch(40, 40, 1650), {.chip = load_chip("910b4")}), "910b4 1650");
}

TEST(ProfiledChip, IsCalledAssumedWhenTheCountsLeaveItOpen) {
  EXPECT_EQ(chip_shown_by(vector_launch(8, 40, 1800)), "910b2 1800?");
  EXPECT_EQ(chip_shown_by(vector_launch(40, 40, 1800)), "910b3 1800?");
  EXPECT_EQ(chip_shown_by(vector_launch(1, 40, 1500)), "910b4 1500?");   // or a 910_9362
  EXPECT_EQ(chip_shown_by(vector_launch(40, 40, 1650)), "910b4 1650?");  // or a 950pr
  EXPECT_EQ(chip_shown_by(vector_launch(8, 40, 1800), {.chip = load_chip("910b3")}), "910b3 1800");
  EXPECT_EQ(chip_shown_by(launch_row("AI_VECTOR_CORE", 8, 0, ",", "N/A,N/A")), "910b2 1800?");
}

TEST(ProfiledChip, CountsEachHalfOfAMixedKernelByItsOwnBlocks) {
  const auto mixed = [](int cube_cores) {
    return launch_row("MIX_AIC", 24, 48, counted_cells(24, cube_cores, 1800),
                      counted_cells(48, 2 * cube_cores, 1800));
  };
  EXPECT_EQ(chip_shown_by(mixed(24)), "910b2 1800");
  EXPECT_EQ(chip_shown_by(mixed(20)), "910b3 1800");
  EXPECT_THAT(read_launches(mixed(20)).skipped, testing::IsEmpty());
  EXPECT_EQ(chip_shown_by(launch_row("MIX_AIV", 48, 0, "0,0", counted_cells(48, 40, 1800))),
            "910b3 1800");
}

TEST(ProfiledChip, TakesTheCubeCoresFromTheirUtilization) {
  // 6 blocks, busy for half of the task, use 15% of 20 cores.
  const std::string text =
      "Type,Accelerator Core,Duration(us),Block Dim,Input Shapes,Input Data Types,Output Shapes,"
      "aicore_time(us),aic_total_cycles,cube_utilization(%)\nMatMul,AI_CORE,20,6,8,FLOAT,8," +
      counted_cells(6, 20, 1800) + ",15\n";
  EXPECT_EQ(parse_profiler_csv({text}, "p.csv").value().profiled->chip.name, "910b3");
  EXPECT_THROW(parse_profiler_csv({text}, "p.csv", {.chip = load_chip("910b2")}), Error);
}

TEST(ProfiledChip, ReadsTheOneCountOfFusedCores) {
  const auto read = parse_profiler_csv(
      {"OP Type,Task Type,Task Duration(us),Block Dim,Input Shapes,Input Data Types,Output Shapes,"
       "aicore_time(us),total_cycles\nTensorMove,AI_CORE,25,12,8,FLOAT,8," +
       counted_cells(12, 8, 1060)},
      "p.csv");
  EXPECT_EQ(read.value().profiled->chip.name, "310p3");
}

TEST(ProfiledChip, IsRefusedWhenTheCountsContradictIt) {
  const std::string of_910b3 =
      vector_launch(1, 40, 1800) + vector_launch(2, 40, 1800) + vector_launch(48, 40, 1800);
  for (const RunOptions& options : {RunOptions{.chip = load_chip("910b2")},
                                    {.chip = load_chip("910b4")},
                                    {.settings = {"vector.cores=48"}},
                                    {.settings = {"clock_mhz=1850"}}}) {
    EXPECT_THAT([&] { read_launches(of_910b3, options); },
                ThrowsMessage<Error>(AllOf(HasSubstr("contradict"), HasSubstr("--chip 910b3"))));
  }
  const std::string of_no_preset = vector_launch(1, 56, 1700) + vector_launch(112, 56, 1700);
  EXPECT_THAT([&] { read_launches(of_no_preset); },
              ThrowsMessage<Error>(HasSubstr("--set clock_mhz=1700 --set vector.cores=56")));
  EXPECT_EQ(chip_shown_by(of_no_preset, {.settings = {"clock_mhz=1700", "vector.cores=56"}}),
            "910b2 1700");
}

TEST(ProfiledChip, NoHintNamesAnotherFamily) {
  const auto finding = read_launches(vector_launch(40, 40, 1650)).profiled.value().finding;
  EXPECT_THAT(finding, AllOf(HasSubstr("910b4"), testing::Not(HasSubstr("950"))));
  EXPECT_THAT([&] { read_launches(vector_launch(64, 64, 1650), {.chip = load_chip("910b4")}); },
              ThrowsMessage<Error>(AllOf(HasSubstr("no preset of the 910b family"),
                                         testing::Not(HasSubstr("950")))));
}

TEST(ProfiledChip, ALaunchAtAnotherClockIsNotScored) {
  const std::string usual = vector_launch(48, 48, 1800);
  const Measurements read = read_launches(usual + vector_launch(48, 48, 1600) + usual);
  EXPECT_EQ(read.workload.cases.at(0).count, 2);
  EXPECT_EQ(read.skipped.at(0).origin, "p.csv, line 3");
  EXPECT_TRUE(read.skipped.at(0).failed);
}

}  // namespace
}  // namespace npusim
