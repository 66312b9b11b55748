#include "traces/trace_files.hpp"

#include <gmock/gmock.h>

#include <array>
#include <nlohmann/json.hpp>
#include <random>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "tests/support/scratch_folder.hpp"
#include "traces/time_sorter.hpp"

namespace npusim {
namespace {

using nlohmann::json;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(TimeSorter, SortsStablyAcrossSpilledRuns) {
  const ScratchFolder folder;
  using Event = std::tuple<std::int64_t, std::uint32_t, std::string>;
  std::vector<Event> expected;
  TimeSorter sorter(folder.path(), 40'000);
  std::minstd_rand random(1);
  for (std::uint32_t i = 0; i < 5000; ++i) {
    const std::string text(i % 1000 == 0 ? 50'000 : random() % 40, static_cast<char>(i));
    const std::int64_t time = random() % 100;
    sorter.add({time}, i, text);
    expected.emplace_back(time, i, text);
  }
  EXPECT_THAT(folder.names(), ElementsAre());
  std::vector<Event> got;
  sorter.drain([&](std::int64_t time, std::uint32_t owner, std::string_view text) {
    got.emplace_back(time, owner, text);
  });
  std::ranges::sort(expected);
  EXPECT_TRUE(got == expected);
}

TEST(TimeSorter, ReportsAFailedSpillWhenDrained) {
  const ScratchFolder folder;
  TimeSorter sorter(folder / "absent", 1);
  sorter.add({1}, 0, "text");
  EXPECT_THAT([&] { sorter.drain([](auto...) {}); }, ThrowsMessage<Error>(HasSubstr("absent")));
}

// At this clock a cycle is a nanosecond.
constexpr double one_gigahertz = 1000;

class TraceFilesTest : public ::testing::Test {
 protected:
  TraceFiles& start(TraceOptions options = {}) {
    options.timeline_path = folder / "t.json.gz";
    options.waveform_path = folder / "t.vcd";
    files.emplace(options);
    lane = files->declare_lane({"Core", "MTE2"});
    signal = files->declare_signal({"chip.core", "depth", 8, "Core"});
    files->begin_case("first", one_gigahertz);
    return *files;
  }

  // The timeline's events of one phase, as "name start+length" in microseconds.
  std::vector<std::string> events(const char* phase) const {
    std::vector<std::string> found;
    const json trace = json::parse(read_text_file(folder / "t.json.gz"));
    for (const json& event : trace["traceEvents"]) {
      if (event["ph"] != phase) continue;
      found.push_back(fmt::format("{} {}+{}", event["name"].get<std::string>(),
                                  event["ts"].get<double>(), event.value("dur", 0.0)));
    }
    return found;
  }

  ScratchFolder folder;
  std::optional<TraceFiles> files;
  LaneId lane{};
  SignalId signal{};
};

TEST_F(TraceFilesTest, OrdersSlicesWithTheOuterOneFirst) {
  TraceFiles& sink = start();
  sink.slice({lane, 30, 40, "late"});
  sink.slice({lane, 10, 15, "inner"});
  sink.slice({lane, 10, 20, "outer"});
  EXPECT_THAT(folder.names(), Not(::testing::Contains("t.json.gz")));
  sink.close();
  EXPECT_THAT(events("X"),
              ElementsAre("first 0+0.04", "outer 0.01+0.01", "inner 0.01+0.005", "late 0.03+0.01"));
  EXPECT_TRUE(folder.read("t.json.gz").starts_with("\x1f\x8b"));
  EXPECT_THAT(folder.names(), ElementsAre("t.gtkw", "t.json.gz", "t.vcd"));
}

TEST_F(TraceFilesTest, KeepsNamesAndArgumentsAsText) {
  TraceFiles& sink = start();
  const std::array<TraceArg, 2> args{{{"to", DeviceAddress{255}}, {"note", "\"}]\n"}}};
  sink.slice({lane, 0, 1, "</b>\"\\\u00e9\xff\xed\xa0\x80\xc3", SliceKind::busy, args});
  sink.close();
  const json event = json::parse(read_text_file(folder / "t.json.gz"))["traceEvents"].end()[-2];
  EXPECT_EQ(event["name"], "</b>\"\\\u00e9\ufffd\ufffd\ufffd\ufffd\ufffd");
  EXPECT_EQ(event["args"], json({{"cycles", 1}, {"to", "0xff"}, {"note", "\"}]\n"}}));
}

TEST_F(TraceFilesTest, LaysCasesOneAfterAnotherEachAtItsOwnClock) {
  TraceFiles& sink = start();
  sink.slice({lane, 0, 1500, "a"});
  sink.change(signal, 1500, 3);
  sink.begin_case("second", one_gigahertz / 2);
  sink.slice({lane, 100, 200, "b"});
  sink.close();
  EXPECT_THAT(events("X"), ElementsAre("a 0+1.5", "first 0+1.5", "second 2+0.4", "b 2.2+0.2"));
  EXPECT_THAT(folder.read("t.vcd"), EndsWith("#1500000\nb11 C\n#1501000\nb0 A\nb0 C\n"
                                             "#2000000\nb10 A\n#2402000\nb0 A\n"));
}

TEST_F(TraceFilesTest, CutsEverythingToTheWindow) {
  TraceFiles& sink = start({.from_us = 1, .to_us = 2});
  sink.slice({lane, 0, 1000, "before"});
  sink.slice({lane, 900, 1100, "across"});
  sink.slice({lane, 2000, 2100, "after"});
  sink.arrow("cut", {lane, 950}, {lane, 1050});
  sink.arrow("whole", {lane, 1010}, {lane, 1050});
  sink.change(signal, 900, 5);
  sink.change(signal, 100, 4);
  sink.change(signal, 2500, 6);
  sink.close();
  EXPECT_THAT(events("X"), ElementsAre("first 1+1", "across 1+0.1"));
  EXPECT_THAT(events("s"), ElementsAre("whole 1.01+0"));
  EXPECT_THAT(events("f"), ElementsAre("whole 1.05+0"));
  EXPECT_THAT(folder.read("t.vcd"), EndsWith("#1000000\nb1 A\nb101 C\n#2000000\nb0 A\nb0 C\n"));
}

TEST_F(TraceFilesTest, WritesOnlyTheLastNewValueOfACycle) {
  TraceFiles& sink = start();
  sink.change(signal, 7, 1);
  sink.change(signal, 5, 9);
  sink.change(signal, 5, 1);
  sink.close();
  EXPECT_THAT(folder.read("t.vcd"), EndsWith("$end\n#5000\nb1 C\n#8000\nb0 A\nb0 C\n"));
}

TEST_F(TraceFilesTest, SendsWideInnerSignalsToASecondWaveform) {
  TraceFiles& sink = start();
  const SignalId wide =
      sink.declare_signal({.scope = "chip.core.dma", .name = "data", .bits = 96, .inner = true});
  sink.change_words(wide, 2, std::array<std::uint32_t, 3>{1, 0, 1});
  sink.close();
  EXPECT_THAT(folder.read("t.vcd"), Not(HasSubstr("data")));
  EXPECT_THAT(folder.read("t.rtl.gtkw"), HasSubstr("chip.core.dma.data[95:0]"));
  EXPECT_THAT(folder.read("t.rtl.vcd"), HasSubstr("$scope module dma $end\n$var wire 96 D data"));
  EXPECT_THAT(folder.read("t.rtl.vcd"), HasSubstr("#2000\nb1" + std::string(63, '0') + "1 D\n"));
}

TEST_F(TraceFilesTest, SaveFileGroupsSignalsAndNamesTheirValues) {
  static constexpr std::array<std::string_view, 2> names{"idle", "busy"};
  TraceFiles& sink = start();
  sink.declare_signal({"chip.core", "state", 4, "Core", names});
  sink.declare_signal({"chip.core", "hidden"});
  sink.close();
  EXPECT_THAT(folder.read("t.gtkw"), HasSubstr("-Core\n@24\n+{core depth} chip.core.depth[7:0]\n"));
  EXPECT_THAT(folder.read("t.gtkw"), HasSubstr("^1 " + folder / "t.state.txt"));
  EXPECT_THAT(folder.read("t.gtkw"), Not(HasSubstr("hidden")));
  EXPECT_THAT(folder.read("t.state.txt"), HasSubstr("0 idle\n"));
}

TEST(TraceFiles, ReportsAFullDiskAtClose) {
  TraceFiles files({.timeline_path = "/dev/full"});
  files.begin_case("case", one_gigahertz);
  EXPECT_THAT([&] { files.close(); }, ThrowsMessage<Error>(HasSubstr("No space left")));
}

}  // namespace
}  // namespace npusim
