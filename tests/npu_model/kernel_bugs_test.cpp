// One seeded bug for each kind of report, beside the mended kernel.
#include "tests/npu_model/model_support.hpp"

namespace npusim::test {
namespace {

using namespace isa;
using ::testing::AllOf;
using ::testing::HasSubstr;

class KernelBugs : public ::testing::Test {
 protected:
  using Seeded = std::function<void(Core&, bool bug)>;

  void allocate() {
    in_ = host_.allocate(4096, zeros);
    out_ = host_.allocate(4096);
    scratch_ = host_.allocate(4096);
    slots_ = host_.allocate(4096, zeros, Contents::control);
    sync_ = DeviceAddress{host_.device.read_register(abi::Register::sync_address)};
  }

  // The report of the bug. The mended kernel takes the same cycles before and after it.
  std::string report(const Seeded& kernel, std::int64_t blocks = 1) {
    const auto task = [&](bool bug) {
      host_.reset();
      allocate();
      return host_.task([&kernel, bug](Core& core) { kernel(core, bug); }, blocks);
    };
    const Cycles before = host_.run(task(false)).duration();
    const Error fault = fault_of(host_, task(true));
    code_ = fault.code();
    EXPECT_EQ(host_.run(task(false)).duration(), before);
    EXPECT_THAT(fault.what(), AllOf(HasSubstr("kernel Test"), HasSubstr("vector core"),
                                    HasSubstr("kernel_bugs_test.cpp:")));
    return fault.what();
  }

