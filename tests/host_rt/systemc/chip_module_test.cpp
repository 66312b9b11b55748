// The chip, and Runtimes, in a simulation that belongs to the user.
#include <tlm_utils/simple_initiator_socket.h>

#include "tests/host_rt/systemc/platform_support.hpp"
#include "tests/host_rt/systemc/protocol_checker.hpp"

namespace npusim::test::hosted {

using abi::Register;
using sc_core::sc_report_handler;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> reports;

struct Ticker : sc_core::sc_module {
  SC_HAS_PROCESS(Ticker);
  explicit Ticker(const sc_core::sc_module_name& name) : sc_module(name) { SC_THREAD(tick); }
  void tick() {
    for (;; ++ticks) wait(1, SC_US);
  }
  int ticks = 0;
};

class UsersSimulation : public ::testing::Test {
 protected:
  UsersSimulation() {
    reports.clear();
    sc_report_handler::set_handler(
        [](const sc_core::sc_report& report, const sc_core::sc_actions&) {
          reports.emplace_back(report.get_msg());
        });
  }
  ~UsersSimulation() override { sc_report_handler::set_handler(nullptr); }

  static Cycles alone() {
    Runtime runtime(small_runtime_chip());
    return transpose(runtime);
  }

  UserSimulation simulation_;
};

TEST_F(UsersSimulation, SurvivesARuntimeBeforeItStartsAndInsideAThread) {
  Runtime early(small_runtime_chip());
  const Cycles cycles = transpose(early);
  sc_core::sc_set_time_resolution(10, sc_core::SC_PS);  // refused once it has been used
  const Ticker ticker("ticker");
  SC_REPORT_INFO("user", "before");
  UserSimulation::run([&] {
    sc_core::wait(2.5, SC_US);
    const sc_dt::uint64 deltas = sc_core::sc_delta_count();
    EXPECT_EQ(alone(), cycles);
    early.reset();
    EXPECT_EQ(transpose(early), cycles);
    EXPECT_EQ(sc_time_stamp(), sc_time(2.5, SC_US));
    EXPECT_EQ(sc_core::sc_delta_count(), deltas);
    SC_REPORT_INFO("user", "inside");
    sc_core::wait(3, SC_US);
  });
  EXPECT_EQ(ticker.ticks, 5);
  EXPECT_EQ(sc_core::sc_get_time_resolution(), sc_time(10, sc_core::SC_PS));
  EXPECT_THAT(reports, ElementsAre("before", "inside"));
}

TEST_F(UsersSimulation, MayResetAThreadThatIsInACallToARuntime) {
  int attempts = 0;
  Cycles cycles = 0;
  UserSimulation::run([&] {
    sc_core::sc_event in_call;
    sc_core::sc_spawn_options options;
    options.set_stack_size(4 * mib);
    const auto victim = [&] {
      {
        Runtime runtime(small_runtime_chip());
        if (++attempts == 1) in_call.notify();
        cycles = transpose(runtime);
      }
      sc_core::wait();
    };
    sc_core::sc_process_handle thread = sc_core::sc_spawn(victim, "victim", &options);
    sc_core::wait(in_call);
    thread.reset();
    sc_core::wait(1, SC_NS);
  });
  EXPECT_EQ(attempts, 2);
  EXPECT_EQ(cycles, alone());
}

TEST(DefaultReportHandler, SurvivesARuntime) {
  Runtime runtime(small_runtime_chip());
  transpose(runtime);
  EXPECT_EQ(sc_report_handler::get_handler(), &sc_report_handler::default_handler);
}

TEST_F(UsersSimulation, RunsOnWhileARuntimeDrivesTheModuleInRealTime) {
  ChipModule npu("npu", small_runtime_chip(), {.check = true});
  const Ticker ticker("ticker");
  Runtime runtime(npu.device());
  EXPECT_REFUSED(Runtime(npu.device()), "already has a Runtime");
  EXPECT_REFUSED(transpose(runtime), "must come from an SC_THREAD");
  UserSimulation::run([&] {
    sc_core::wait(7, SC_US);
    runtime.reset();
    EXPECT_NEAR(transpose(runtime), alone(), 0.01 * alone());
    const double us = runtime.chip().to_us(runtime.now());
    EXPECT_NEAR(sc_time_stamp().to_seconds() * 1e6, 7 + us, 1e-5);
    EXPECT_EQ(ticker.ticks, static_cast<int>(7 + us));
  });
  EXPECT_THAT(reports, IsEmpty());
}

TEST_F(UsersSimulation, TakesOneRuntimeAfterAnotherEvenIfItLeftWork) {
  const ChipModule npu("npu", small_runtime_chip());
  UserSimulation::run([&] {
    {
      Runtime first(npu.device());
      first.stream().copy(first.allocate(8 * mib), Storage::on_host(8 * mib));
      sc_core::wait(600, SC_NS);  // the firmware is in its handler
    }
    sc_core::wait(2, sc_core::SC_MS);
    EXPECT_EQ(npu.device()->read_register(Register::interrupt), 0);
    Runtime second(npu.device());
    EXPECT_NEAR(transpose(second), alone(), 0.01 * alone());
  });
}

TEST(TimeResolution, MayBeFineOrCoarseButNotTooCoarse) {
  const Chip chip = small_runtime_chip();
  const auto cycles_at = [&](double steps, sc_core::sc_time_unit unit) {
    const UserSimulation simulation;
    ChipModule npu("npu", chip);
    PlainMemory memory("memory", chip, {Style::waits});
    npu.memory.bind(memory.socket);
    sc_core::sc_set_time_resolution(steps, unit);
    Cycles cycles = 0;
    UserSimulation::run([&] {
      Runtime runtime(npu.device());
      cycles = transpose(runtime, 256);
    });
    return static_cast<double>(cycles);
  };
  const double usual = cycles_at(1, sc_core::SC_PS);
  EXPECT_NEAR(cycles_at(1, sc_core::SC_FS), usual, 0.005 * usual);
  EXPECT_NEAR(cycles_at(1, SC_NS), usual, 0.02 * usual);
  EXPECT_REFUSED(cycles_at(10, SC_NS), "time resolution of 10 ns is too coarse");
}

// A processor that reaches the chip through its socket and its pin alone.
struct Cpu : sc_core::sc_module, tlm::tlm_mm_interface {
  Cpu(const sc_core::sc_module_name& name, ChipModule& npu) : sc_module(name) {
    socket.bind(checker.in);
    checker.out.bind(npu.registers);
    socket.register_nb_transport_bw(this, &Cpu::respond);
    npu.interrupt(interrupt);
  }

