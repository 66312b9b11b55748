// Other people's memories behind L2.
#include <set>

#include "host_rt/transfer.hpp"
#include "tests/host_rt/systemc/platform_support.hpp"
#include "tests/host_rt/systemc/protocol_checker.hpp"

namespace npusim::test::outside {

using ::testing::IsEmpty;
using Transport = MemorySocket::Transport;

RuntimeOptions on_plain(const MemoryHabits& habits, DeviceOptions device = {.check = true}) {
  device.memory = memory_of<PlainMemory>("plain", habits);
  return {.device = device};
}

struct CheckedMemory : sc_core::sc_module {
  CheckedMemory(const sc_core::sc_module_name& name, const Chip& chip, const MemoryHabits& habits)
      : sc_module(name), memory("memory", chip, habits) {
    checker.out.bind(memory.socket);
  }
  ProtocolChecker checker{"checker"};
  PlainMemory memory;
};

class EveryTarget : public ::testing::TestWithParam<std::tuple<Style, Transport>> {};
INSTANTIATE_TEST_SUITE_P(
    Styles, EveryTarget,
    ::testing::Combine(::testing::Values(Style::annotates, Style::waits, Style::four_phases,
                                         Style::skips_end_req, Style::completes),
                       ::testing::Values(Transport::blocking, Transport::non_blocking)));

TEST_P(EveryTarget, GetsTheBaseProtocolAndMayAnswerOutOfOrder) {
  const auto [style, transport] = GetParam();
  const ProtocolChecker* checker = nullptr;
  const auto build = [&, style = style, transport = transport](MemorySocket& socket,
                                                               const Chip& chip) {
    auto checked = std::make_shared<CheckedMemory>("checked", chip, MemoryHabits{style, 300});
    socket.transport = transport;
    socket.bind(checked->checker.in);
    checker = &checked->checker;
    return checked;
  };
  Runtime runtime(
      small_runtime_chip(),
      {.device = {.check = true,
                  .memory = std::make_shared<MemoryModel>(MemoryModel{"checked", build})}});
  transpose(runtime);
  const Tensor sent = host_ints({40'000});
  const Tensor back = download(runtime.stream(), upload(runtime.stream(), {sent})).front();
  runtime.synchronize();
  EXPECT_EQ(back.values<std::int32_t>(), counting(40'000));
  EXPECT_THAT(checker->findings, IsEmpty());
  EXPECT_GT(checker->transactions, 2 * 128);  // the matrix alone has that many lines, in and out
}

TEST(OutsideMemory, OfTheSameLatencyAndBandwidthTakesTheBuiltInTimeWithinFivePercent) {
  const Chip preset = load_chip("910b2");
  Chip one_pipe = preset;
  one_pipe.hbm_write_queue_lines *= std::exchange(one_pipe.hbm_channels, 1);
  one_pipe.hbm_turnaround_lines = 0;
  const DeviceOptions timing{.timing_only = true};
  double worst = 0;
  for (const auto& [chip, style] : {std::pair(preset, Style::annotates),
                                    {preset, Style::four_phases},
                                    {one_pipe, Style::waits}}) {
    Runtime built_in(chip, {.device = timing});
    Runtime outside(chip, on_plain({style}, timing));
    for (const View& view : {View{{64, 64}, {1, 64}}, View{{1024, 1024}, {1, 1024}},
                             View{{1024, 2048}, {4096, 1}}, View{{16384, 16}, {256, 1}},
                             View{{1024, 1024}, {0, 1}}, View{{64, 12, 384}, {384, 24576, 1}}}) {
      for (const char* planner : {"cann", "fused"}) {
        const auto cycles = [&](Runtime& runtime) {
          runtime.reset();
          return static_cast<double>(copy_view(runtime, least_storage(view), view, planner));
        };
        const double ratio = cycles(outside) / cycles(built_in);
        EXPECT_NEAR(ratio, 1, 0.05) << chip.hbm_channels << planner << format_dims(view.shape);
        worst = std::max(worst, std::abs(ratio - 1));
      }
    }
  }
  fmt::print("The times differ by at most {:.1f}%\n", 100 * worst);
}

TEST(OutsideMemory, SeesEachLineAtItsAddressOnce) {
  std::multiset<std::uint64_t> reads;
  std::multiset<std::uint64_t> writes;
  const auto note = [&](const tlm::tlm_generic_payload& payload) {
    EXPECT_EQ(payload.get_data_length(), 512);
    (payload.is_write() ? writes : reads).insert(payload.get_address());
  };
  Runtime runtime(small_runtime_chip(), on_plain({.sees = note}));
  // Three rows of one line each, 4 KiB apart. The result lies after the source and its spare bytes.
  copy_view(runtime, 3 * 1024, {{3, 128}, {1024, 1}}, "fused");
  EXPECT_THAT(reads, ::testing::ElementsAre(0, 4096, 8192));
  EXPECT_THAT(writes, ::testing::ElementsAre(12800, 13312, 13824));
}

class LateAnswers : public RuntimeFixture {
 protected:
  Cycles cycles_with_latency(double latency_ns, const std::string& kernel, bool outside = true) {
    Chip chip = small_runtime_chip();
    chip.clock_mhz = 1000;
    chip.hbm_latency_ns = latency_ns;
    runtime = Runtime(chip, outside ? on_plain({Style::waits}) : RuntimeOptions());
    queue(runtime.stream(), kernel, {operand(device_ints(runtime, {1024}, 1))});
    runtime.synchronize();
    return runtime.take_launches().back().record.duration();
  }
  void expect_round_trips(int trips, const isa::KernelFunction& code, std::int64_t blocks = 1) {
    const std::string name = fmt::format("Late{}", ++kernels_);
    add_kernel(name, blocks, code);
    const Cycles slow = cycles_with_latency(5000, name);
    EXPECT_NEAR(slow - cycles_with_latency(1000, name), trips * 4000, 2);
    EXPECT_NEAR(slow, cycles_with_latency(5000, name, false), trips * 12);
  }

 private:
  int kernels_ = 0;
};

TEST_F(LateAnswers, HoldTheScalarUnit) {
  expect_round_trips(2, [](isa::Core& core) {
    EXPECT_EQ(core.read<std::int32_t>(core.argument(0)), 1);
    EXPECT_EQ(core.read<std::int32_t>(core.argument(0) + 2048), 513);
  });
  expect_round_trips(1,
                     [](isa::Core& core) { core.issue(isa::PollSlots{core.argument(0), 2, 512}); });
}

TEST_F(LateAnswers, HoldACoreThatHitsALineWhichIsStillOnItsWay) {
  const auto second_works_after_loading = [](isa::Core& core) {
    core.scalar_work(500 * core.block().index);
    core.issue(isa::Load{0, core.argument(0), {.bytes = 512}});
    core.barrier_all();
    core.scalar_work(20'000 * core.block().index);
  };
  expect_round_trips(1, second_works_after_loading, 2);
}

TEST(OutsideMemory, IsAsNewAfterAReset) {
  Runtime runtime(small_runtime_chip(), on_plain({Style::waits, 500}));
  const Cycles first = transpose(runtime);
  runtime.reset();
  EXPECT_EQ(transpose(runtime), first);
  // In the middle of a copy too.
  runtime.stream().copy(runtime.allocate(8 * mib), Storage::on_host(8 * mib));
  runtime.device().advance(10'000);
  runtime.reset();
  EXPECT_EQ(transpose(runtime), first);
}

TEST(OutsideMemory, ThatRefusesOrNeverAnswersIsAtFault) {
  const auto expect_fault = [](const MemoryHabits& habits, const std::string& words) {
    Runtime runtime(small_runtime_chip(), on_plain(habits));
    for (int round = 0; round < 2; ++round) {
      EXPECT_REFUSED(transpose(runtime), ErrorCode::device_memory_error, words);
      runtime.reset();
    }
  };
  const auto at_1024 = [](const tlm::tlm_generic_payload& it) { return it.get_address() == 1024; };
  expect_fault({.refuses = at_1024}, "TLM_ADDRESS_ERROR_RESPONSE to a read of 512 bytes at 0x400");
  expect_fault({.style = Style::waits, .refuses = &tlm::tlm_generic_payload::is_write}, "a write");
  expect_fault({.style = Style::waits, .refuses = at_1024, .refusal = tlm::TLM_INCOMPLETE_RESPONSE},
               "has answered nothing for 1000 us");
}

TEST(OutsideMemory, IsAtFaultForWriteBacksThatNoKernelWaitsFor) {
  Runtime runtime(small_runtime_chip(), on_plain({.style = Style::waits,
                                                  .refuses = &tlm::tlm_generic_payload::is_write,
                                                  .refusal = tlm::TLM_INCOMPLETE_RESPONSE}));
  EXPECT_REFUSED(transpose(runtime, 16), ErrorCode::device_memory_error, "owes 2 responses");
}

TEST(OutsideMemory, ThatReportsAnErrorThrowsOrStopsFailsUntilAReset) {
  const auto expect_failure = [](const std::function<void()>& misdeed, const std::string& words) {
    int transactions = 0;
    const auto once = [&](const tlm::tlm_generic_payload&) {
      if (++transactions == 50) misdeed();
    };
    Runtime runtime(small_runtime_chip(), on_plain({.style = Style::waits, .sees = once}));
    EXPECT_REFUSED(transpose(runtime), ErrorCode::device_memory_error, words);
    runtime.reset();
    EXPECT_GT(transpose(runtime), 0);
  };
  expect_failure([] { SC_REPORT_ERROR("dram", "bad row"); }, "dram: bad row");
  expect_failure([] { throw std::out_of_range("bad bank"); }, "bad bank");
  expect_failure(sc_core::sc_stop, "sc_stop");
}

TEST(OutsideMemory, LeavesNoThreadsBehind) {
  int alive = 0;
  const auto count_threads = [&](const tlm::tlm_generic_payload&) {
    const std::shared_ptr<void> on_unwinding(nullptr, [&](void*) { --alive; });
    ++alive;
    sc_core::wait(1, sc_core::SC_SEC);
  };
  Runtime runtime(small_runtime_chip(), on_plain({.sees = count_threads}));
  EXPECT_REFUSED(transpose(runtime), "answered nothing");
  EXPECT_GT(alive, 1);
  runtime.reset();
  EXPECT_EQ(alive, 0);
}

TEST(OutsideMemory, WithATimerHidesNoDeadlock) {
  register_kernel({.name = "Hangs",
                   .variants = {{.vector =
                                     [](isa::Core& core) {
                                       core.wait_flag(isa::Pipe::mte2, isa::Pipe::scalar, 0);
                                     }}}},
                  {.tile = [](const CallTilingRequest&) { return Tiling{.blocks = 1}; }});
  Runtime runtime(small_runtime_chip(), on_plain({}));
  Executor executor(runtime);
  executor.call("Hangs", {}, {});
  executor.launch(runtime.stream());
  EXPECT_REFUSED(runtime.synchronize(), ErrorCode::vector_core_timeout, "deadlock");
  unregister_kernel("Hangs");
}

TEST(OutsideMemory, MayHaveAnyBusWidthButMustBeBound) {
  struct Wide : sc_core::sc_module {
    Wide(const sc_core::sc_module_name& name, const Chip& /*chip*/) : sc_module(name) {
      socket.register_b_transport(this, &Wide::answer);
    }
    void answer(tlm::tlm_generic_payload& payload, sc_time& delay) {
      delay += sc_time(20, SC_US);
      payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
    tlm_utils::simple_target_socket<Wide, 256> socket{"socket"};
  };
  Runtime runtime(small_runtime_chip(), {.device = {.memory = memory_of<Wide>("wide")}});
  EXPECT_GT(runtime.chip().to_us(transpose(runtime)), 20);

  const auto forgetful = std::make_shared<MemoryModel>(
      MemoryModel{"forgetful", [](MemorySocket&, const Chip&) { return nullptr; }});
  EXPECT_REFUSED(Runtime(small_runtime_chip(), {.device = {.memory = forgetful}}),
                 "'forgetful' did not bind");
}

}  // namespace npusim::test::outside
