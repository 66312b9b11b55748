#include "base/text_file.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/output_file.hpp"

namespace npusim {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string saved_text(const std::string& name, const std::string& bytes) {
  const std::string path = ::testing::TempDir() + "npusim_text_" + name;
  write_file(path, bytes);
  return path;
}

// "hi\n", as gzip writes it.
const std::string zipped_greeting =
    "\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xc8\xe4\x02\0\x7a\x7a\x6f\xed\x03\0\0\0"s;

TEST(TextFile, EveryEncodingGivesTheSameText) {
  for (const std::string& bytes : {"a\xC3\xA9\n"s, "\xEF\xBB\xBF\x61\xC3\xA9\r\n"s, "a\xC3\xA9\r"s,
                                   "\xFF\xFE\x61\0\xE9\0\r\0\n\0"s, "\xFE\xFF\0a\0\xE9\0\n"s,
                                   "\xFF\xFE\0\0a\0\0\0\xE9\0\0\0\n\0\0\0"s}) {
    EXPECT_EQ(decode_text(bytes), "a\u00E9\n");
  }
}

TEST(TextFile, ReplacesInvalidBytesAndKeepsTheRest) {
  EXPECT_EQ(decode_text("caf\xE9 x\xC3"), "caf\uFFFD x\uFFFD");
  EXPECT_EQ(decode_text("\xFF\xFE\x61\0\x62"s), "a\uFFFD");
  EXPECT_EQ(decode_text("a\xF6\x9A\x9A\x9A"), "a\uFFFD\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(decode_text("\xF4\x90\x80\x80\U0010FFFF"), "\uFFFD\uFFFD\uFFFD\uFFFD\U0010FFFF");
  const std::string long_text = std::string(4095, 'x') + "\u20AC" + std::string(9000, 'y');
  EXPECT_EQ(decode_text(long_text), long_text);
  EXPECT_EQ(decode_text(std::string(9000, '\xFF')).size(), 3 * 9000);
  EXPECT_EQ(decode_text(""), "");
}

TEST(TextFile, ReadsPlainAndGzippedFiles) {
  EXPECT_EQ(read_text_file(saved_text("plain", "hi\r\n")), "hi\n");
  EXPECT_EQ(read_text_file(saved_text("zipped", zipped_greeting)), "hi\n");
}

TEST(TextFile, ReadsJoinedGzipMembersAndIgnoresZeroPadding) {
  EXPECT_EQ(read_text_file(saved_text("joined", zipped_greeting + zipped_greeting + "\0\0\0"s)),
            "hi\nhi\n");
}

TEST(TextFile, SalvagesWhatAGzipStreamHoldsAndTellsWhatIsLost) {
  for (const auto& [rest, loss] : {std::pair{"more\n"s, "5 B of other data after"},
                                   {"\0\0x"s, "3 B of other data after"},
                                   {zipped_greeting.substr(0, 5), "cut short"}}) {
    const SalvagedText file = salvage_text_file(saved_text("lossy", zipped_greeting + rest));
    EXPECT_EQ(file.text, "hi\n");
    EXPECT_THAT(file.loss, HasSubstr(loss));
  }
}

TEST(TextFile, PiecesJoinWhereverTheyEnd) {
  const std::string lines = "\u4E2D\r\n";
  std::string bytes, text, zipped, greetings;
  for (int line = 0; line < 70'000; ++line) {
    bytes += lines;
    text += "\u4E2D\n";
    zipped += zipped_greeting;
    greetings += "hi\n";
  }
  EXPECT_TRUE(read_text_file(saved_text("pieces", bytes)) == text);
  EXPECT_TRUE(read_text_file(saved_text("members", zipped)) == greetings);
}

TEST(TextFile, RefusalsNameTheCause) {
  const auto refuses = [](const std::string& path, const char* cause) {
    EXPECT_THAT([&] { read_text_file(path, 100); }, ThrowsMessage<Error>(HasSubstr(cause)));
  };
  refuses(saved_text("cut", zipped_greeting.substr(0, 14)), "cut short");
  refuses(saved_text("tail", zipped_greeting + "x"), "after the end of its gzip stream");
  refuses(saved_text("spoilt", std::string(zipped_greeting).replace(16, 1, "x")), "damaged");
  refuses(saved_text("long", std::string(101, 'x')), "larger than the limit of 100 B");
  refuses("/dev/zero", "larger than the limit");
  refuses(::testing::TempDir() + "npusim_text_absent", "No such file");
  refuses(::testing::TempDir(), "Is a directory");
}

}  // namespace
}  // namespace npusim