  template <class T>
  tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t address, T& value) {
    payload.set_mm(this);
    payload.acquire();
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof(value));
    payload.set_streaming_width(sizeof(value));
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_time delay(100, SC_NS);
    if (blocking) {
      socket->b_transport(payload, delay);
      wait(delay);
    } else {
      tlm::tlm_phase phase = tlm::BEGIN_REQ;
      EXPECT_EQ(socket->nb_transport_fw(payload, phase, delay), tlm::TLM_ACCEPTED);
      wait(responded);
    }
    payload.release();
    return payload.get_response_status();
  }
  template <class T = std::uint64_t>
  T read(std::uint64_t address) {
    T value{};
    EXPECT_EQ(access(tlm::TLM_READ_COMMAND, address, value), tlm::TLM_OK_RESPONSE);
    return value;
  }
  tlm::tlm_response_status write(std::uint64_t address, auto value) {
    return access(tlm::TLM_WRITE_COMMAND, address, value);
  }

  tlm::tlm_sync_enum respond(tlm::tlm_generic_payload&, tlm::tlm_phase&, sc_time& delay) {
    responded.notify(delay);
    return tlm::TLM_COMPLETED;
  }
  void free(tlm::tlm_generic_payload* /*payload*/) override {}

  tlm_utils::simple_initiator_socket<Cpu> socket{"socket"};
  ProtocolChecker checker{"checker"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  tlm::tlm_generic_payload payload;
  sc_core::sc_event responded;
  bool blocking = true;
};

class OwnDriver : public UsersSimulation {
 protected:
  static constexpr std::uint32_t stream = 3;
  static constexpr std::uint64_t ring = raw(abi::memory_base);
  static constexpr std::uint64_t completion = ring + 1024;
  static constexpr std::uint64_t result = ring + 2048;

  OwnDriver() { npu_.device()->memory().map(abi::memory_base, 4096, Contents::control); }

