// The latency and bandwidth of each pipe and memory level, against hand formulas.
#include "tests/npu_model/model_support.hpp"

namespace npusim::test {
namespace {

using namespace isa;

class Timing : public ::testing::Test {
 protected:
  void use(const Chip& chip) {
    host_.emplace(chip, DeviceOptions{.timing_only = true});
    data_ = host_->allocate(64 * mib);
  }
  void SetUp() override { use(round_chip()); }
  void warm() { host_->device.warm_l2(data_, 64 * mib); }

  static const PipeCounters& pipe_of(const TaskRecord& record, Pipe pipe) {
    return record.cores.front().pipes[index_of(pipe)];
  }
  Cycles busy(Pipe pipe, const KernelFunction& kernel) {
    return pipe_of(host_->run(kernel), pipe).busy;
  }
  Cycles busy(const Instruction& instruction) {
    return busy(isa::pipe_of(instruction), [&](Core& core) { core.issue(instruction); });
  }
  Cycles busy_on_cube(const Instruction& instruction) {
    const auto task = host_->task({}, 1, {}, [&](Core& core) { core.issue(instruction); });
    return pipe_of(host_->run(task), isa::pipe_of(instruction)).busy;
  }
  // Each block streams its own MiB.
  TaskRecord stream(std::int64_t blocks, bool write) {
    return host_->run(
        [&](Core& core) {
          for (std::int64_t at = 0; at < mib; at += 64 * kib) {
            const DeviceAddress address = data_ + core.block().index * mib + at;
            write ? core.issue(Store{address, 0, {1, 64 * kib}})
                  : core.issue(Load{0, address, {1, 64 * kib}});
          }
        },
        blocks);
  }
  static double bytes_per_cycle(const TaskRecord& record) {
    return static_cast<double>(record.reads.bytes + record.writes.bytes) /
           static_cast<double>(record.duration() - 800);
  }

