// Races that the timing of a run hides, each beside its mended twin.
#include <functional>

#include "host_rt/transfer.hpp"
#include "tests/host_rt/runtime_support.hpp"

namespace npusim::races {
namespace {

using namespace isa;
using testing::AllOf;
using testing::HasSubstr;

class HiddenRaces : public RuntimeFixture {
 protected:
  static constexpr Cycles ages = 1'000'000;

  void start_afresh() {
    runtime.reset();
    storage = runtime.allocate(
        4096, [](std::int64_t, std::span<std::byte> out) { std::ranges::fill(out, std::byte{0}); });
    data = storage.address();
    slot = data + 2048;
  }

  std::string outcome(const std::function<void()>& program) {
    start_afresh();
    try {
      program();
      runtime.synchronize();
    } catch (const Error& error) {
      EXPECT_TRUE(is_device_fault(error.code())) << error.what();
      return error.what();
    }
    return "";
  }

  std::string host_report(const std::function<void(bool bug)>& program) {
    EXPECT_EQ(outcome([&] { program(false); }), "");
    return outcome([&] { program(true); });
  }

  std::string report(std::int64_t blocks, const std::function<void(Core&, bool bug)>& kernel) {
    return host_report([&](bool bug) {
      launch(first, blocks, [&kernel, bug](Core& core) { kernel(core, bug); });
    });
  }

  // Its buffer starts with ones.
  void launch(const Stream& stream, std::int64_t blocks, const KernelFunction& kernel) {
    add_kernel("Racer", blocks, [kernel](Core& core) {
      core.issue(Duplicate{{0}, Lanes::counted(512), 1});
      core.barrier_all();
      kernel(core);
    });
    queue(stream, "Racer");
  }
  void launch_writer(const Stream& stream) {
    launch(stream, 1, [this](Core& core) { core.issue(Store{data, 0, bytes(4)}); });
  }
  void launch_reader(const Stream& stream) {
    launch(stream, 1, [this](Core& core) { core.issue(Load{0, data, bytes(4)}); });
  }

  static Bursts bytes(std::int64_t count) { return {.bytes = count, .unaligned = true}; }
  static void hand_over(Core& core, Pipe from, Pipe to) {
    core.set_flag(from, to, 0);
    core.wait_flag(from, to, 0);
  }
  static void set(Core& core, DeviceAddress address, std::uint64_t value) {
    core.issue(ScalarWrite{Space::gm, raw(address), value});
  }
  CrossCoreSet signal(Pipe pipe) const {
    return {DeviceAddress{runtime.device().read_register(abi::Register::sync_address)},
            SyncMode::all_of_a_kind, pipe};
  }
  void meet(Core& core) const {
    core.barrier_all();
    core.issue(signal(Pipe::mte3));
    core.issue(CrossCoreWait{});
  }