  void launch(const isa::KernelFunction& code) {
    const std::uint64_t tasks = cpu_.read(abi::register_address(Register::doorbell, stream));
    const abi::TaskDescriptor task{
        .blocks = 1, .vector_program = npu_.device()->load_program({"Mine", {}, code})};
    cpu_.write(abi::register_address(Register::ring_base, stream), ring);
    cpu_.write(abi::register_address(Register::completion_base, stream), completion);
    cpu_.write(ring + tasks * sizeof(task), task);
    cpu_.write(abi::register_address(Register::doorbell, stream),
               static_cast<std::uint32_t>(tasks + 1));
    rung_at_ = npu_.device()->now();
    sc_core::wait(cpu_.interrupt.posedge_event());
  }

  ChipModule npu_{"npu", small_runtime_chip(), {.check = true}};
  Cpu cpu_{"cpu", npu_};
  Cycles rung_at_ = 0;
};

TEST_F(OwnDriver, RunsKernelsThroughTheSocketAndThePin) {
  UserSimulation::run([&] {
    for (const std::uint32_t task : {1, 2}) {
      cpu_.blocking = task == 1;
      launch([task](isa::Core& core) {
        core.issue(isa::ScalarWrite{.space = isa::Space::gm, .address = result, .bits = 40 + task});
      });
      EXPECT_EQ(cpu_.read(abi::register_address(Register::tasks_done, stream)), task);
      EXPECT_EQ(cpu_.read<std::uint32_t>(result), 40 + task);
      EXPECT_EQ(npu_.device()->take_records().back().queued, rung_at_);
      EXPECT_TRUE(cpu_.interrupt.read());
      cpu_.write(abi::register_address(Register::interrupt), std::uint64_t{0});
      sc_core::wait(1, SC_NS);
      EXPECT_FALSE(cpu_.interrupt.read());
    }
  });
  EXPECT_THAT(cpu_.checker.findings, IsEmpty());
  EXPECT_EQ(cpu_.checker.transactions, 16);
}

TEST_F(OwnDriver, HearsOfADeadlockOnThePin) {
  UserSimulation::run([&] {
    launch([](isa::Core& core) { core.wait_flag(isa::Pipe::mte2, isa::Pipe::scalar, 0); });
    EXPECT_NEAR(sc_time_stamp().to_seconds() * 1e6, npu_.timeout_us, 5);
    EXPECT_EQ(cpu_.read(abi::register_address(Register::failed_streams)), 1 << stream);
    EXPECT_EQ(cpu_.read<abi::Completion>(completion).code, ErrorCode::vector_core_timeout);
  });
}

TEST_F(OwnDriver, GetsErrorResponses) {
  UserSimulation::run([&] {
    const std::uint64_t eight = 8;
    EXPECT_EQ(cpu_.write(0x40, eight), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(cpu_.write(0x2000, eight), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(cpu_.write(0x4, eight), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(cpu_.write(0, 'x'), tlm::TLM_BURST_ERROR_RESPONSE);
    for (const std::uint64_t address : {abi::register_address(Register::priority),
                                        abi::register_address(Register::tasks_done), ring + mib}) {
      EXPECT_EQ(cpu_.write(address, eight), tlm::TLM_GENERIC_ERROR_RESPONSE);
    }
  });
  EXPECT_THAT(cpu_.checker.findings, IsEmpty());
  EXPECT_THAT(reports, ElementsAre("there is no priority 8", "register 2 cannot be written",
                                   ::testing::HasSubstr("outside every allocation")));
}

TEST_F(UsersSimulation, TheProtocolCheckerFindsBreaches) {
  struct Sloppy : sc_core::sc_module {
    explicit Sloppy(const sc_core::sc_module_name& name) : sc_module(name) {}
    tlm_utils::simple_initiator_socket<Sloppy> socket{"socket"};
  } sloppy("sloppy");
  ProtocolChecker checker("checker");
  PlainMemory memory("memory", small_runtime_chip(), {Style::waits});
  sloppy.socket.bind(checker.in);
  checker.out.bind(memory.socket);
  std::array<tlm::tlm_generic_payload, 2> payloads;
  UserSimulation::run([&] {
    for (tlm::tlm_generic_payload& payload : payloads) {
      tlm::tlm_phase phase = tlm::BEGIN_REQ;
      sc_time delay(1, SC_NS);
      sloppy.socket->nb_transport_fw(payload, phase, delay);
    }
  });
  EXPECT_THAT(checker.findings,
              ::testing::IsSupersetOf({"the length is 0", "nb_transport has no memory manager",
                                       "a request began before the last had ended"}));
}

}  // namespace npusim::test::hosted
