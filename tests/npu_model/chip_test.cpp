#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>

#include "base/error.hpp"
#include "base/output_file.hpp"
#include "base/text_file.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string chip_refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::string setting_refusal(const std::string& setting) {
  Chip chip = load_chip("910b2");
  return chip_refusal([&] { apply_settings(chip, {setting}); });
}

std::string chip_file_refusal(const std::string& text) {
  return chip_refusal([&] { parse_chip(text, "mine.toml"); });
}

TEST(ChipPresets, HaveTheDocumentedSizes) {
  const auto sizes = [](std::string_view name) {
    const Chip chip = load_chip(name);
    return fmt::format("{} {} {} {} {} {} {}", chip.family, chip.cube_cores, chip.vector_cores,
                       chip.clock_mhz, chip.l2_mib, chip.ub_kib, chip.dma_unaligned);
  };
  EXPECT_EQ(sizes("910b1"), "910b 24 48 1850 192 192 true");
  EXPECT_EQ(sizes("910b2"), "910b 24 48 1800 192 192 true");
  EXPECT_EQ(sizes("910b3"), "910b 20 40 1800 192 192 true");
  EXPECT_EQ(sizes("910b4"), "910b 20 40 1500 96 192 true");
  EXPECT_EQ(sizes("910a"), "910a 0 32 1000 32 256 false");
  EXPECT_EQ(sizes("310p3"), "310p3 0 8 1060 16 256 false");
}

TEST(ChipPresets, GoByAnyLetterCaseAndTheVendorsPrefix) {
  EXPECT_EQ(load_chip("910B3"), load_chip("910b3"));
  EXPECT_EQ(load_chip("Ascend910B2"), load_chip("910b2"));
  EXPECT_THAT(chip_refusal([] { load_chip("310p"); }), HasSubstr("did you mean '310p3'"));
}

TEST(ChipPresets, KeepToTheBudgetOfFittedConstants) {
  for (const std::string& name : chip_preset_names()) {
    const Chip chip = load_chip(name);
    EXPECT_LE(chip.fitted_keys.size(), chip.family == "910b" ? 20U : 8U) << name;
  }
}

TEST(ChipFile, ReadsBackWhatWasPrinted) {
  for (const std::string& name : chip_preset_names()) {
    Chip chip = load_chip(name);
    chip.name = "a \"b\"\\\n\t\x7f'\u00e9\u2028" + name;
    chip.hbm_efficiency = 1.0 / 3;
    EXPECT_EQ(parse_chip(format_chip(chip), "printed"), chip);
  }
}

TEST(ChipFile, TakesWhatItOmitsFromThePreset) {
  Chip expected = load_chip("910b4");
  expected.name = "wide";
  expected.vector_cores = 64;
  EXPECT_EQ(parse_chip("extends = '910B4'\n[vector]\ncores = 64", "chips/wide.toml"), expected);
  EXPECT_EQ(parameter_hash(parse_chip("", "empty")), parameter_hash(load_chip("910b2")));
}

TEST(ChipFile, ReadsValuesAsPeopleTypeThem) {
  for (const char* text : {"vector.cores = 8.0\ndma.unaligned = 'FALSE'",
                           "[Vector]\nCores = \" 8\"\n\n[DMA]\nUnaligned = False",
                           "\"vector.cores\" = 8\ndma = {unaligned = 0}"}) {
    const Chip chip = parse_chip(text, "typed");
    EXPECT_EQ(chip.vector_cores, 8) << text;
    EXPECT_FALSE(chip.dma_unaligned) << text;
  }
}

TEST(ChipFile, LoadsUtf16WithWindowsLineEnds) {
  std::string bytes = "\xff\xfe";
  for (const char c : std::string("[ub]\r\nkib = 64\r\n")) bytes += {c, '\0'};
  const std::string path = testing::TempDir() + "npusim_utf16_chip.toml";
  write_file(path, bytes);
  EXPECT_EQ(load_chip(path).ub_kib, 64);
}

TEST(ChipFile, NamesTheLineAndTheCause) {
  EXPECT_THAT(chip_file_refusal("[vector]\ncorse = 4"),
              AllOf(HasSubstr("mine.toml, line 2"), HasSubstr("did you mean 'vector.cores'")));
  EXPECT_THAT(chip_file_refusal("extend = '910a'"), HasSubstr("did you mean 'extends'"));
  EXPECT_THAT(chip_file_refusal("extends = '950'"), HasSubstr("the presets are 310p3, 910_9362"));
  EXPECT_THAT(chip_file_refusal("\nclock_mhz = = 3"), HasSubstr("line 2: not valid TOML"));
  EXPECT_THAT(chip_file_refusal("clock_mhz = [1]"), HasSubstr("single value"));
  EXPECT_THAT(chip_file_refusal("ub.kib = 64\nUB.kib = 32"), HasSubstr("given twice"));
  EXPECT_THAT(chip_file_refusal("fitted = ['l2.slices']"), HasSubstr("cannot be fitted"));
}

TEST(ChipSettings, RefuseNonsenseByName) {
  EXPECT_THAT(setting_refusal("vector.cores=0"),
              HasSubstr("vector.cores is 0, but must be from 1"));
  EXPECT_THAT(setting_refusal("vector.cores=2.5"), HasSubstr("whole number"));
  EXPECT_THAT(setting_refusal("l2.line_bytes=100"), HasSubstr("such as 64 or 128"));
  EXPECT_THAT(setting_refusal("hbm.gb_per_s=nan"), HasSubstr("must be from"));
  EXPECT_THAT(setting_refusal("l2.mib=96MiB"), HasSubstr("without the unit"));
  EXPECT_THAT(setting_refusal("dma.unaligned=2"), HasSubstr("true or false"));
  EXPECT_THAT(setting_refusal("cores=4"), HasSubstr("'vector.cores', 'cube.cores'"));
  EXPECT_THAT(setting_refusal("ub.kib"), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(chip_file_refusal("[ub]\nkib = 16\nreserved_bytes = 8192"),
              HasSubstr("raise ub.kib to at least 23"));
}

TEST(ChipSettings, NeedNoOthersBesideThem) {
  for (const char* setting : {"vector.cores=1", "vector.cores=480", "cube.cores=512", "ub.kib=16",
                              "ub.kib=4096", "L2.line_bytes = 128"}) {
    EXPECT_EQ(setting_refusal(setting), "accepted");
  }
}

TEST(ChipHash, FollowsEveryParameterButNotTheName) {
  const Chip base = load_chip("910b2");
  for (const Parameter& parameter : chip_parameters()) {
    Chip chip = base;
    parameter.put(chip, parameter.get(base) == parameter.most ? parameter.least : parameter.most);
    EXPECT_NE(parameter_hash(chip), parameter_hash(base)) << parameter.key;
  }
  Chip renamed = base;
  renamed.name = "other";
  EXPECT_EQ(parameter_hash(renamed), parameter_hash(base));
}

}  // namespace
}  // namespace npusim