  std::optional<BareHost> host_;
  DeviceAddress data_{};
};

TEST_F(Timing, AnEmptyLaunchCostsTaskStartDispatchAndBlockStart) {
  EXPECT_EQ(host_->run([](Core&) {}).duration(), 500 + 300);
  EXPECT_EQ(host_->run([](Core&) {}, 8).duration(), 500 + 7 * 10 + 300);
  // The ninth block waits for the first core, and for the firmware to hear of it and look.
  EXPECT_EQ(host_->run([](Core&) {}, 9).duration(), 500 + 300 + (50 + 3 * 10 + 5) + 300);
}

TEST_F(Timing, TheScalarUnitPaysForWorkIssueAndMoves) {
  const Cycles cycles = busy(Pipe::scalar, [](Core& core) {
    core.scalar_work(1000);
    core.issue(Iota{0, 8});
    core.issue(ScalarMove{64, 0, 10, 4, 4, 4});
  });
  EXPECT_EQ(cycles, 1000 + 2 + 10 * host_->device.chip().scalar_move_cycles);
}

TEST_F(Timing, OneLineTakesTheLatencyOfItsLevel) {
  const Load line{0, data_, {1, 512}};
  EXPECT_EQ(busy(line), 16 + 200 + 100);  // a channel's turn, then both latencies
  EXPECT_EQ(busy(line), 4 + 100);         // now it is in L2
  EXPECT_EQ(busy(Store{data_ + mib, 0, {1, 512}}), 512 / 64 + 100);
}

TEST_F(Timing, ALoadThatBypassesL2LeavesNoLineThere) {
  const Load passing{0, data_, {.bytes = 512, .bypasses_l2 = true}};
  EXPECT_EQ(busy(passing), 16 + 200 + 100);
  EXPECT_EQ(busy(passing), 16 + 200 + 100);
}

TEST_F(Timing, LoadsThatBypassL2StillTakeTurnsAtALineThatItHolds) {
  warm();
  const auto cycles = [&](bool bypasses_l2, std::int64_t bytes_apart) {
    const auto kernel = [&](Core& core) {
      const DeviceAddress line = data_ + core.block().index * bytes_apart;
      for (int n = 0; n < 200; ++n)
        core.issue(Load{0, line, {.bytes = 32, .bypasses_l2 = bypasses_l2}});
    };
    return host_->run(host_->task(kernel, 4)).l2_busy_cycles;
  };
  EXPECT_EQ(cycles(true, 0), cycles(false, 0));
  EXPECT_GT(cycles(true, 0), cycles(true, 512));
}

TEST_F(Timing, OnAnIdleChipAStoreDisplacesNoDirtyLine) {
  EXPECT_EQ(stream(1, true).writes.hbm_bytes, mib);
  host_.emplace(round_chip(), DeviceOptions{.timing_only = true, .idle_chip = true});
  data_ = host_->allocate(mib);
  EXPECT_EQ(stream(1, true).writes.hbm_bytes, 0);
}

TEST_F(Timing, OneCoreRunsAtTheWidthOfItsPorts) {
  warm();
  EXPECT_NEAR(bytes_per_cycle(stream(1, false)), 128, 2);
  EXPECT_NEAR(bytes_per_cycle(stream(1, true)), 64, 1);
}

TEST_F(Timing, ShortBurstsRunAtTheRateOfInstructionsOrRequests) {
  warm();
  const Cycles singles = busy(Pipe::mte2, [&](Core& core) {
    for (int i = 0; i < 100; ++i) core.issue(Load{0, data_ + i * 512, {1, 32}});
  });
  EXPECT_EQ(singles, 99 * 9 + 2 + 100);
  Chip wide_window = round_chip();
  wide_window.dma_outstanding_requests = 256;
  use(wide_window);
  warm();
  EXPECT_EQ(busy(Load{0, data_, {1000, 32, 480}}), 1000 * 2 + 100);
}

TEST_F(Timing, OneCoreIsBoundByItsWindowWhenItMisses) {
  EXPECT_NEAR(bytes_per_cycle(stream(1, false)), 64 * 512 / 316.0, 4);
}

TEST_F(Timing, AllCoresShareHbmAndL2) {
  Chip chip = round_chip();
  chip.hbm_gb_per_s = 256;
  chip.l2_gb_per_s = 512;
  use(chip);
  const TaskRecord cold = stream(8, false);
  EXPECT_NEAR(bytes_per_cycle(cold), 256, 5);
  EXPECT_EQ(cold.reads.hbm_bytes, 8 * mib);
  const TaskRecord again = stream(8, false);
  EXPECT_NEAR(bytes_per_cycle(again), 512, 15);
  EXPECT_EQ(again.reads.hbm_bytes, 0);
  EXPECT_EQ(again.reads.l2_hits, again.reads.requests);
}

TEST_F(Timing, ARequestCostsWholeSectorsAndLines) {
  const TaskRecord record =
      host_->run([&](Core& core) { core.issue(Load{0, data_ + 496, {10, 32, 4096 - 32}}); });
  EXPECT_EQ(record.reads.bytes, 10 * 32);
  EXPECT_EQ(record.reads.requests, 20);
  EXPECT_EQ(record.reads.l2_bytes, 20 * 128);
  EXPECT_EQ(record.reads.hbm_bytes, 20 * 512);
}

TEST_F(Timing, EachLineThatTurnsDirtySendsAnotherToHbm) {
  const TaskRecord first = stream(8, true);
  EXPECT_EQ(first.writes.hbm_bytes, 8 * mib);
  EXPECT_EQ(first.reads.hbm_bytes, 0);
  EXPECT_EQ(stream(8, true).writes.hbm_bytes, 0);
}

TEST_F(Timing, L2KeepsItsLatestLinesWhereverTheyLie) {
  for (const double l2_mib : {2.0, 2.02, 3.0}) {
    Chip chip = round_chip();
    chip.l2_mib = l2_mib;
    use(chip);
    // Lines this far apart would all meet in a few sets.
    const auto missed_lines = [&](std::int64_t first, std::int64_t lines) {
      const Load load{0, data_ + first * 16 * kib, {lines, 32, 16 * kib - 32}};
      return host_->run([&](Core& core) { core.issue(load); }).reads.hbm_bytes / 512;
    };
    EXPECT_EQ(missed_lines(0, 3000), 3000);
    EXPECT_EQ(missed_lines(0, 3000), 0);
    stream(8, true);
    EXPECT_EQ(missed_lines(1000, 2000), 2000);
  }
}

TEST_F(Timing, AMoveThatEndsInsideABlockHoldsItsPipeLonger) {
  warm();
  const Cycles singles = busy(Pipe::mte2, [&](Core& core) {
    for (int i = 0; i < 100; ++i) core.issue(Load{0, data_ + i * 512, {1, 30, 0, 0, 2, true}});
  });
  EXPECT_EQ(singles, 99 * 30 + 2 + 100);
}

TEST_F(Timing, BurstsThatGoSinglyCostWhatTheirLoopDoes) {
  for (const std::int64_t bytes : {32, 34, 516, 1024}) {
    for (const std::uint32_t work : {0, 19, 60}) {
      const auto run = [&](std::int64_t count) {
        use(round_chip());
        return host_->run(
            [&](Core& core) {
              for (std::int64_t row = 0; row < 256; row += count) {
                const DeviceAddress first = data_ + (core.block().index * 256 + row) * 4096;
                const Bursts bursts{count, bytes, 4096 - bytes, 0, 2, true, count > 1};
                core.issue_after_work(Load{0, first, bursts}, work);
              }
            },
            4);
      };
      const TaskRecord loop = run(1);
      const TaskRecord singly = run(16);
      SCOPED_TRACE(fmt::format("{} B, {} cycles of work", bytes, work));
      EXPECT_NEAR(singly.duration(), loop.duration(), 0.04 * loop.duration());
      EXPECT_EQ(pipe_of(singly, Pipe::scalar).busy, pipe_of(loop, Pipe::scalar).busy);
      EXPECT_EQ(pipe_of(singly, Pipe::mte2).instructions, 256);
    }
  }
}

TEST_F(Timing, TheVectorPipeTakesARepeatEachCycleAfterItsHead) {
  const Copy copy{{64 * kib}, {0}, Lanes::leading(100)};
  EXPECT_EQ(busy(copy), 20 + 100);
  EXPECT_EQ(busy(Pipe::vector,
                 [&](Core& core) {
                   core.issue(copy);
                   core.issue(copy);
                   core.barrier(Pipe::vector);
                   core.issue(copy);
                 }),
            2 * 20 + 300);
  EXPECT_EQ(busy(Cast{64 * kib, 0, 6400, DType::float16, DType::float32}), 20 + 100);
  EXPECT_EQ(busy(Gather{64 * kib, 0, 1024, 32 * kib, 500}), 20 + 500 / 5);
  Unary unary{UnaryFunction::absolute, DType::float16, {64 * kib}, {0}, Lanes::counted(6400)};
  EXPECT_EQ(busy(unary), 20 + 6400 / 128);
  unary.function = UnaryFunction::exponential;
  EXPECT_EQ(busy(unary), 20 + 6400 / 32);
  EXPECT_EQ(busy(Binary{Arithmetic::divide, DType::float32, {0}, {0}, {0}, Lanes::counted(6400)}),
            20 + 6400 / 32);
  EXPECT_EQ(busy(WholeReduce{.dst = 64 * kib, .repeats = 10}), 20 + 10 * 7);
}

TEST_F(Timing, StridesThatMeetInABankGroupSerialise) {
  for (const auto& [stride, cycles] : {std::pair{16U, 8}, {8U, 4}, {17U, 1}, {0U, 1}}) {
    EXPECT_EQ(busy(Copy{{64 * kib}, {0, stride, 1}, Lanes::leading(10)}), 20 + 10 * cycles)
        << stride;
  }
  const auto transpose = [](std::uint32_t pitch_blocks) {
    TransposeBlocks blocks{.repeats = 10, .dst_repeat_stride = 16, .src_repeat_stride = 1};
    for (std::uint32_t row = 0; row < 16; ++row) {
      blocks.src[row] = row * pitch_blocks * 32;
      blocks.dst[row] = 64 * kib + row * 32;
    }
    return blocks;
  };
  EXPECT_EQ(busy(transpose(17)), 20 + 10 * 2);
  EXPECT_NEAR(busy(transpose(16)), 20 + 10 * 16, 1);
}

TEST_F(Timing, TheCubePipesRunAtTheirDocumentedRates) {
  const Cycles head = host_->device.chip().cube_head_cycles;
  EXPECT_EQ(busy_on_cube(LoadFractals{Space::l0a, 0, 0, 10}), head + 10 * 512 / 256);
  EXPECT_EQ(busy_on_cube(LoadFractals{Space::l0b, 0, 0, 10}), head + 10 * 512 / 128);
  EXPECT_EQ(busy_on_cube(Mmad{0, 0, 0, 64, 33, 128}), head + 4 * 3 * 8);
  EXPECT_EQ(busy_on_cube(StoreMatrix{data_, 0, 16, 256, 256}), 16 * 512 / 64 + 100);
  EXPECT_EQ(busy_on_cube(LoadFractals{.count = 10, .rows = 3, .element_bytes = 4}),
            head + 30 * 1024 / 256);
  EXPECT_EQ(busy_on_cube(FillFractals{Space::l0b, 0, 10}), head + 10 * 512 / 128);
  EXPECT_EQ(busy_on_cube(Mmad{0, 0, 0, 64, 33, 128, false, DType::float32}), head + 4 * 9 * 8);
}

TEST_F(Timing, AWaitIsAStallAndAFullQueueStopsIssue) {
  const TaskRecord record = host_->run([&](Core& core) {
    core.issue(Load{0, data_, {1, 512}});
    hand_over(core, Pipe::mte2, Pipe::vector);
    for (int i = 0; i < 40; ++i) core.issue(Iota{1024, 64});
  });
  // The load starts at 2 and the wait at 6; the flag takes a cycle.
  const auto& vector = pipe_of(record, Pipe::vector);
  EXPECT_EQ(vector.stalled_by[static_cast<int>(Stall::mte2)], 2 + 316 + 1 - 6);
  EXPECT_EQ(vector.stalled(), vector.stalled_by[static_cast<int>(Stall::mte2)]);
  // The wait leaves the queue; 32 more fit, and the next goes in once the first has started.
  EXPECT_EQ(pipe_of(record, Pipe::scalar).stalled_by[static_cast<int>(Stall::queue_full)],
            2 + 316 + 1 - (3 + 32) * 2);
}

TEST_F(Timing, AHostCopyTakesTheLinksLatencyAndRate) {
  const Chip& chip = host_->device.chip();
  const DeviceAddress host = host_->device.memory().map_host(nullptr, 16 * mib);
  const auto cycles = [&](DeviceAddress to, DeviceAddress from) {
    return host_->run({.kind = abi::TaskKind::copy, .copy = {to, from, 16 * mib}}).duration();
  };
  EXPECT_NEAR(cycles(data_, host), chip.link_latency_ns + 16 * mib / chip.link_upload_gb_per_s, 2);
  EXPECT_NEAR(cycles(host, data_), chip.link_latency_ns + 16 * mib / chip.link_download_gb_per_s,
              2);
}

}  // namespace
}  // namespace npusim::test
