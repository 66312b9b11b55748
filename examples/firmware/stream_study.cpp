// Launch rate and waiting time over streams, under two schedulers: the table of docs/firmware.md.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "host_rt/executor.hpp"
#include "host_rt/kernel_table.hpp"
#include "oldest_first.hpp"

using namespace npusim;

namespace {

constexpr int kernels_a_stream = 100;
constexpr int probes = 20;
constexpr double busy_kernel_us = 20;

void add_kernel(const std::string& name, std::int64_t blocks, Cycles cycles) {
  const auto work = [cycles](isa::Core& core) { core.scalar_work(cycles); };
  register_kernel(
      {.name = name, .variants = {{.vector = work}}},
      {.tile = [blocks](const CallTilingRequest&) { return Tiling{.blocks = blocks}; }});
}

void queue(Runtime& runtime, const Stream& stream, const std::string& kernel) {
  Executor executor(runtime);
  executor.call(kernel, {}, {});
  executor.launch(stream);
}

void fill_streams(Runtime& runtime, int count, int kernels, const std::string& kernel) {
  std::vector<Stream> streams;
  while (std::ssize(streams) < count) streams.push_back(runtime.create_stream());
  for (int task = 0; task < kernels * count; ++task) queue(runtime, streams[task % count], kernel);
}

double launches_per_ms(Runtime runtime, int streams) {
  fill_streams(runtime, streams, kernels_a_stream, "Tiny");
  runtime.synchronize();
  return 1000.0 * streams * kernels_a_stream / runtime.chip().to_us(runtime.now());
}

// The longest time from its doorbell to its start, of tiny kernels that come one at a time.
double worst_wait_us(Runtime runtime, int busy_streams, int priority) {
  fill_streams(runtime, busy_streams, 20 * probes, "Busy");
  const Stream stream = priority == 0 ? runtime.stream() : runtime.create_stream(priority);
  for (int probe = 0; probe < probes; ++probe) {
    runtime.device().advance(runtime.chip().cycles_in_ns(1000 * (busy_kernel_us + probe)));
    queue(runtime, stream, "Tiny");
    stream.synchronize();
  }
  Cycles worst = 0;
  for (const auto& [info, record] : runtime.take_launches()) {
    if (info.name == "Tiny") worst = std::max(worst, record.start - record.queued);
  }
  return runtime.chip().to_us(worst);
}

}  // namespace

int main() try {
  // A host that takes no time, so that the chip is the limit.
  Chip chip = load_chip("910b2");
  chip.host_tiling_us = chip.host_launch_us = chip.host_sync_us = 0;
  add_kernel("Tiny", 1, 100);
  add_kernel("Busy", chip.vector_cores, chip.cycles_in_ns(1000 * busy_kernel_us));
  const RuntimeOptions oldest{.device = {.firmware = firmware_of<OldestFirst>("oldest-first")}};

  std::puts(
      "| Streams | Launches a ms | ... oldest first | Worst wait, us | ... at priority 7 "
      "| ... oldest first |\n|--:|--:|--:|--:|--:|--:|");
  for (const int streams : {1, 2, 4, 8, 16, 29}) {
    std::printf("| %d | %.0f | %.0f | %.0f | %.0f | %.0f |\n", streams,
                launches_per_ms(Runtime(chip), streams),
                launches_per_ms(Runtime(chip, oldest), streams),
                worst_wait_us(Runtime(chip), streams, 0), worst_wait_us(Runtime(chip), streams, 7),
                worst_wait_us(Runtime(chip, oldest), streams, 0));
  }
} catch (const Error& error) {
  std::fprintf(stderr, "error %d: %s\n", static_cast<int>(error.code()), error.what());
  return 1;
}
