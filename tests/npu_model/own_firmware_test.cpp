// A user's firmware: it replaces ours, and gets a fault that names what it did wrong.
#include "npu_model/firmware/task_scheduler.hpp"
#include "tests/npu_model/model_support.hpp"

namespace npusim::test::own_firmware {

using firmware::Driver;
using firmware::Register;
using firmware::Registers;
using ::testing::HasSubstr;
using Handler = std::function<void(Registers&)>;

DeviceOptions with_firmware(const Handler& handler) {
  const auto boot = [handler](Registers& registers) {
    return [handler, &registers] { handler(registers); };
  };
  return {.check = true, .firmware = std::make_shared<Firmware>(Firmware{"mine", boot})};
}

void work(Core& core) { core.scalar_work(5000); }

// What becomes of a kernel of two blocks. The device must be as new afterwards.
std::string complaint(const Handler& handler) {
  BareHost host(round_chip(), with_firmware(handler));
  const Error fault = fault_of(host, host.task(work, 2));
  EXPECT_EQ(fault.code(), ErrorCode::firmware_error) << fault.what();
  EXPECT_STREQ(fault_of(host, host.task(work, 2)).what(), fault.what());
  return fault.what();
}

// Takes and dispatches as it should, and leaves the end of a task to `on_end`.
Handler ending_with(const Handler& on_end) {
  return [on_end](Registers& registers) {
    Driver driver(registers);
    if (driver.ended() != 0) return on_end(registers);
    firmware::Task task = driver.take(0);
    driver.dispatch(0, task);
  };
}

Handler writing(const std::vector<std::tuple<Register, std::uint32_t, std::uint32_t>>& writes) {
  return [writes](Registers& registers) {
    if (registers.read(Register::queued_streams) == 0) return;
    for (const auto& [which, index, value] : writes) registers.write(which, index, value);
  };
}

TEST(OwnFirmware, ChoosesTheCoresAndPaysForItsDecisions) {
  BareHost host(round_chip(), with_firmware([](Registers& registers) {
                  if (registers.read(Register::ended_streams) != 0)
                    return Driver(registers).retire(0);
                  registers.write(Register::take, 0);
                  registers.decide(1000);
                  registers.write(Register::launch, 0, 6);
                }));
  const TaskRecord record = host.run(work);
  EXPECT_EQ(record.cores.front().index, 6);
  EXPECT_EQ(record.start - record.taken, 10 + 1000 * 5);
  EXPECT_EQ(record.duration(), 500 + 300 + 5000);
}

TEST(OwnFirmware, MayPollWhileTheCoresWork) {
  BareHost host(round_chip(), with_firmware([](Registers& registers) {
                  Driver driver(registers);
                  if (driver.queued() == 0) return;
                  firmware::Task task = driver.take(0);
                  while (task.left > 0) driver.dispatch(0, task);
                  while (driver.ended() == 0) {
                  }
                  driver.retire(0);
                }));
  EXPECT_GT(host.run([](Core& core) { core.scalar_work(600'000); }, 9).duration(), 1'200'000);
}

TEST(OwnFirmware, ThatStallsIsToldWhatItLeftUndone) {
  const std::tuple take{Register::take, 0, 0};
  EXPECT_EQ(complaint([](Registers&) {}),
            "firmware 'mine' stalls: task 0 of stream 0 is queued, and it has not taken it");
  EXPECT_THAT(complaint(writing({take, {Register::launch, 0, 0}})),
              HasSubstr("has blocks left, and it leaves cores idle"));
  EXPECT_THAT(complaint(ending_with([](Registers&) {})), HasSubstr("it has not retired it"));
  EXPECT_THAT(complaint(ending_with([](Registers& it) { it.write(Register::retire, 0); })),
              HasSubstr("did not interrupt the host"));
}

TEST(OwnFirmware, ThatSpinsIsStopped) {
  EXPECT_THAT(complaint([](Registers& it) {
                while (it.read(Register::ended_streams) == 0) {
                }
              }),
              HasSubstr("it has not taken it; its handler is in a loop"));
}

TEST(OwnFirmware, MayPollForEverAndIsNotBlamedForAKernelsDeadlock) {
  BareHost host(round_chip(), with_firmware([](Registers& registers) {
                  for (firmware::TaskScheduler scheduler(registers);;) scheduler.service();
                }));
  for (int task = 0; task < 2; ++task) EXPECT_EQ(host.run(work).duration(), 500 + 300 + 5000);
  const auto stuck = [](Core& core) { core.wait_flag(Pipe::mte2, Pipe::scalar, 0); };
  EXPECT_EQ(fault_of(host, host.task(stuck)).code(), ErrorCode::vector_core_timeout);
}

TEST(OwnFirmware, ThatBreaksTheProtocolIsToldHow) {
  using enum Register;
  const std::tuple taken{take, 0, 0};
  const auto expect = [](const Handler& handler, const std::string& words) {
    EXPECT_THAT(complaint(handler), HasSubstr(words));
  };
  expect(writing({{take, 1, 0}}), "wrote take for stream 1, which has no task");
  expect(writing({{take, 32, 0}}), "take of stream 32, which does not exist");
  expect(writing({taken, taken}), "whose kernel has been taken and not started");
  expect(writing({{launch, 0, 0}}), "whose task has not been taken");
  expect(writing({taken, {launch, 0, 8}}), "on vector core 8, which does not exist");
  expect(writing({taken, {launch, 0, 1}, {launch, 0, 1}}), "on vector core 1, which is busy");
  expect(writing({taken, {launch, 0, 1}, {launch, 0, 2}, {launch, 0, 3}}), "none left to launch");
  expect(writing({taken, {launch, 0, 1}, {retire, 0, 0}}),
         "retire for stream 0, whose kernel is running");
  expect(writing({taken, {start, 0, 0}}), "wrote start for stream 0, whose kernel");
  expect(writing({{tasks_done, 0, 1}}), "wrote tasks_done, which can only be read");
  expect([](Registers& it) { it.read(retire); }, "read retire, which can only be written");
  expect([](Registers& it) { it.fetch(DeviceAddress{64}, &it, 8); }, "outside every allocation");
  expect([](Registers& it) { it.fetch(abi::memory_base, &it, -1); }, "the chip has fewer");
  expect([](Registers& it) { it.read(free_vector_cores, 1); }, "word 1 of free_vector_cores");
  expect([](Registers&) { throw 42; },
         "no std::exception");  // NOLINT(bugprone-std-exception-baseclass)
  expect([](Registers&) { throw std::out_of_range("no such slot"); }, "threw: no such slot");
}

TEST(OwnFirmware, CannotStartTwoCopiesOnOneEngine) {
  using enum Register;
  BareHost host(round_chip(),
                with_firmware(writing({{take, 0, 0}, {take, 1, 0}, {start, 0, 0}, {start, 1, 0}})));
  const abi::TaskDescriptor copy{.kind = abi::TaskKind::copy,
                                 .copy = {host.allocate(mib), host.allocate(mib, zeros), mib}};
  host.submit(copy, 1);
  EXPECT_THAT(fault_of(host, copy).what(), HasSubstr("stream 1, whose engine is busy"));
}

TEST(OwnFirmware, CannotHideAKernelsFault) {
  BareHost host(round_chip(), with_firmware(ending_with([](Registers&) {})));
  const auto stuck = [](Core& core) { core.wait_flag(Pipe::mte2, Pipe::scalar, 0); };
  EXPECT_EQ(fault_of(host, host.task(stuck)).code(), ErrorCode::vector_core_timeout);
  const auto wrong = [](Core& core) { core.issue(isa::TransposeTile{1, 0}); };
  EXPECT_EQ(fault_of(host, host.task(wrong)).code(), ErrorCode::vector_core_exception);
}

TEST(BuiltInFirmware, IsAsNewAfterAResetAtAnyMoment) {
  BareHost host(round_chip());
  const Cycles end = host.run(work, 10).end;
  for (Cycles moment = 380; moment < 1400; moment += 17) {
    host.reset();
    host.submit(host.task(work, 10));
    host.device.advance(moment);
    host.reset();
    EXPECT_EQ(host.run(work, 10).end, end) << moment;
  }
}

}  // namespace npusim::test::own_firmware