  Stream first = runtime.create_stream();
  Stream second = runtime.create_stream();
  Storage storage;
  DeviceAddress data{}, slot{};
};

TEST_F(HiddenRaces, AWriteAfterAnotherCoresReadThatALaterReadFollowed) {
  EXPECT_THAT(report(2,
                     [&](Core& core, bool bug) {
                       if (core.block().index == 0) return core.issue(Load{0, data, bytes(8)});
                       core.scalar_work(ages);
                       core.issue(Load{0, data, bytes(32)});
                       core.barrier_all();
                       core.issue(Store{data + (bug ? 7 : 8), 64, bytes(8)});
                     }),
              AllOf(HasSubstr("missing barrier between cores"), HasSubstr("read by Load"),
                    HasSubstr("block 0")));
}

TEST_F(HiddenRaces, AMaskedWriteDoesNotHideAnEarlierOne) {
  EXPECT_THAT(report(1,
                     [&](Core& core, bool bug) {
                       core.issue(Duplicate{{0}, {1, {0b0011, 0}}});
                       if (!bug) hand_over(core, Pipe::vector, Pipe::mte3);
                       core.issue(Duplicate{{0}, {1, {0b1100, 0}}});
                       core.scalar_work(ages);
                       core.issue(Store{data, 0, bytes(4)});
                     }),
              HasSubstr("missing flag between VECTOR and MTE3: this reads UB 0x0"));
}

TEST_F(HiddenRaces, TheLastToAddMayNotReadTheSum) {
  EXPECT_THAT(report(3,
                     [&](Core& core, bool bug) {
                       core.scalar_work(core.block().index * ages);
                       core.issue(SetAtomicAdd{DType::int16});
                       core.issue(Store{data, 0, bytes(32)});
                       bug ? core.barrier_all() : meet(core);
                       if (core.block().index == 2) core.issue(Load{64, data, bytes(32)});
                     }),
              AllOf(HasSubstr("missing barrier between cores"), HasSubstr("written by Store")));
}

TEST_F(HiddenRaces, AMoveNeedsAFlagAfterAScalarWrite) {
  EXPECT_THAT(report(1,
                     [&](Core& core, bool bug) {
                       core.issue(ScalarWrite{Space::ub, 4, 7});
                       bug ? core.scalar_work(ages) : hand_over(core, Pipe::scalar, Pipe::mte3);
                       core.issue(Store{data, 0, bytes(32)});
                     }),
              HasSubstr("missing flag between SCALAR and MTE3: this reads UB 0x4"));
}

TEST_F(HiddenRaces, StreamsThatHappenNotToOverlapNeedAnEvent) {
  EXPECT_THAT(host_report([&](bool bug) {
                launch_writer(first);
                runtime.device().advance(ages);
                if (!bug) second.wait(first.record());
                launch_reader(second);
              }),
              AllOf(HasSubstr("missing event between streams"), HasSubstr("stream 1")));
}

TEST_F(HiddenRaces, APatchingCopyAlsoWritesTheGapsOfItsDestination) {
  for (const char* planner : {"cann", "fused"}) {
    const auto fill_columns = [&](bool bug) {
      const Tensor rows = device_ints(runtime, {4096, 2});
      const Tensor values = device_ints(runtime, {4096});
      for (const std::int64_t column : {0, 1}) {
        if (!bug) second.wait(first.record());
        Executor copy(runtime);
        copy.copy(rows.with_view({{4096}, {2}, column}), values, find_planner(planner));
        copy.launch(column == 0 ? first : second);
      }
      runtime.synchronize();
    };
    EXPECT_THAT(host_report(fill_columns), HasSubstr("missing event between streams")) << planner;
  }
}

TEST_F(HiddenRaces, SynchronizingOneStreamOrdersNoOther) {
  EXPECT_THAT(host_report([&](bool bug) {
                launch_writer(first);
                launch(second, 1, [](Core& core) { core.scalar_work(ages); });
                second.synchronize();
                if (!bug) first.synchronize();
                runtime.copy(Storage::on_host(4), storage.slice(0, 4));
              }),
              HasSubstr("the copy that is task 0 of stream 31 reads GM"));
}

TEST_F(HiddenRaces, ANewStreamDoesNotFollowTheOneWhoseRingItTakes) {
  EXPECT_THAT(host_report([&](bool bug) {
                launch_writer(runtime.create_stream());
                bug ? runtime.device().advance(ages) : runtime.synchronize();
                const Stream next = runtime.create_stream();
                next.synchronize();
                launch_reader(next);
              }),
              HasSubstr("missing event between streams"));
}

TEST_F(HiddenRaces, TheHostMayNotWriteWhatAQueuedKernelReads) {
  for (const Cycles pause : {Cycles{0}, ages}) {
    EXPECT_THAT(host_report([&](bool bug) {
                  launch_reader(first);
                  bug ? runtime.device().advance(pause) : first.synchronize();
                  storage.write(3, Storage::on_host(1).host_bytes());
                }),
                AllOf(HasSubstr("missing synchronize"), HasSubstr("the host")));
  }
}

TEST_F(HiddenRaces, TheHostMayReadAResultOnceItIsToldThatItIsThere) {
  for (const bool by_event : {false, true}) {
    EXPECT_THAT(host_report([&](bool bug) {
                  launch_writer(first);
                  const Event written = first.record();
                  runtime.device().advance(ages);
                  EXPECT_TRUE(bug || (by_event ? written.reached() : first.idle()));
                  storage.read(3, Storage::on_host(1).host_bytes());
                }),
                HasSubstr("missing synchronize: the host reads GM"));
  }
}

TEST_F(HiddenRaces, APollLearnsNothingFromALaterWriteToItsSlot) {
  for (const Cycles pause : {Cycles{0}, 2 * ages}) {
    EXPECT_THAT(report(2,
                       [&](Core& core, bool bug) {
                         if (core.block().index == 1) {
                           core.scalar_work(pause);
                           core.issue(PollSlots{slot});
                           return core.issue(Load{0, data, bytes(4)});
                         }
                         if (bug) set(core, slot, 1);
                         core.scalar_work(ages);
                         core.issue(Store{data, 0, bytes(4)});
                         core.barrier_all();
                         set(core, slot, 2);
                       }),
                HasSubstr("missing barrier between cores"));
  }
}

TEST_F(HiddenRaces, ASlotMustBeClearedBeforeItsPollMayStart) {
  for (const Cycles pause : {Cycles{0}, ages}) {
    EXPECT_THAT(report(2,
                       [&](Core& core, bool bug) {
                         const bool owner = core.block().index == 0;
                         if (owner) set(core, slot, 1);
                         if (owner && !bug) set(core, slot, 0);
                         meet(core);
                         core.scalar_work(owner ? ages / 2 : pause);
                         if (!owner) return core.issue(PollSlots{slot});
                         set(core, slot, 0);
                         set(core, slot, 1);
                       }),
                HasSubstr("missing barrier between cores"));
  }
}

TEST_F(HiddenRaces, APollCannotTellWhichOfTwoAddersEndedIt) {
  for (const Cycles pause : {Cycles{0}, 2 * ages}) {
    EXPECT_THAT(report(3,
                       [&](Core& core, bool bug) {
                         const std::int64_t block = core.block().index;
                         core.scalar_work(block == 2 ? pause : block * ages);
                         if (block == 2) return core.issue(PollSlots{slot, bug ? 1 : 2, 4});
                         core.issue(SetAtomicAdd{DType::int32});
                         core.issue(Store{slot + (bug ? 0 : 4 * block), 0, bytes(4)});
                       }),
                HasSubstr("missing barrier between cores"));
  }
}

TEST_F(HiddenRaces, ASlotThatAStoreRaisedMayBeClearedByItsPoller) {
  EXPECT_THAT(report(2,
                     [&](Core& core, bool bug) {
                       if (core.block().index == 0) return core.issue(Store{slot, 0, bytes(32)});
                       bug ? core.scalar_work(ages) : core.issue(PollSlots{slot});
                       set(core, slot, 0);
                     }),
              HasSubstr("two cores write the same bytes"));
}

TEST_F(HiddenRaces, APollFollowsACachedWriteWithItsLine) {
  EXPECT_THAT(report(2,
                     [&](Core& core, bool bug) {
                       if (core.block().index == 0) {
                         core.issue(ScalarWrite{Space::gm, raw(slot), 1, 4, true});
                         return core.issue(CleanCache{});
                       }
                       bug ? core.scalar_work(ages) : core.issue(PollSlots{slot});
                       set(core, slot, 0);
                     }),
              HasSubstr("two cores write one cache line"));
}

TEST_F(HiddenRaces, SignalsOfOneIdFromTwoPipesMustBeInOrder) {
  EXPECT_THAT(report(2,
                     [&](Core& core, bool bug) {
                       core.issue(signal(Pipe::mte3));
                       if (!bug) hand_over(core, Pipe::mte3, Pipe::mte2);
                       core.issue(signal(Pipe::mte2));
                       for (int wait = 0; wait < 2; ++wait) core.issue(CrossCoreWait{});
                     }),
              HasSubstr("the signals may overtake each other"));
}

// Enough reads that the checker thins its lists and frees records many times over.
TEST_F(HiddenRaces, OneReadAmongThousandsIsRemembered) {
  EXPECT_THAT(host_report([&](bool bug) {
                launch_reader(second);
                const Event read = second.record();
                for (int task = 0; task < 3; ++task) {
                  launch(first, 4, [this](Core& core) {
                    for (int i = 0; i < 1000; ++i) core.read<std::int32_t>(data);
                  });
                }
                if (!bug) first.wait(read);
                launch_writer(first);
              }),
              AllOf(HasSubstr("missing event between streams"), HasSubstr("read by Load")));
}

// Each of these adds finds a zero, as the write that ends a poll does.
TEST_F(HiddenRaces, ASumThatStaysZeroIsCheckedLikeAnyOther) {
  EXPECT_THAT(report(4,
                     [&](Core& core, bool bug) {
                       core.issue(Duplicate{{0}, Lanes::counted(16), 0});
                       core.issue(SetAtomicAdd{DType::int32});
                       for (int add = 0; add < 500; ++add) {
                         core.barrier_all();
                         core.issue(Store{data, 0, bytes(32)});
                       }
                       bug ? core.barrier_all() : meet(core);
                       core.read<std::int32_t>(data);
                     }),
              HasSubstr("missing barrier between cores"));
}

TEST_F(HiddenRaces, MemoryThatIsFreedAndUsedAgainStartsAfresh) {
  const auto let_go = [&] {
    launch(second, 1, [](Core& core) { core.scalar_work(ages); });
    second.synchronize();  // the host happens to see that the first stream has finished
  };
  EXPECT_EQ(outcome([&] {
              const DeviceAddress address = upload(first, {host_ints({8})})[0].storage().address();
              let_go();
              EXPECT_EQ(upload(second, {host_ints({8})})[0].storage().address(), address);
            }),
            "");
  EXPECT_THAT(host_report([&](bool bug) {
                const std::function<void()> back_to_pool = [] {};
                first.copy(runtime.adopt(data, 4, bug ? nullptr : back_to_pool),
                           Storage::on_host(4));
                let_go();
                launch_writer(second);
              }),
              HasSubstr("missing event between streams"));
}

TEST_F(HiddenRaces, AnAddThatEndsAPollDoesNotHideTheOneBeforeIt) {
  EXPECT_THAT(report(2,
                     [&](Core& core, bool bug) {
                       if (core.block().index == 1) {
                         core.issue(PollSlots{data + 32});
                         return core.issue(Load{0, data, bytes(32)});
                       }
                       core.issue(SetAtomicAdd{DType::int32});
                       core.issue(Store{data, 0, bytes(32)});
                       if (!bug) core.barrier(Pipe::mte3);
                       core.issue(Store{data, 0, bytes(64)});
                     }),
              HasSubstr("missing barrier between cores"));
}

TEST_F(HiddenRaces, AScalarReadDoesNotStandForTheWriteBeforeIt) {
  EXPECT_THAT(report(1,
                     [&](Core& core, bool bug) {
                       set(core, data, 7);
                       core.read<int>(data);
                       if (!bug) hand_over(core, Pipe::scalar, Pipe::mte3);
                       core.issue(Store{data, 0, bytes(4)});
                     }),
              HasSubstr("missing flag between SCALAR and MTE3"));
}

TEST_F(HiddenRaces, TheOverflowStatusNeedsAFlagAfterACast) {
  for (const Cycles delay : {Cycles{0}, ages}) {
    EXPECT_THAT(report(1,
                       [&](Core& core, bool bug) {
                         core.issue(Cast{4096, 0, 64, DType::float16, DType::float32});
                         if (!bug) hand_over(core, Pipe::vector, Pipe::scalar);
                         core.scalar_work(delay);
                         core.take_overflow();
                       }),
                HasSubstr("missing flag between VECTOR and SCALAR"));
  }
}

TEST_F(HiddenRaces, OneIdMayServeTwoModesOnlyInAFixedOrder) {
  for (const std::int64_t slow_block : {0, 2}) {
    EXPECT_THAT(report(4,
                       [&](Core& core, bool bug) {
                         if (core.block().index == slow_block) core.scalar_work(ages);
                         CrossCoreSet pair = signal(Pipe::mte3);
                         pair.mode = SyncMode::vector_pair;
                         core.issue(pair);
                         // From another pipe, this signal can pass the pair's.
                         core.issue(signal(bug ? Pipe::mte2 : Pipe::mte3));
                         core.issue(CrossCoreWait{});
                         core.issue(CrossCoreWait{});
                       }),
                HasSubstr("id 0 serves two modes"));
  }
}

TEST(HiddenRacesAtExit, AProgramThatNeverWaitsIsToldSo) {
  const auto complaints = [](bool waits) {
    testing::internal::CaptureStderr();
    {
      Runtime runtime(load_chip("910b2"), {.device = {.check = true}});
      const Storage result = runtime.allocate(4);
      runtime.stream().copy(result, runtime.allocate(4, [](std::int64_t, std::span<std::byte>) {}));
      if (waits) runtime.synchronize();
      std::array<std::byte, 4> bytes{};
      result.read(0, bytes);
    }
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(complaints(true), "");
  EXPECT_THAT(complaints(false), HasSubstr("missing synchronize"));
}

TEST_F(HiddenRaces, AnUnwrittenTailIsAFaultOnlyIfAStoreDroppedIt) {
  EXPECT_THAT(host_report([&](bool bug) {
                const Storage result = runtime.allocate(40);
                launch(first, 1, [at = result.address(), bug](Core& core) {
                  core.issue(Store{.dst = at,
                                   .bursts = bytes(32),
                                   .dropped_bytes = static_cast<std::uint8_t>(bug ? 8 : 0)});
                });
                first.copy(Storage::on_host(40), result);
              }),
              HasSubstr("rounds its count down"));
}

TEST_F(HiddenRaces, AWritePastABufferInTheWorkspaceIsAFault) {
  EXPECT_THAT(host_report([&](bool bug) {
                const auto store = [bug](Core& core) {
                  core.issue(Duplicate{{0}, Lanes::counted(64)});
                  core.barrier_all();
                  core.issue(Store{core.argument(0), 0, bytes(bug ? 101 : 100)});
                };
                add_kernel({.name = "Overrun", .variants = {{.vector = store}}},
                           tiled_as({.blocks = 1, .workspace_bytes = {100}}));
                queue(first, "Overrun");
              }),
              HasSubstr("past the end of a buffer in the workspace"));
}

}  // namespace
}  // namespace npusim::races
