// What the 950 adds, each on a chip that has nothing else of it: times by hand, bytes and faults.
#include <numeric>

#include "tests/npu_model/model_support.hpp"

namespace npusim::test {
namespace {

using namespace isa;
using ::testing::HasSubstr;

class Features950 : public ::testing::Test {
 protected:
  void use(const std::function<void(Chip&)>& change, bool timing_only = true) {
    Chip chip = round_chip();
    change(chip);
    host_.emplace(chip, DeviceOptions{.timing_only = timing_only, .check = !timing_only});
    data_ = host_->allocate(16 * mib, zeros);
    out_ = host_->allocate(16 * mib);
  }
  void warm() {
    for (const DeviceAddress at : {data_, out_}) host_->device.warm_l2(at, 16 * mib);
  }
  TaskRecord run(const Instruction& instruction) {
    return host_->run([&](Core& core) { core.issue(instruction); });
  }
  Cycles busy(const Instruction& instruction) {
    return run(instruction).cores.front().pipes[index_of(pipe_of(instruction))].busy;
  }
  std::string fault(const Instruction& instruction) {
    return fault_of(*host_, host_->task([&](Core& core) { core.issue(instruction); })).what();
  }
  ThreadCopy by_threads(std::initializer_list<ThreadCopy::Axis> axes) const {
    ThreadCopy copy{.dst = out_, .src = data_, .count = 1, .threads = 2048, .element_bytes = 4};
    std::ranges::copy(axes, copy.axes.begin());
    copy.rank = static_cast<std::uint8_t>(axes.size());
    for (const ThreadCopy::Axis& axis : axes) copy.count *= axis.size;
    return copy;
  }
  static void add_threads(Chip& chip) {
    chip.simt_threads = 2048;
    chip.simt_axis_cycles = 32;
  }