  static void fill(Core& core) {
    core.issue(Duplicate{{0}, Lanes::counted(128), 7});
    hand_over(core, Pipe::vector, Pipe::mte3);
  }
  // Each block writes its own part of the scratch memory, meets the other, and reads the other's.
  void exchange(Core& core, const std::function<void()>& meet) const {
    const std::int64_t block = core.block().index;
    fill(core);
    core.issue(Store{scratch_ + block * 256, 0, {1, 256}});
    meet();
    core.scalar_work(100'000);  // so that the bug is harmless in this run
    core.issue(Load{1024, scratch_ + (1 - block) * 256, {1, 256}});
  }

  BareHost host_{round_chip()};
  DeviceAddress in_{}, out_{}, scratch_{}, slots_{}, sync_{};
  ErrorCode code_ = ErrorCode::success;
};

TEST_F(KernelBugs, AMissingFlagIsFoundThoughTheTimingHidesIt) {
  EXPECT_THAT(report([&](Core& core, bool bug) {
                core.issue(Load{0, in_, {1, 256}});
                bug ? core.scalar_work(100'000) : hand_over(core, Pipe::mte2, Pipe::mte3);
                core.issue(Store{out_, 0, {1, 256}});
              }),
              AllOf(HasSubstr("missing flag between MTE2 and MTE3"), HasSubstr("which Load at")));
}

TEST_F(KernelBugs, UnwrittenBytesCancelOnlyWhereEveryValueWould) {
  const Lanes lanes = Lanes::counted(128);
  const auto store_result = [&](Core& core) {
    hand_over(core, Pipe::vector, Pipe::mte3);
    core.issue(Store{out_, 0, {1, 256}});
  };
  EXPECT_THAT(report([&](Core& core, bool bug) {
                const DType dtype = bug ? DType::float16 : DType::int16;
                core.issue(Binary{Arithmetic::subtract, dtype, {0}, {0}, {0}, lanes});
                store_result(core);
              }),
              HasSubstr("never written"));
  EXPECT_THAT(
      report([&](Core& core, bool bug) {
        core.issue(Unary{UnaryFunction::bit_not, DType::int16, {256}, {bug ? 512U : 0U}, lanes});
        core.barrier(Pipe::vector);
        core.issue(Binary{Arithmetic::bit_and, DType::int16, {0}, {0}, {256}, lanes});
        store_result(core);
      }),
      HasSubstr("never written"));
}

TEST_F(KernelBugs, ABufferReusedTooEarly) {
  EXPECT_THAT(report([&](Core& core, bool bug) {
                fill(core);
                core.issue(Store{out_, 0, {1, 256}});
                if (!bug) hand_over(core, Pipe::mte3, Pipe::mte2);
                core.issue(Load{0, in_, {1, 256}});
              }),
              HasSubstr("missing flag"));
}

TEST_F(KernelBugs, AMissingBarrier) {
  EXPECT_THAT(report([&](Core& core, bool bug) {
                core.issue(Iota{0, 64});
                if (!bug) core.barrier(Pipe::vector);
                core.issue(Copy{{1024}, {0}, Lanes::counted(64), 4});
              }),
              HasSubstr("missing barrier on VECTOR"));
}

TEST_F(KernelBugs, TwoCoresWriteTheSameByte) {
  EXPECT_THAT(
      report(
          [&](Core& core, bool bug) {
            fill(core);
            core.issue(Store{out_ + core.block().index * 5, 0, {1, bug ? 6 : 5, 0, 0, 1, true}});
          },
          2),
      AllOf(HasSubstr("two cores write the same bytes"), HasSubstr("block 0"),
            HasSubstr("block 1")));
}

TEST_F(KernelBugs, AMissingHardwareBarrier) {
  EXPECT_THAT(report(
                  [&](Core& core, bool bug) {
                    exchange(core, [&] {
                      // A signal on the wrong pipe does not wait for the store.
                      core.issue(CrossCoreSet{sync_, SyncMode::all_of_a_kind,
                                              bug ? Pipe::mte2 : Pipe::mte3, 3});
                      core.issue(CrossCoreWait{3});
                    });
                  },
                  2),
              HasSubstr("missing barrier between cores"));
}

TEST_F(KernelBugs, ASoftBarrierThatDoesNotDrain) {
  EXPECT_THAT(report(
                  [&](Core& core, bool bug) {
                    exchange(core, [&] {
                      if (!bug) core.barrier_all();
                      core.issue(ScalarWrite{Space::gm, raw(slots_ + core.block().index * 32), 1});
                      core.issue(PollSlots{slots_, 2});
                    });
                  },
                  2),
              HasSubstr("missing barrier between cores"));
}

TEST_F(KernelBugs, MemoryThatWasNeverWrittenReachesAResult) {
  EXPECT_THAT(report([&](Core& core, bool bug) {
                core.issue(Load{0, bug ? scratch_ : in_, {1, 512}});
                hand_over(core, Pipe::mte2, Pipe::vector);
                core.issue(TransposeTile{1024, 0});
                hand_over(core, Pipe::vector, Pipe::mte3);
                core.issue(Store{out_, 1024, {1, 512}});
              }),
              AllOf(HasSubstr("device memory that was never written"), HasSubstr("which Load(")));
  EXPECT_THAT(report([&](Core& core, bool bug) {
                fill(core);
                core.issue(Store{out_, 0, {1, bug ? 288 : 256}});
              }),
              HasSubstr("buffer that was never written"));
}

TEST_F(KernelBugs, ArithmeticOnAnElementThatIsPartlyUnwritten) {
  const Lanes one = Lanes::counted(1);
  for (const Instruction& instruction :
       std::vector<Instruction>{Binary{Arithmetic::add, DType::int32, {512}, {256}, {0}, one},
                                Binary{Arithmetic::add, DType::int32, {512}, {0}, {256}, one},
                                BinaryScalar{Arithmetic::add, DType::int32, {512}, {256}, 1, one},
                                Unary{{}, DType::float32, {512}, {256}, one},
                                WholeReduce{.dst = 512, .src = {256}, .repeats = 1},
                                Cast{512, 256, 1, DType::int16, DType::int32}}) {
    SCOPED_TRACE(describe(instruction));
    EXPECT_THAT(report([&](Core& core, bool bug) {
                  core.issue(Duplicate{{0}, Lanes::counted(2), 7});
                  // The bug leaves out the high half, and only the result's low half is stored.
                  core.issue(Duplicate{{256}, Lanes::counted(bug ? 1 : 2), 0});
                  core.barrier(Pipe::vector);
                  core.issue(instruction);
                  hand_over(core, Pipe::vector, Pipe::mte3);
                  core.issue(Store{out_, 512, {1, 2, 0, 0, 2, true}});
                }),
                HasSubstr("buffer that was never written"));
  }
}

TEST_F(KernelBugs, AChoiceByAComparisonOfUnwrittenLanes) {
  EXPECT_THAT(report([&](Core& core, bool bug) {
                // Lanes beyond those that are stored may be unwritten, even in one byte of bits.
                core.issue(Duplicate{{0}, Lanes::counted(bug ? 2 : 3), 7});
                core.issue(Duplicate{{256}, Lanes::counted(3), 0});
                core.barrier(Pipe::vector);
                core.issue(Compare{Relation::less, DType::float16, 1024, 0, 256, 128});
                core.barrier(Pipe::vector);
                core.issue(Select{512, 1024, 256, 256, 128});
                hand_over(core, Pipe::vector, Pipe::mte3);
                core.issue(Store{out_, 512, {1, 6, 0, 0, 2, true}});
              }),
              HasSubstr("buffer that was never written"));
}

TEST_F(KernelBugs, AnAtomicAddWithoutAClean) {
  EXPECT_THAT(report(
                  [&](Core& core, bool bug) {
                    fill(core);
                    core.issue(SetAtomicAdd{DType::int16});
                    core.issue(Store{bug ? out_ : in_, 0, {1, 256}});
                  },
                  3),
              HasSubstr("never written"));
  EXPECT_EQ(host_.download<std::int16_t>(in_, 1)[0], 3 * 7);
}

TEST_F(KernelBugs, AnAccessOutsideAnAllocation) {
  EXPECT_THAT(
      report([&](Core& core, bool bug) { core.issue(Load{0, in_, {1, bug ? 4192 : 4096}}); }),
      HasSubstr("ends 64 bytes outside the allocation"));
  EXPECT_EQ(code_, ErrorCode::vector_core_exception);
}

TEST_F(KernelBugs, AFlagLeftSetOrSetTwice) {
  EXPECT_THAT(report([&](Core& core, bool bug) {
                core.set_flag(Pipe::mte2, Pipe::vector, 1);
                if (!bug) core.wait_flag(Pipe::mte2, Pipe::vector, 1);
              }),
              AllOf(HasSubstr("left set"), HasSubstr("MTE2->VECTOR id 1")));
  EXPECT_THAT(report([&](Core& core, bool bug) {
                hand_over(core, Pipe::mte2, Pipe::vector);
                bug ? core.scalar_work(100'000) : hand_over(core, Pipe::vector, Pipe::mte2);
                hand_over(core, Pipe::mte2, Pipe::vector);
              }),
              HasSubstr("set twice"));
}

TEST_F(KernelBugs, ADeadlockSaysWhoWaitsForWhat) {
  EXPECT_THAT(report(
                  [&](Core& core, bool bug) {
                    if (!bug) core.set_flag(Pipe::mte3, Pipe::mte2, 2);
                    core.wait_flag(Pipe::mte3, Pipe::mte2, 2);
                    core.barrier_all();
                    core.take_overflow();
                  },
                  3),
              AllOf(HasSubstr("deadlock"), HasSubstr("2 more alike"),
                    HasSubstr("MTE2 waits in WaitFlag(MTE3->MTE2 id 2)")));
  EXPECT_EQ(code_, ErrorCode::vector_core_timeout);
}

TEST_F(KernelBugs, ABarrierOverMoreBlocksThanCores) {
  EXPECT_THAT(report(
                  [&](Core& core, bool bug) {
                    if (!bug) return;
                    core.issue(CrossCoreSet{sync_});
                    core.issue(CrossCoreWait{});
                  },
                  10),
              HasSubstr("2 of the 10 blocks wait for a free core"));
}

TEST_F(KernelBugs, TheSyncUnitIsReachedOnlyThroughItsAddress) {
  EXPECT_THAT(report([&](Core& core, bool bug) {
                core.issue(CrossCoreSet{bug ? in_ : sync_});
                core.issue(CrossCoreWait{});
              }),
              HasSubstr("not the hardware-sync address"));
}

TEST_F(KernelBugs, ASyncCounterHoldsFifteen) {
  EXPECT_THAT(report([&](Core& core, bool bug) {
                const int signals = bug ? 16 : 15;
                for (int i = 0; i < signals; ++i) core.issue(CrossCoreSet{sync_});
                core.barrier_all();
                for (int i = 0; i < signals; ++i) core.issue(CrossCoreWait{});
              }),
              HasSubstr("overflows"));
}

TEST_F(KernelBugs, AKernelThatThrowsIsAFault) {
  EXPECT_THAT(fault_of(host_, host_.task([](Core&) { throw std::runtime_error("oops"); })).what(),
              HasSubstr("the kernel threw: oops"));
}

TEST_F(KernelBugs, AFillThatThrowsAndAnIdThatWouldWrapAreFaults) {
  const DeviceAddress data = host_.allocate(
      32, [](std::int64_t, std::span<std::byte>) { throw std::runtime_error("oops"); });
  EXPECT_THAT(
      fault_of(host_, host_.task([&](Core& core) { core.issue(Load{0, data, {1, 32}}); })).what(),
      HasSubstr("fill function threw: oops"));
  const auto wrapping = [](Core& core) { core.set_flag(Pipe::mte2, Pipe::vector, 256); };
  EXPECT_THAT(fault_of(host_, host_.task(wrapping)).what(), HasSubstr("event id"));
}

TEST_F(KernelBugs, TheLastWriterOfAByteIsKnown) {
  allocate();
  host_.run(
      [&](Core& core) {
        fill(core);
        core.issue(Store{out_ + core.block().index * 32, 0, {1, 32}});
      },
      2);
  EXPECT_THAT(host_.device.last_writer(out_ + 32).value_or(""),
              AllOf(HasSubstr("Store at kernel_bugs_test.cpp:"), HasSubstr("block 1")));
  EXPECT_EQ(host_.device.last_writer(out_ + 64), std::nullopt);
}

// Block 0 is slow, so whoever must wait for it ends late.
std::vector<bool> held_up(const TaskRecord& record, CoreKind kind) {
  std::vector<bool> late;
  for (const CoreCounters& core : record.cores) {
    if (core.kind == kind) late.push_back(core.active > 50'000);
  }
  return late;
}

TEST_F(KernelBugs, EachSyncModeHoldsOnlyThoseWhoTakePart) {
  allocate();
  const auto signal = [&](SyncMode mode, bool waits) {
    return [this, mode, waits](Core& core) {
      if (core.block().index == 0) core.scalar_work(100'000);
      core.issue(CrossCoreSet{sync_, mode, Pipe::mte2});
      if (waits) core.issue(CrossCoreWait{});
    };
  };
  const auto wait = [](Core& core) { core.issue(CrossCoreWait{}); };
  const auto run = [&](const KernelFunction& vector, const KernelFunction& cube) {
    return host_.run(host_.task(vector, 2, {}, cube));
  };
  using Late = std::vector<bool>;
  const auto idle = [](Core&) {};
  EXPECT_EQ(held_up(run(signal(SyncMode::all_of_a_kind, true), idle), CoreKind::vector),
            (Late{true, true, true, true}));
  EXPECT_EQ(held_up(run(signal(SyncMode::vector_pair, true), idle), CoreKind::vector),
            (Late{true, true, false, false}));
  EXPECT_EQ(held_up(run(wait, signal(SyncMode::cube_and_vectors, false)), CoreKind::vector),
            (Late{true, true, false, false}));
  const TaskRecord upwards = run(signal(SyncMode::cube_and_vectors, false), wait);
  EXPECT_EQ(held_up(upwards, CoreKind::cube), (Late{true, false}));
  EXPECT_EQ(held_up(upwards, CoreKind::vector), (Late{true, false, false, false}));
  EXPECT_EQ(upwards.blocks, 2U << 16 | 2U);
}

}  // namespace
}  // namespace npusim::test
