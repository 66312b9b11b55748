#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "npu_model/counter_meanings.hpp"
#include "tests/support/bare_host.hpp"
#include "tests/support/scratch_folder.hpp"
#include "traces/trace_files.hpp"

namespace npusim {
namespace {

using isa::Pipe;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

constexpr std::int64_t traced_tile_bytes = 8192;
constexpr std::int64_t long_move_bytes = 128 * kib;

// Double-buffered, and long enough to fill the queues.
void traced_copy_kernel(isa::Core& core) {
  const DeviceAddress base = core.argument(0) + core.block().index * 2 * traced_tile_bytes;
  const isa::Bursts tile{.bytes = traced_tile_bytes};
  for (int buffer = 0; buffer < 2; ++buffer) core.set_flag(Pipe::mte3, Pipe::mte2, buffer);
  for (int round = 0; round < 40; ++round) {
    const int buffer = round % 2;
    const isa::LocalAddress local = buffer * traced_tile_bytes;
    core.wait_flag(Pipe::mte3, Pipe::mte2, buffer);
    core.issue(isa::Load{local, base + local, tile});
    core.set_flag(Pipe::mte2, Pipe::mte3, buffer);
    core.wait_flag(Pipe::mte2, Pipe::mte3, buffer);
    core.issue(isa::Store{base + local, local, tile});
    core.set_flag(Pipe::mte3, Pipe::mte2, buffer);
  }
  for (int buffer = 0; buffer < 2; ++buffer) core.wait_flag(Pipe::mte3, Pipe::mte2, buffer);
  core.barrier_all();
}

TaskRecord run_traced_copy(test::BareHost& host, std::int64_t blocks) {
  return host.run(traced_copy_kernel, blocks, {host.allocate(blocks * 2 * traced_tile_bytes)});
}

// Adds up slices by lane and kind, and stalls by name too.
class TallySink : public TraceSink {
 public:
  bool wants_core(std::int64_t index) const override { return index != unwanted_core; }
  bool wants_signals() const override { return true; }

  void slice(const TraceSlice& slice) override {
    const std::string row = lane(slice.lane).group + "/" + lane(slice.lane).name + "/";
    if (slice.kind == SliceKind::span) return;
    cycles[row + std::string(slice.kind == SliceKind::busy ? "busy" : slice.name)] +=
        slice.end - slice.start;
  }
  void arrow(std::string_view name, TracePoint from, TracePoint to) override {
    EXPECT_LE(from.time, to.time);
    ++arrows[std::string(name)];
  }
  void sample(LaneId graph, Cycles time, double value) override {
    auto& [since, held] = last_samples[graph];
    areas[lane(graph).name] += held * (time - since);
    since = time;
    held = value;
  }
  void change_words(SignalId id, Cycles /*time*/, std::span<const std::uint32_t> words) override {
    std::uint32_t& peak = peaks[signals()[static_cast<std::size_t>(id)].name];
    peak = std::max(peak, words.front());
  }

  std::int64_t unwanted_core = -1;
  std::map<std::string, Cycles> cycles;
  std::map<std::string, int> arrows;
  std::map<LaneId, std::pair<Cycles, double>> last_samples;
  std::map<std::string, double> areas;
  std::map<std::string, std::uint32_t> peaks;
};

class Tracing : public ::testing::Test {
 protected:
  // The names of the slices in the timeline of a kernel that fails, and of its fault's message.
  std::set<std::string> trace_failure(const isa::KernelFunction& kernel) {
    TraceFiles files({folder / "t.json", folder / "t.vcd"});
    files.begin_case("case", chip.clock_mhz);
    host.device.attach(&files);
    EXPECT_THROW(host.run(kernel, 2, {host.allocate(long_move_bytes)}), Error);
    host.device.attach(nullptr);
    files.close();
    std::set<std::string> names;
    const auto trace = nlohmann::json::parse(folder.read("t.json"));
    for (const nlohmann::json& event : trace["traceEvents"]) {
      if (event["ph"] != "X") continue;
      names.insert(event["name"] == "fault" ? event["args"]["message"] : event["name"]);
    }
    return names;
  }

