// The built-in firmware on the control processor: what it costs, and whom it serves first.
#include "npu_model/firmware/task_scheduler.hpp"

#include <algorithm>
#include <random>

#include "tests/npu_model/model_support.hpp"

namespace npusim::test {
namespace {

using abi::TaskKind;
using firmware::TaskScheduler;

// The round chip has 8 vector cores. Its processor takes 50 cycles to enter its handler, 10 for a
// register, 100 for a descriptor, 5 for a step of a decision, 500 for a start and 10 for a block.
class Scheduler : public ::testing::Test {
 protected:
  static constexpr Cycles long_cycles = 20'000;

  abi::TaskDescriptor kernel(std::int64_t blocks, Cycles cycles) {
    return host_.task([cycles](Core& core) { core.scalar_work(cycles); }, blocks);
  }
  void submit(std::uint32_t stream, const abi::TaskDescriptor& task, int times = 1) {
    for (int time = 0; time < times; ++time) host_.submit(task, stream);
  }
  void set_priority(std::uint32_t stream, std::uint64_t priority) {
    host_.device.write_register(abi::Register::priority, stream, priority);
  }
  bool is_idle(std::uint32_t stream) const {
    return host_.device.read_register(abi::Register::doorbell, stream) ==
           host_.device.read_register(abi::Register::tasks_done, stream);
  }
  std::vector<TaskRecord> by_start() {
    std::vector<TaskRecord> records = host_.finish();
    std::ranges::sort(records, {}, &TaskRecord::start);
    return records;
  }
  std::string streams_by_start() {
    std::string order;
    for (const TaskRecord& record : by_start()) order += std::to_string(record.stream);
    return order;
  }

