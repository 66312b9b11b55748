// The checker agrees with the oracle on random programs, on chips of very different timing.
#include <array>

#include "tests/host_rt/races/random_program.hpp"
#include "tests/host_rt/runtime_support.hpp"

namespace npusim::races {
namespace {

Chip chip_with_cores(std::int64_t cores) {
  Chip chip = small_runtime_chip();
  chip.vector_cores = cores;
  chip.dma_max_dims = 5;
  return chip;
}

// Everything overlaps: the host is far ahead, and the scalar unit too.
Chip chip_with_slow_memory() {
  Chip chip = chip_with_cores(18);
  chip.host_launch_us = chip.host_tiling_us = chip.host_sync_us = 0;
  chip.l2_latency_ns = 5000;
  chip.firmware_dispatch_ns = 0;
  return chip;
}

// Little overlaps: the host waits for each task, and the pipes for the scalar unit.
Chip chip_with_slow_issue(std::int64_t cores) {
  Chip chip = chip_with_cores(cores);
  chip.firmware_ring_depth = 2;
  chip.host_launch_us = 300;
  chip.firmware_dispatch_ns = 30'000;
  chip.scalar_issue_cycles = 1000;
  chip.scalar_queue_depth = 1;
  return chip;
}

class RandomRaces : public RuntimeFixture {
 protected:
  // Frees what the last program left, so that every run has the same addresses.
  Places prepare(Runtime& on) {
    data_ = slots_ = {};
    streams_.clear();
    events_.clear();
    on.reset();
    const Fill zeros = [](std::int64_t, std::span<std::byte> out) {
      std::ranges::fill(out, std::byte{0});
    };
    // Across a boundary of any size of page that the checker may use.
    data_ = on.allocate(128 * kib, zeros).slice(64 * kib - data_bytes / 2, data_bytes);
    slots_ = on.allocate(slots_bytes, zeros);
    while (streams_.size() < stream_count) streams_.emplace_back(on.create_stream());
    return {data_.address(), slots_.address(),
            DeviceAddress{on.device().read_register(abi::Register::sync_address)}};
  }

  void launch(Runtime& on, const HostStep& step) {
    add_kernel("Script", std::ssize(step.blocks), [blocks = step.blocks](isa::Core& core) {
      for (const isa::Instruction& instruction : blocks[core.block().index])
        core.issue(instruction);
    });
    Executor call(on);
    call.call("Script", {}, {});
    call.launch(*streams_[step.stream]);
  }

  void take(Runtime& on, const HostStep& step) {
    std::optional<Stream>& stream = streams_[step.stream];
    const Storage to = data_.slice(step.to, step.bytes);
    const Storage from = data_.slice(step.from, step.bytes);
    const Storage host = Storage::on_host(step.bytes);
    switch (step.kind) {
      case HostStep::launch: return launch(on, step);
      case HostStep::device_copy: return stream->copy(to, from);
      case HostStep::upload: return stream->copy(to, host);
      case HostStep::download: return stream->copy(host, from);
      case HostStep::blocking_upload: return on.copy(to, host);
      case HostStep::write: return to.write(0, host.host_bytes());
      case HostStep::read: return from.read(0, host.host_bytes());
      case HostStep::record: return events_.push_back(stream->record());
      case HostStep::wait: return stream->wait(events_[step.number]);
      case HostStep::synchronize_event: return events_[step.number].synchronize();
      case HostStep::synchronize_stream: return stream->synchronize();
      case HostStep::synchronize_all: return on.synchronize();
      case HostStep::replace_stream:
        stream.reset();
        stream = on.create_stream();
        return;
      case HostStep::pause: return on.device().advance(step.number);
    }
  }

  // The checker's report, if it makes one.
  std::string run(Runtime& on, const RandomProgram& program) {
    prepare(on);
    try {
      for (const HostStep& step : program.steps) take(on, step);
      on.synchronize();
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

 private:
  Storage data_, slots_;
  std::vector<std::optional<Stream>> streams_;
  std::vector<Event> events_;
};

TEST_F(RandomRaces, TheVerdictIsTheOraclesOnEveryChip) {
  constexpr std::uint32_t programs = 400;
  constexpr auto kinds = static_cast<std::uint32_t>(Between::count);
  const RuntimeOptions checking{.device = {.check = true}};
  std::vector<Runtime> runtimes;
  for (const Chip& chip : {chip_with_cores(18), chip_with_slow_memory(), chip_with_slow_issue(18),
                           chip_with_slow_issue(1)}) {
    runtimes.emplace_back(chip, checking);
  }
  const Places places = prepare(runtimes.front());
  std::array<std::uint32_t, kinds> racy{};
  std::uint32_t clean = 0;
  for (std::uint32_t seed = 0; seed < programs; ++seed) {
    std::optional<Between> wanted;
    if (seed % 4 != 0) wanted = static_cast<Between>(seed % kinds);
    const RandomProgram program = random_program(seed, places, wanted);
    ++(program.race ? racy[static_cast<std::size_t>(*program.race)] : clean);
    for (Runtime& on : runtimes) {
      if (program.blocks_wait && on.chip().vector_cores == 1) continue;
      SCOPED_TRACE(fmt::format("seed {}, chip {}", seed, &on - runtimes.data()));
      if (program.race) {
        ASSERT_THAT(run(on, program), testing::HasSubstr("nothing orders the two"));
      } else {
        ASSERT_EQ(run(on, program), "");
      }
    }
  }
  EXPECT_GT(clean, programs / 4);
  EXPECT_THAT(racy, testing::Each(testing::Gt(programs / 40)));
}

}  // namespace
}  // namespace npusim::races
