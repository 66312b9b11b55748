// Chips that must be refused rather than bent, and what a file's silence means.
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "npu_model/device.hpp"

namespace npusim {
namespace {

template <class... Texts>
auto refused_with(const Texts&... texts) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(texts)...));
}

auto setting_all(const std::vector<std::string>& settings) {
  return [settings] {
    Chip chip = load_chip("910b2");
    apply_settings(chip, settings);
  };
}

auto parsing(const std::string& text) {
  return [text] { parse_chip(text, "mine.toml"); };
}

TEST(ChipLimits, ContradictionsNameBothParameters) {
  EXPECT_THAT(setting_all({"l2.line_bytes=64"}),
              refused_with("l2.sector_bytes is 128", "l2.line_bytes is 64"));
  EXPECT_THAT(parsing("dma.outstanding_requests = 8"),
              refused_with("dma.chunk_requests is 16", "dma.outstanding_requests is 8"));
  EXPECT_THAT(setting_all({"hbm.gib=1024", "l2.line_bytes=128"}),
              refused_with("l2.line_bytes is 128", "lower hbm.gib to at most 512"));
  EXPECT_NO_THROW(setting_all({"l2.line_bytes=64", "l2.sector_bytes=64"})());
}

TEST(ChipLimits, HoldForAChipMadeInCode) {
  Chip chip = load_chip("910b2");
  chip.l2_sector_bytes = 1024;
  EXPECT_THAT([&] { const Device device(chip); }, refused_with("l2.sector_bytes is 1024"));
}

TEST(ChipLimits, AKeyOfVeryManyPartsIsRefused) {
  std::string key;
  for (int part = 0; part < 40'000; ++part) key += "a.";
  key += "a";
  for (const std::string& line :
       {key + " = 1", "[" + key + "]", "[[" + key + "]]", "l2 = {" + key + " = 1}"}) {
    EXPECT_THAT(parsing("\n" + line), refused_with("line 2", "at most two parts"));
  }
  EXPECT_THAT(setting_all({key + "=1"}), refused_with("a key of 80001 bytes"));
  EXPECT_NO_THROW(parsing("# " + std::string(40'000, '.'))());
}

TEST(ChipLimits, AnEmptyTableMustBeASection) {
  EXPECT_NO_THROW(parsing("[hbm]")());
  EXPECT_THAT(parsing("[hmb]"), refused_with("'hmb'"));
  EXPECT_THAT(parsing("vector.cores = {}"), refused_with("single value"));
}

TEST(ChipFile, KeepsTheCapitalsOfItsName) {
  const Chip chip =
      parse_chip("name = 'MyChip'\ndma.unaligned = False\nvector.has_gather = FALSE", "");
  EXPECT_EQ(chip.name, "MyChip");
  EXPECT_FALSE(chip.dma_unaligned || chip.vector_has_gather);
}

TEST(ChipFile, TakesANewerParameterFromItsFamily) {
  for (const std::string& name : chip_preset_names()) {
    std::string text = format_chip(load_chip(name));
    text.insert(text.find("has_infinity_mode"), "# ");
    EXPECT_EQ(parse_chip(text, "older"), load_chip(name)) << name;
  }
  EXPECT_TRUE(parse_chip("extends = '910b2'\nfamily = '910a'", "").vector_has_infinity_mode);
  // The parameters that 0.1.0 had keep their default.
  EXPECT_EQ(parse_chip("family = '910a'", "").vector_cores, 48);
}

}  // namespace
}  // namespace npusim