  ScratchFolder folder;
  TallySink sink;
  Chip chip = load_chip("910b2");
  test::BareHost host{chip, {}};
};

TEST_F(Tracing, SlicesAddUpToTheCountersOfEveryPipeAndCause) {
  host.device.attach(&sink);
  host.code_bytes = 8 * kib;
  const TaskRecord record = run_traced_copy(host, chip.vector_cores + 2);
  for (const CoreCounters& core : record.cores) {
    for (const Pipe pipe : isa::all_pipes) {
      const PipeCounters& counters = core.pipes[isa::index_of(pipe)];
      const std::string row = fmt::format("Vector core {}/{}/", core.index, isa::pipe_name(pipe));
      EXPECT_EQ(sink.cycles[row + "busy"], counters.busy) << row;
      for (std::size_t cause = 0; cause < stall_count; ++cause) {
        EXPECT_EQ(sink.cycles[row + std::string(stall_meanings[cause].name)],
                  counters.stalled_by[cause]);
      }
      EXPECT_LE(counters.busy + counters.stalled(), core.active) << row;
    }
  }
  for (const char* cause :
       {"SCALAR/queue full", "SCALAR/fetch code", "SCALAR/barrier", "MTE3/wait MTE2"}) {
    EXPECT_GT(sink.cycles[std::string("Vector core 0/") + cause], 0) << cause;
  }
}

TEST_F(Tracing, GraphsAddUpToTheTrafficAndEveryFlagHasAnArrow) {
  host.device.attach(&sink);
  sink.note_launch(0, 0, {sink.declare_lane({"Host", "calls"}), 0});
  const TaskRecord record = run_traced_copy(host, 3);
  const auto bytes = [&](const char* graph) { return sink.areas[graph] * 1000 / chip.clock_mhz; };
  EXPECT_NEAR(bytes("hbm_read (GB/s)"), record.reads.hbm_bytes, 1);
  EXPECT_NEAR(bytes("hbm_write (GB/s)"), record.writes.hbm_bytes, 1);
  EXPECT_NEAR(bytes("l2_write (GB/s)"), record.writes.l2_bytes, 1);
  EXPECT_EQ(sink.arrows["flag"], 3 * (2 + 2 * 40));
  EXPECT_EQ(sink.arrows["launch"], 1);
  EXPECT_EQ(sink.peaks["queue"], chip.scalar_queue_depth);
  EXPECT_EQ(sink.peaks["mte3_to_mte2"], 0b11);
}

TEST_F(Tracing, ChangesNoCycleAndSkipsUnwantedCores) {
  const TaskRecord plain = run_traced_copy(host, 3);
  host.reset();
  sink.unwanted_core = 1;
  host.device.attach(&sink);
  EXPECT_EQ(run_traced_copy(host, 3).end, plain.end);
  EXPECT_TRUE(sink.cycles.contains("Vector core 2/MTE2/busy"));
  EXPECT_FALSE(sink.cycles.contains("Vector core 1/MTE2/busy"));
}

TEST_F(Tracing, ShowsTheProcessorsTimeAndTheDepthOfEachRing) {
  struct FirmwareSink : TallySink {
    void slice(const TraceSlice& slice) override {
      if (lane(slice.lane).name != "processor") return;
      EXPECT_GE(slice.start, std::exchange(free_at, slice.end));
      cycles[std::string(slice.name)] += slice.end - slice.start;
    }
    Cycles free_at = 0;
  } firmware;
  host.device.attach(&firmware);
  for (const std::uint32_t stream : {0, 1, 1, 1})
    host.submit(host.task([](isa::Core&) {}, 5), stream);
  const std::vector<TaskRecord> records = host.finish();
  host.device.attach(nullptr);
  EXPECT_EQ(firmware.cycles["start task"], 4 * chip.cycles_in_ns(chip.firmware_task_start_ns));
  EXPECT_EQ(firmware.cycles["dispatch"], 4 * 5 * chip.cycles_in_ns(chip.firmware_dispatch_ns));
  EXPECT_EQ(firmware.cycles["fetch"], 4 * chip.cycles_in_ns(chip.firmware_fetch_ns));
  EXPECT_EQ(firmware.peaks["ring_depth"], 3);
  EXPECT_GT(firmware.areas["ring of stream 0 (tasks)"], records.front().end);
  EXPECT_LT(firmware.areas["ring of stream 0 (tasks)"], records[1].end);
}

TEST_F(Tracing, ADeadlockShowsWhoWaitsForWhom) {
  const std::set<std::string> names = trace_failure([](isa::Core& core) {
    core.wait_flag(Pipe::mte2, Pipe::vector, 0);
    core.barrier_all();
  });
  EXPECT_THAT(
      names, IsSupersetOf({"Test (unfinished)", "wait MTE2 (unfinished)", "barrier (unfinished)"}));
  EXPECT_THAT(names, Contains(HasSubstr("deadlock")));
  EXPECT_THAT(folder.read("t.vcd"), HasSubstr("\nb11 "));  // the state "wait MTE2"
}

TEST_F(Tracing, AFaultLeavesItsMessageAndTheMovesInFlight) {
  const std::set<std::string> names = trace_failure([](isa::Core& core) {
    const DeviceAddress source = core.argument(0);
    core.issue(isa::Load{0, source, {.bytes = long_move_bytes}});
    if (core.block().index == 0) return;
    core.scalar_work(50);
    core.issue(isa::Load{1, source, {.bytes = 32}});
  });
  EXPECT_THAT(names, IsSupersetOf({"Load (unfinished)", "Load (queued)"}));
  EXPECT_THAT(names, Contains(host.device.fault_message()));
  EXPECT_THAT(folder.names(), ElementsAre("t.gtkw", "t.json", "t.state.txt", "t.vcd"));
}

}  // namespace
}  // namespace npusim
