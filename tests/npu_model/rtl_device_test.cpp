// The RTL units inside a whole device: resets, refusals, several devices, and waveforms.
#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <set>
#include <thread>

#include "npu_model/chip/parameters.hpp"
#include "tests/support/bare_host.hpp"
#include "traces/trace_sink.hpp"

namespace npusim::rtl_device {

using test::BareHost;
using ::testing::HasSubstr;

constexpr std::int64_t tile_elements = 256;
const DeviceOptions on_core_0{.rtl_cores = {0}};

struct Turned {
  std::vector<std::uint16_t> tile;
  Cycles cycles = 0;
  bool operator==(const Turned&) const = default;
};

// Loads a tile from an odd place, transposes it and stores it.
Turned turn_a_tile(BareHost& host) {
  std::vector<std::uint16_t> values(tile_elements + 1);
  std::iota(values.begin(), values.end(), 0);
  const DeviceAddress from = host.upload(values) + 2;
  const DeviceAddress to = host.allocate(2 * tile_elements);
  const TaskRecord record = host.run([=](isa::Core& core) {
    const isa::Bursts whole{.bytes = 2 * tile_elements, .element_bytes = 2};
    core.issue(isa::Load{0, from, whole});
    core.issue(isa::Barrier{});
    core.issue(isa::TransposeTile{0, 0});
    core.issue(isa::Barrier{});
    core.issue(isa::Store{to, 0, whole});
  });
  return {host.download<std::uint16_t>(to, tile_elements), record.duration()};
}

Turned turn_a_tile(const DeviceOptions& options) {
  BareHost host(load_chip("910b2"), options);
  return turn_a_tile(host);
}

TEST(RtlDevice, TransposesAsTheModelDoes) {
  const Turned turned = turn_a_tile(on_core_0);
  EXPECT_EQ(turned.tile[3 * 16 + 5], 1 + 5 * 16 + 3);
  EXPECT_EQ(turned, turn_a_tile({}));
  EXPECT_EQ(turn_a_tile({.timing_only = true, .rtl_cores = {0}}).cycles, turned.cycles);
}

TEST(RtlDevice, IsAsNewAfterAFaultInTheMiddleOfMoves) {
  BareHost host(load_chip("910b2"), on_core_0);
  const DeviceAddress tensor = host.allocate(128 * kib, [](auto /*offset*/, auto /*out*/) {});
  const auto breaks_a_rule = [=](isa::Core& core) {
    core.issue(isa::Load{0, tensor, {.bytes = 64 * kib}});
    core.issue(isa::Store{tensor + 64 * kib, 64 * kib, {.bytes = 64 * kib}});
    core.issue(isa::ScalarWork{300});
    core.issue(isa::TransposeTile{1, 0});
  };
  EXPECT_THROW(host.run(breaks_a_rule), Error);
  host.reset();
  EXPECT_EQ(turn_a_tile(host), turn_a_tile(on_core_0));
}

TEST(RtlDevice, ADeadlockStillEndsTheRun) {
  BareHost host(load_chip("910b2"), on_core_0);
  const DeviceAddress tensor = host.allocate(kib);
  const auto waits_for_ever = [=](isa::Core& core) {
    core.issue(isa::Load{0, tensor, {.bytes = kib}});
    core.issue(isa::WaitFlag{{isa::Pipe::mte3, isa::Pipe::mte2, 0}});
  };
  EXPECT_THAT(
      [&] { host.run(waits_for_ever); },
      ::testing::Throws<Error>(::testing::Property(&Error::code, ErrorCode::vector_core_timeout)));
}

TEST(RtlDevice, DevicesMayOverlapAndChangeThreads) {
  const Chip chip = load_chip("910b2");
  auto first = std::make_unique<BareHost>(chip, on_core_0);
  BareHost second(chip, on_core_0);
  Turned elsewhere;
  std::thread([&] {
    elsewhere = turn_a_tile(*first);
    first.reset();
  }).join();
  EXPECT_EQ(turn_a_tile(second), elsewhere);
}

TEST(RtlDevice, RefusesWhatTheBlocksCannotDo) {
  const auto expect_refusal = [](const std::string& setting, const DeviceOptions& options,
                                 const std::string& words) {
    Chip chip = load_chip("910b2");
    apply_settings(chip, {setting});
    EXPECT_THAT([&] { Device(chip, options); }, ::testing::ThrowsMessage<Error>(HasSubstr(words)));
  };
  expect_refusal("dma.load_bytes_per_cycle=257", on_core_0, "dma.load_bytes_per_cycle is 257");
  expect_refusal("dma.store_bytes_per_cycle=512", on_core_0, "dma.store_bytes_per_cycle is 512");
  expect_refusal("dma.max_dims=5", on_core_0, "dma.max_dims is 5");
  expect_refusal("vector.cores=48", {.rtl_cores = {48}}, "vector cores 0 to 47");
}

// The cycles in which each signal took a value other than 0, by its full name.
struct Pulses : TraceSink {
  bool wants_signals() const override { return true; }
  void change_words(SignalId id, Cycles time, std::span<const std::uint32_t> words) override {
    const Signal& signal = signals()[static_cast<std::size_t>(id)];
    if (words[0] != 0)
      (signal.inner ? inner : ports)[signal.scope + "." + signal.name].insert(time);
  }

  std::map<std::string, std::set<Cycles>> ports;
  std::map<std::string, std::set<Cycles>> inner;
};

TEST(RtlDevice, ShowsPortsAndInnerSignalsToEachSink) {
  BareHost host(load_chip("910b2"), on_core_0);
  for (int round = 0; round < 2; ++round) {
    Pulses pulses;
    host.device.attach(&pulses);
    EXPECT_EQ(turn_a_tile(host), turn_a_tile(on_core_0));
    host.device.attach(nullptr);
    host.reset();

    const auto& loaded = pulses.ports["chip.vector_core_0.mte2_rtl.move_done"];
    const auto& turning = pulses.ports["chip.vector_core_0.transpose_rtl.job_valid"];
    ASSERT_EQ(loaded.size(), 1);
    ASSERT_EQ(turning.size(), 1);
    EXPECT_LE(*loaded.begin(), *turning.begin());
    EXPECT_FALSE(pulses.inner["chip.vector_core_0.mte3_rtl.dma_engine.issuer.in_flight"].empty());
  }
}

}  // namespace npusim::rtl_device