  BareHost host_{round_chip()};
};

TEST_F(Scheduler, EveryStepFromTheDoorbellTakesItsTime) {
  host_.device.advance(1000);
  submit(0, kernel(1, 2000), 2);
  const std::vector<TaskRecord> records = by_start();
  const TaskRecord& first = records[0];
  EXPECT_EQ(first.queued, 1000);
  // The handler reads what has ended and is queued, then the ring's place, then the descriptor.
  EXPECT_EQ(first.taken - first.queued, 400 + 50 + 4 * 10 + 100);
  // It takes the task, reads the priority, weighs one task and reads which cores are free.
  EXPECT_EQ(first.start - first.taken, 10 + 10 + 5 + 10);
  EXPECT_EQ(first.duration(), 500 + 300 + 2000);
  // The next is taken after reading the first one's work, retiring it and calling the host.
  EXPECT_EQ(records[1].taken - first.end, 50 + 7 * 10 + 100);
  EXPECT_EQ(records[1].duration(), first.duration());
}

TEST_F(Scheduler, ATinyKernelWaitsOnlyForTheKernelThatRunsOnWhicheverStream) {
  for (std::uint32_t tiny = 0; tiny < 3; ++tiny) {
    for (const Cycles pause : {long_cycles / 2, 2 * long_cycles, 7 * long_cycles / 2}) {
      SCOPED_TRACE(fmt::format("stream {} after {} cycles", tiny, pause));
      host_.reset();
      for (const std::uint32_t other : {1, 2})
        submit((tiny + other) % 3, kernel(8, long_cycles), 15);
      for (int probe = 0; probe < 4; ++probe) {
        host_.device.advance(pause + (probe > 0 ? 2 * long_cycles : 0));
        submit(tiny, kernel(1, 100));
      }
      const std::vector<TaskRecord> records = by_start();
      for (const TaskRecord& probe : records) {
        if (probe.stream != tiny) continue;
        EXPECT_EQ(probe.duration(), 500 + 300 + 100);
        EXPECT_LT(probe.start - probe.queued, long_cycles + 2000);
        for (const TaskRecord& other : records) {
          EXPECT_FALSE(other.start > probe.taken && other.start < probe.start);
        }
      }
    }
  }
}

TEST_F(Scheduler, ATinyKernelGoesFirstBesideUnequalStreamsToo) {
  submit(1, kernel(8, 30 * long_cycles), 4);
  submit(2, kernel(8, long_cycles), 120);
  for (int probe = 0; probe < 100; ++probe) {
    host_.device.advance(2 * long_cycles);
    if (is_idle(0)) submit(0, kernel(1, 100));
  }
  const std::vector<TaskRecord> records = by_start();
  for (std::size_t index = 1; index < records.size(); ++index) {
    if (records[index].stream != 0) continue;
    EXPECT_LT(records[index - 1].start, records[index].taken);
  }
}

TEST_F(Scheduler, StreamsThatComeAndGoDoNotStarveOneThatStays) {
  submit(0, kernel(8, long_cycles), 100);
  for (int round = 0; round < 300; ++round) {
    for (const std::uint32_t stream : {1, 2, 3}) {
      if (is_idle(stream)) submit(stream, kernel(8, long_cycles));
    }
    host_.device.advance(long_cycles / 3);
  }
  EXPECT_GE(std::ranges::count(streams_by_start().substr(0, 80), '0'), 10);
}

TEST_F(Scheduler, NoCoresAreKeptForAStreamThatWillNotUseThem) {
  set_priority(0, 7);
  const abi::TaskDescriptor held{.kind = TaskKind::wait_event, .event_value = 1};
  submit(1, kernel(1, 10 * long_cycles));
  submit(1, held);
  submit(1, kernel(8, 0));
  submit(0, kernel(8, 0));
  submit(0, {.kind = TaskKind::record_event, .event_value = 1});
  EXPECT_LT(by_start()[1].end, long_cycles);
}

TEST_F(Scheduler, ATinyKernelPaysNothingForWhatItsStreamRanBeforeItWasIdle) {
  host_.run(kernel(8, 20 * long_cycles));
  for (const std::uint32_t busy : {1, 2}) submit(busy, kernel(8, long_cycles), 3);
  host_.device.advance(long_cycles / 2);
  submit(0, kernel(1, 100));
  EXPECT_EQ(streams_by_start().find('0'), 1);
}

TEST_F(Scheduler, AHighPriorityGoesFirstAndALowOneGetsEveryNinthTurn) {
  static_assert(TaskScheduler::most_passes == 8);
  set_priority(0, 7);
  for (const std::int64_t blocks : {1, 4, 8, 12}) {
    for (const bool events : {false, true}) {
      submit(0, kernel(8, long_cycles), 2);
      const abi::TaskDescriptor high = kernel(blocks, long_cycles / 4);
      for (int task = 0; task < 20; ++task) {
        submit(1, high);
        if (!events) continue;
        submit(1, {.kind = TaskKind::record_event, .event_value = 1});
        submit(1, {.kind = TaskKind::wait_event});
      }
      const std::string order = streams_by_start();
      EXPECT_EQ(order.substr(0, 10), "1111111101") << blocks;
      EXPECT_LE(order.rfind('0'), 18) << order;
    }
  }
}

TEST_F(Scheduler, EventsKeepNoCoresIdle) {
  set_priority(0, 7);
  submit(0, kernel(8, 0));
  submit(1, kernel(8, 0));
  submit(1, {.kind = TaskKind::record_event}, 500);
  EXPECT_LT(by_start().back().start, long_cycles / 2);
}

TEST_F(Scheduler, ALowPriorityUsesTheCoresThatAHighOneLeaves) {
  set_priority(0, 7);
  for (const std::uint32_t stream : {0, 1}) submit(stream, kernel(4, long_cycles), 10);
  EXPECT_LT(host_.finish().back().end, 11 * long_cycles);
}

TEST_F(Scheduler, ANarrowKernelKeepsNoCoresIdleForAStreamOfItsOwnPriority) {
  submit(0, kernel(1, 10 * long_cycles), 2);
  submit(1, kernel(8, long_cycles), 4);
  EXPECT_EQ(streams_by_start(), "011110");
}

TEST_F(Scheduler, PrioritiesOrderKernelsAndCopiesAlike) {
  const auto copy = [&] {
    const DeviceAddress from = host_.allocate(mib, zeros);
    return abi::TaskDescriptor{.kind = TaskKind::copy, .copy = {host_.allocate(mib), from, mib}};
  };
  for (const bool copies : {false, true}) {
    for (const auto& [stream, priority] : {std::pair(0, 5), {1, 7}, {2, 0}, {3, 2}}) {
      set_priority(stream, priority);
      submit(stream, copies ? copy() : kernel(8, long_cycles));
    }
    EXPECT_EQ(streams_by_start(), "2301");
  }
}

TEST_F(Scheduler, StreamsOfOnePriorityGetEqualTimeWhateverTheirKernels) {
  for (int task = 0; task < 20; ++task) {
    submit(0, kernel(8, 4 * long_cycles));
    submit(0, {.kind = TaskKind::wait_event});  // which is over at once, and forgives nothing
  }
  submit(1, kernel(8, long_cycles), 80);
  EXPECT_NEAR(std::ranges::count(streams_by_start().substr(0, 50), '0'), 10, 1);
}

TEST_F(Scheduler, EightStreamsDispatchNoFasterThanOneProcessorAllows) {
  for (std::uint32_t stream = 0; stream < 8; ++stream) submit(stream, kernel(1, 0), 20);
  const std::vector<TaskRecord> records = by_start();
  for (std::size_t index = 1; index < records.size(); ++index) {
    EXPECT_GE(records[index].start - records[index - 1].start, 500 + 10);
    EXPECT_EQ(records[index].duration(), 500 + 300);
  }
  // Each also needs its descriptor, and nine registers at least.
  EXPECT_GE(records.back().start, 159 * (500 + 10 + 100 + 9 * 10));
}

TEST_F(Scheduler, EventsTakeTime) {
  const DeviceAddress times = host_.allocate(500 * sizeof(Cycles), {}, Contents::control);
  for (std::uint32_t index = 0; index < 500; ++index) {
    submit(0, {.kind = TaskKind::record_event,
               .event_value = index + 1,
               .copy = {.dst = times + index * sizeof(Cycles)}});
  }
  host_.finish();
  const std::vector<Cycles> at = host_.download<Cycles>(times, 500);
  // The event's own 70, then the handler, eight registers and the next descriptor.
  EXPECT_EQ(at.back() - at.front(), 499 * (70 + 50 + 8 * 10 + 100));
}

TEST_F(Scheduler, AnEventHoldsAnotherStream) {
  submit(0, {.kind = TaskKind::wait_event, .event = 7, .event_value = 1});
  submit(0, kernel(1, 0));
  submit(1, kernel(1, long_cycles));
  submit(1, {.kind = TaskKind::record_event, .event = 7, .event_value = 1});
  const std::vector<TaskRecord> records = by_start();
  EXPECT_EQ(records[0].stream, 1);
  EXPECT_GT(records[1].taken, records[0].end + 2 * 70);
}

TEST_F(Scheduler, WaitingForAnEngineIsNoDuration) {
  for (const std::uint32_t stream : {0, 1}) {
    const DeviceAddress from = host_.allocate(mib, zeros);
    submit(stream, {.kind = TaskKind::copy, .copy = {host_.allocate(mib), from, mib}});
  }
  const std::vector<TaskRecord> records = by_start();
  EXPECT_LT(records[1].taken, records[0].end);
  EXPECT_GT(records[1].start, records[0].end);
  EXPECT_NEAR(records[1].duration(), records[0].duration(), 0.05 * records[0].duration());
}

TEST_F(Scheduler, BlocksGoToCoresAsTheyComeFree) {
  const auto uneven = [](Core& core) {
    core.scalar_work(core.block().index == 2 ? 0 : long_cycles);
  };
  const TaskRecord record = host_.run(uneven, 9);
  EXPECT_EQ(record.cores[2].blocks, 2);
  EXPECT_LT(record.duration(), long_cycles + 2000);
}

TEST_F(Scheduler, SmallKernelsDoNotKeepAMixedOneFromAWholeGroup) {
  for (std::uint32_t stream = 1; stream < 8; ++stream) {
    submit(stream, kernel(2, long_cycles + 1500 * stream), 30);
  }
  host_.device.advance(3 * long_cycles);
  const auto nothing = [](Core&) {};
  submit(0, host_.task(nothing, 4, {}, nothing));
  const std::vector<TaskRecord> records = by_start();
  const TaskRecord& mixed = *std::ranges::find(records, 0U, &TaskRecord::stream);
  EXPECT_LT(mixed.end - mixed.queued, 3 * long_cycles);
}

TEST_F(Scheduler, KernelsWhoseBlocksMeetNeverShareOutTheCoresAndHang) {
  const DeviceAddress unit{host_.device.read_register(abi::Register::sync_address)};
  std::mt19937 random(1);
  const auto meet = [unit](Core& core) {
    core.issue(isa::CrossCoreSet{.unit = unit, .pipe = Pipe::mte3});
    core.issue(isa::CrossCoreWait{});
    core.scalar_work(3000 * core.block().index);
  };
  for (std::uint32_t stream = 0; stream < 8; ++stream) set_priority(stream, random() % 8);
  for (int task = 0; task < 100; ++task) {
    submit(random() % 8, host_.task(meet, 1 + static_cast<std::int64_t>(random() % 8)));
    host_.device.advance(static_cast<Cycles>(random() % 5000));
  }
  EXPECT_EQ(host_.finish().size(), 100);
}

TEST(SchedulerRing, WrapsAround) {
  Chip chip = round_chip();
  chip.firmware_ring_depth = 3;
  BareHost host(chip);
  for (std::uint32_t task = 0; task < 7; ++task) {
    EXPECT_EQ(host.run([](Core&) {}, 1 + task).blocks, 1 + task);
  }
}

}  // namespace
}  // namespace npusim::test
