// What a launch pays before its first load: code to fetch, and turns at the lines that all read.
#include "tests/npu_model/model_support.hpp"

namespace npusim::test {
namespace {

using namespace isa;

// In the round chip a turn takes 30 cycles, L2 answers after 100, and a core starts after 300.
class StartUp : public ::testing::Test {
 protected:
  abi::TaskDescriptor empty_kernel(std::int64_t code_kib, std::int64_t blocks = 1) {
    host_.code_bytes = code_kib * kib;
    return host_.task([](Core&) {}, blocks);
  }
  std::int64_t fetched_kib(const abi::TaskDescriptor& task) {
    return host_.run(task).cores.front().fetched_code_bytes / kib;
  }

  BareHost host_{round_chip()};
};

TEST_F(StartUp, ColdCodeIsAStallOfNoPipe) {
  const TaskRecord record = host_.run(empty_kernel(16));
  const CoreCounters& core = record.cores.front();
  EXPECT_EQ(record.code_turns.requests, 16 / 2);
  EXPECT_EQ(core.scalar_stall(Stall::code), 8 * 30 + 100 - 300);
  EXPECT_EQ(record.duration(), 500 + 8 * 30 + 100);
  for (const PipeCounters& pipe : core.pipes) EXPECT_EQ(pipe.busy, 0);
}

TEST_F(StartUp, CoresTakeTurnsAtTheirCode) {
  const abi::TaskDescriptor task = empty_kernel(4, 8);
  EXPECT_EQ(host_.run(task).duration(), 500 + 8 * 2 * 30 + 100);
  EXPECT_EQ(host_.run(task).duration(), 500 + 7 * 10 + 300);
}

TEST_F(StartUp, TheCacheHoldsTheLatestKernelsThatFit) {
  const std::array tasks{empty_kernel(6), empty_kernel(6), empty_kernel(6)};
  EXPECT_EQ(fetched_kib(tasks[0]), 6);
  EXPECT_EQ(fetched_kib(tasks[1]), 6);
  EXPECT_EQ(fetched_kib(tasks[0]), 0);
  EXPECT_EQ(fetched_kib(tasks[2]), 6);  // 18 KiB are too many, so the oldest leaves
  EXPECT_EQ(fetched_kib(tasks[0]), 0);
  EXPECT_EQ(fetched_kib(tasks[1]), 6);
}

TEST_F(StartUp, WarmCodeStillFetchesWhatDoesNotFit) {
  host_.device.keep_code_warm();
  EXPECT_EQ(fetched_kib(empty_kernel(16)), 0);
  EXPECT_EQ(fetched_kib(empty_kernel(20)), 4);
  host_.reset();
  EXPECT_EQ(fetched_kib(empty_kernel(16)), 16);
}

TEST_F(StartUp, TurnsAtArgumentsAddUpOverLinesForLoadsAndScalarReadsAlike) {
  const auto run = [&](const KernelFunction& kernel) {
    return host_.run(kernel, 8, std::vector<DeviceAddress>(3 * 512 / 8));
  };
  const TaskRecord loaded =
      run([](Core& core) { core.issue(Load{0, core.block().arguments + 512, {1, 1024}}); });
  const TaskRecord read = run([](Core& core) {
    for (const int line : {1, 2}) core.read<std::int64_t>(core.block().arguments + line * 512);
  });
  for (const TaskRecord& record : {loaded, read}) {
    // The launch itself asks for the first line.
    EXPECT_EQ(record.argument_turns.requests, 8 * 3);
    EXPECT_EQ(record.argument_turns.cycles, 8 * 3 * 30);
    EXPECT_GT(record.duration(), 500 + 8 * 3 * 30 + 100);
  }
  EXPECT_GT(loaded.cores.back().pipes[index_of(Pipe::mte2)].busy, 400);
}

TEST_F(StartUp, TheScalarCacheReadsAheadWithinOneRequest) {
  Chip chip = round_chip();
  chip.l2_line_bytes = 128;
  BareHost host(chip);
  const auto kernel = [](Core& core) { core.argument(15); };
  EXPECT_EQ(host.run(kernel, 1, std::vector<DeviceAddress>(64)).argument_turns.requests, 1);
}

TEST_F(StartUp, CoresThatLoadTheSameTensorLineTakeTurns) {
  const DeviceAddress data = host_.allocate(8 * 512, zeros);
  host_.device.warm_l2(data, 8 * 512);
  const auto duration = [&](std::int64_t pitch) {
    const auto kernel = [=](Core& core) {
      core.issue(Load{0, data + core.block().index * pitch, {1, 512}});
    };
    return host_.run(kernel, 8).duration();
  };
  // Blocks start 10 cycles apart. The second finds the slice free, and six more wait 30 each.
  EXPECT_EQ(duration(0) - duration(512), 6 * (30 - 10) + (30 - 4));
}

TEST_F(StartUp, ConstantsThatAreCompiledInCostNothingToRead) {
  const DeviceAddress constants = host_.upload(std::vector<std::int64_t>{7}, Contents::control);
  std::int64_t seen = 0;
  abi::TaskDescriptor task =
      host_.task([&](Core& core) { seen = core.read<std::int64_t>(constants); });
  task.constants = constants;
  task.constant_bytes = 8;
  EXPECT_EQ(host_.run(task).duration(), 500 + 300);
  EXPECT_EQ(seen, 7);
}

}  // namespace
}  // namespace npusim::test