  std::optional<BareHost> host_;
  DeviceAddress data_{}, out_{};
};

TEST_F(Features950, ASectoredL2MovesOnlyTheSectorsThatAreAskedFor) {
  const Bursts sectors{100, 128, 384};  // one of each line
  use([](Chip&) {});
  EXPECT_EQ(run(Load{0, data_, sectors}).reads.hbm_bytes, 100 * 512);
  EXPECT_EQ(run(Load{0, data_ + 128, sectors}).reads.hbm_bytes, 0);
  EXPECT_EQ(run(Store{out_, 0, sectors}).writes.hbm_bytes, 100 * 512);

  use([](Chip& chip) { chip.l2_sectored = true; });
  EXPECT_EQ(run(Load{0, data_, sectors}).reads.hbm_bytes, 100 * 128);
  EXPECT_EQ(run(Load{0, data_, sectors}).reads.hbm_bytes, 0);
  EXPECT_EQ(run(Load{0, data_, {1, 100 * 512}}).reads.hbm_bytes, 100 * 384);
  EXPECT_EQ(run(Store{out_, 0, sectors}).writes.hbm_bytes, 100 * 128);
  EXPECT_EQ(run(Store{out_, 0, {1, 100 * 512}}).writes.hbm_bytes, 100 * 384);
  // A sector takes a quarter of a line's 16 cycles on its channel.
  EXPECT_EQ(busy(Load{0, data_ + mib, {1, 128}}), 4 + 200 + 100);
}

TEST_F(Features950, ABankGroupReadsTwoRowsIfTheyLieInDifferentBanks) {
  use([](Chip& chip) {
    chip.ub_kib = 256;
    chip.ub_bank_groups = 8;
    chip.ub_bank_rows = 512;
    chip.ub_banks_interleaved = true;
    chip.ub_group_reads = 2;
  });
  const auto cycles = [&](std::uint32_t block_stride) {
    return busy(Copy{{64 * kib + 256}, {0, block_stride, 8}, Lanes::leading(10)}) - 20;
  };
  EXPECT_EQ(cycles(1), 10);
  EXPECT_EQ(cycles(16), 10 * 8);  // all in one bank
  EXPECT_EQ(cycles(8), 10 * 5);   // one group's two banks, and one write
}

TEST_F(Features950, NddmaIsSlowerAndLaterThanALoadAndChargesShortRunsAsLongerOnes) {
  use([](Chip& chip) {
    chip.dma_max_dims = 5;
    chip.nddma_port_share = 0.5;  // 64 bytes a cycle
  });
  warm();
  EXPECT_EQ(busy(Load{0, data_, {1, 64 * kib}}), 512 + 100);
  EXPECT_EQ(busy(LoadNd{0, data_, 4, 1, {{{1, 1, 16384}}}}), 1024 + 100 + 260);
  // Each of these 4-byte runs counts as 128 bytes, and each line is one request.
  const LoadNd turning{0, data_, 4, 2, {{{1, 32, 128}, {1024, 1, 32}}}};
  EXPECT_EQ(busy(turning), 4096 * 2 + 100 + 260);
  EXPECT_EQ(run(turning).reads.requests, 32);
}

TEST_F(Features950, ALoopedLoadPacksItsBurstsAtThePaceOfAPlainOne) {
  const auto packed = [&](DeviceAddress from) {
    return LoadNd{0, from, 2, 3, {{{1, 1, 3}, {5, 3, 4}, {20, 16, 2}}}, true};
  };
  use([](Chip&) {});
  EXPECT_THAT(fault(packed(data_)), HasSubstr("dma.has_loops"));
  use([](Chip& chip) { chip.dma_has_loops = true; }, false);
  std::vector<std::uint16_t> values(64);
  std::iota(values.begin(), values.end(), 0);
  const DeviceAddress from = host_->upload(values);
  host_->run([&](Core& core) {
    core.issue(packed(from));
    hand_over(core, Pipe::mte2, Pipe::mte3);
    core.issue(Store{out_, 0, {.count = 2, .bytes = 24, .unaligned = true}});
  });
  EXPECT_THAT(host_->download<std::uint16_t>(out_ + 18, 9),
              ::testing::ElementsAre(15, 16, 17, 20, 21, 22, 25, 26, 27));
  LoadNd unaligned = packed(from);
  unaligned.axes[2].dst_stride = 12;
  EXPECT_THAT(fault(unaligned), HasSubstr("a pitch in the buffer"));

  use([](Chip& chip) { chip.dma_has_loops = true; });
  warm();
  EXPECT_EQ(busy(LoadNd{0, data_, 1, 2, {{{1, 1, 512}, {1024, 512, 64}}}, true}),
            busy(Load{0, data_, {64, 512, 512}}));
}

TEST_F(Features950, ThreadsPayForEachAxisOrForEachSectorThatTheyMeet) {
  use(add_threads);
  warm();
  // 2,048 warps. Four schedulers take 32 cycles for each of two axes, so a warp takes 16.
  EXPECT_NEAR(busy(by_threads({{1, 1, 256}, {512, 256, 256}})), 2048 * 16, 400);
  // Here each thread of a warp asks for a sector of its own, two cycles apart.
  const ThreadCopy sparse = by_threads({{32, 1, 65536}});
  EXPECT_NEAR(busy(sparse), 65536 * 2, 400);
  EXPECT_EQ(run(sparse).reads.requests, 65536);
  EXPECT_EQ(run(sparse).writes.requests, 2048);
  EXPECT_EQ(run(by_threads({{1, 2, 4096}})).writes.bytes, 4096 * 4);
  // Eight columns share the sectors of 32 rows, which the cache keeps.
  EXPECT_LT(run(by_threads({{1024, 1, 32}, {1, 32, 8}})).reads.requests, 2 * 32);
}

TEST_F(Features950, FewThreadsWaitOutALoadAndAStoreForEachElement) {
  use(add_threads);
  warm();
  ThreadCopy copy = by_threads({{1, 1, 3200}});
  copy.threads = 32;
  EXPECT_NEAR(busy(copy), 100 * (100 + 100), 300);
}

TEST_F(Features950, ThreadsCopyJustTheirElementsAndTheCheckerFollowsThem) {
  use(add_threads, false);
  std::vector<std::int32_t> values(24);
  std::iota(values.begin(), values.end(), 0);
  const DeviceAddress from = host_->upload(values);
  const DeviceAddress to = host_->upload(std::vector<std::int32_t>(24, -1));
  // Three rows of eight, transposed, with the columns backwards.
  ThreadCopy copy = by_threads({{8, 1, 3}, {-1, 3, 8}});
  copy.src = from + 7 * 4;
  copy.dst = to;
  const auto shares = [&](std::uint32_t count) {
    return host_->task(
        [copy, count](Core& core) {
          ThreadCopy own = copy;
          own.first = 2 + 5 * core.block().index;
          own.count = count;
          core.issue(own);
        },
        2);
  };
  host_->run(shares(5));
  EXPECT_THAT(host_->download<std::int32_t>(to, 13),
              ::testing::ElementsAre(-1, -1, 23, 6, 14, 22, 5, 13, 21, 4, 12, 20, -1));
  EXPECT_THAT(fault_of(*host_, shares(6)).what(), HasSubstr("ThreadCopy"));
}

TEST_F(Features950, ThreadsAreRefusedWhatTheChipCannotDo) {
  use([](Chip&) {});
  EXPECT_THAT(fault(by_threads({{1, 1, 8}})), HasSubstr("simt.threads is 0"));
  const auto changed = [&](const std::function<void(ThreadCopy&)>& change) {
    use(add_threads, false);
    ThreadCopy copy = by_threads({{1, 1, 8}});
    change(copy);
    return fault(copy);
  };
  EXPECT_THAT(changed([](auto& copy) { copy.threads = 4096; }), HasSubstr("threads is 4096"));
  EXPECT_THAT(changed([](auto& copy) { copy.count = 9; }), HasSubstr("count is 9"));
  EXPECT_THAT(changed([](auto& copy) { copy.axes[0].size = 0; }), HasSubstr("size is 0"));
  EXPECT_THAT(changed([](auto& copy) { copy.axes[0].dst_stride = 1 << 20; }), HasSubstr("outside"));
  EXPECT_THAT(changed([](auto& copy) { std::swap(copy.src, copy.dst); }),
              HasSubstr("never written"));
}

}  // namespace
}  // namespace npusim::test
