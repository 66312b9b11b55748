#include "base/output_file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "tests/support/scratch_folder.hpp"

namespace npusim {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(OutputFile, ReplacesItsTargetOnlyAtCommit) {
  const ScratchFolder folder;
  write_file(folder / "out", "old");
  fs::permissions(folder / "out", fs::perms::owner_read | fs::perms::owner_write);
  const std::string large(200'000, 'x');
  OutputFile file(folder / "out");
  file.write("a");
  file.write(large);
  file.write("b");
  EXPECT_EQ(folder.read("out"), "old");
  file.commit();
  EXPECT_EQ(folder.read("out"), "a" + large + "b");
  EXPECT_EQ(fs::status(folder / "out").permissions() & fs::perms::others_read, fs::perms::none);
  EXPECT_THAT(folder.names(), ElementsAre("out"));
}

TEST(OutputFile, LeavesNothingWithoutACommit) {
  const ScratchFolder folder;
  OutputFile(folder / "out").write(std::string(200'000, 'x'));
  EXPECT_THAT(folder.names(), ElementsAre());
}

TEST(OutputFile, WritesThroughLinksEvenDanglingOnes) {
  const ScratchFolder folder;
  fs::create_symlink("real", folder / "link");
  write_file(folder / "link", "text");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(folder.read("real"), "text");
}

TEST(OutputFile, WritesIntoAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), S_IRWXU), 0);
  const int reader = open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
  write_file(folder / "pipe", "text");
  std::array<char, 8> got{};
  EXPECT_EQ(read(reader, got.data(), got.size()), 4);
  EXPECT_STREQ(got.data(), "text");
  EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
  close(reader);
}

TEST(OutputFile, AppendsToADescriptorThatTheShellOpened) {
  const ScratchFolder folder;
  write_file(folder / "log", "first ");
  const int log = open((folder / "log").c_str(), O_WRONLY | O_APPEND);
  write_file("/dev/fd/" + std::to_string(log), "second");
  close(log);
  EXPECT_EQ(folder.read("log"), "first second");
}

TEST(OutputFile, NamesThePathAndTheCauseOfAFailure) {
  const ScratchFolder folder;
  fs::create_symlink("loop", folder / "loop");
  const auto expect_failure = [](const std::string& path, const char* message) {
    EXPECT_THAT([&] { write_file(path, "text"); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  expect_failure("/dev/full", "/dev/full: No space left");
  expect_failure(folder / "absent/out", "absent/out: No such file");
  expect_failure(folder / ".", "Is a directory");
  expect_failure(folder / "loop", "symbolic links");
  expect_failure("", "empty name");
}

TEST(Escape, CsvKeepsTextAsText) {
  EXPECT_EQ(csv_row({"", "plain", "a,b", "say \"x\"", "a;=b"}),
            ",plain,\"a,b\",\"say \"\"x\"\"\",\"a;=b\"\n");
  EXPECT_EQ(csv_row({"=1+1", "+x", "-x", "@x", " =x", "-1-1"}), "'=1+1,'+x,'-x,'@x,' =x,'-1-1\n");
  EXPECT_EQ(csv_row({"-1.5", "-2e-05", "two\nlines"}), "-1.5,-2e-05,two\\x0alines\n");
}

TEST(Escape, PrintableTextCannotSteerATerminal) {
  EXPECT_EQ(printable("\x1b[2J\xc2\x9b\u4e2d"), "\\x1b[2J\\xc2\\x9b\u4e2d");
  EXPECT_EQ(printable("\x7f\xff\xed\xa0\x80\xe4\xb8"), R"(\x7f\xff\xed\xa0\x80\xe4\xb8)");
}

}  // namespace
}  // namespace npusim
