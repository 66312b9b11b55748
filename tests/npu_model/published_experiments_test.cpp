// Micro-kernels that repeat published experiments on the 910B; docs/accuracy.md gives the sources.
// Each prints its figure beside the published one, and must come within 15% of it.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/bare_host.hpp"

namespace npusim {
namespace {

using isa::Core;
using isa::Pipe;

// The long experiments run on this share of their data, against the same share of L2.
constexpr std::int64_t shrink = 32;

void expect_published(const std::string& what, double simulated, double published) {
  fmt::print("{:44} {:8.2f} against {:8.2f} ({:+.0f}%)\n", what, simulated, published,
             (simulated / published - 1) * 100);
  EXPECT_NEAR(simulated / published, 1, 0.15) << what;
}

class PublishedExperiment : public ::testing::Test {
 protected:
  static Chip shrunk_chip() {
    Chip chip = load_chip("910b2");
    chip.l2_mib /= shrink;
    return chip;
  }

  // The time that the work adds to an empty launch.
  double work_us(std::int64_t blocks, const isa::KernelFunction& kernel) {
    const Cycles empty = host_.run([](Core&) {}, blocks).duration();
    return chip_.to_us(host_.run(kernel, blocks).duration() - empty);
  }

  // Each core loads its own stretch, one burst an instruction. No two bursts start in one line.
  double read_gb_per_s(std::int64_t cores, std::int64_t burst, std::int64_t offset, bool warm) {
    host_.reset();
    const std::int64_t pitch = std::max(burst, chip_.l2_line_bytes);
    const std::int64_t share = cores == 1 ? mib : std::max(256 * kib, 8 * burst);
    const DeviceAddress source = host_.allocate(cores * share + offset);
    if (warm) host_.device.warm_l2(source, cores * share);
    const double us = work_us(cores, [=](Core& core) {
      const DeviceAddress first = source + (core.block().index * share + offset);
      for (std::int64_t at = 0; at < share; at += pitch) {
        core.issue(isa::Load{.src = first + at, .bursts = {.bytes = burst}});
      }
    });
    const std::int64_t bursts = cores * share / pitch;
    return static_cast<double>(bursts * burst) / us / 1e3;
  }

  // Loads a float16 matrix of 12288 rows tile by tile; each core has 256 of the rows.
  double read_matrix_us(std::int64_t columns, std::int64_t tile_rows, std::int64_t tile_bytes) {
    host_.reset();
    const std::int64_t rows = std::max(256 / shrink, tile_rows);
    const std::int64_t pitch = 2 * columns;
    const std::int64_t width = 24576 * (256 / shrink) / rows;
    const DeviceAddress matrix = host_.allocate(48 * rows * pitch + tile_bytes);
    const Cycles loop_cycles = chip_.scalar_operand_cycles;
    const auto kernel = [=](Core& core) {
      for (std::int64_t row = 0; row < rows; row += tile_rows) {
        for (std::int64_t at = 0; at < width; at += tile_bytes) {
          const std::int64_t bytes = std::min(tile_bytes, width - at);
          core.scalar_work(loop_cycles);
          core.issue(isa::Load{.src = matrix + ((core.block().index * rows + row) * pitch + at),
                               .bursts = {tile_rows, bytes, pitch - bytes, 0, 2, true}});
        }
      }
    };
    return work_us(48, kernel) * shrink;
  }

  // Adds two float16 tensors of 8192 x 8192, in tiles that pass through rotating buffers.
  double add_us(std::int64_t cores, std::int64_t tile_bytes, std::int64_t buffers) {
    host_.reset();
    const std::int64_t steps = 128 * mib / shrink * 3 / 2 / cores / tile_bytes;
    const std::int64_t bytes = cores * steps * tile_bytes;
    const std::array tensors{host_.allocate(bytes), host_.allocate(bytes), host_.allocate(bytes)};
    const auto kernel = [=](Core& core) {
      const auto pass = [&](Pipe from, Pipe to, int slot) {
        core.set_flag(from, to, slot);
        core.wait_flag(from, to, slot);
      };
      for (std::int64_t step = 0; step < steps; ++step) {
        const int slot = static_cast<int>(step % buffers);
        const auto local = [&](std::int64_t operand) {
          return static_cast<isa::LocalAddress>((slot * 3 + operand) * tile_bytes);
        };
        const std::int64_t at = (core.block().index * steps + step) * tile_bytes;
        if (step >= buffers) core.wait_flag(Pipe::vector, Pipe::mte2, slot);
        core.issue(isa::Load{local(0), tensors[0] + at, {.bytes = tile_bytes}});
        core.issue(isa::Load{local(1), tensors[1] + at, {.bytes = tile_bytes}});
        pass(Pipe::mte2, Pipe::vector, slot);
        if (step >= buffers) core.wait_flag(Pipe::mte3, Pipe::vector, slot);
        core.issue(isa::Binary{isa::Arithmetic::add,
                               DType::float16,
                               {local(2)},
                               {local(0)},
                               {local(1)},
                               isa::Lanes::counted(tile_bytes / 2)});
        if (step + buffers < steps) core.set_flag(Pipe::vector, Pipe::mte2, slot);
        pass(Pipe::vector, Pipe::mte3, slot);
        core.issue(isa::Store{tensors[2] + at, local(2), {.bytes = tile_bytes}});
        if (step + buffers < steps) core.set_flag(Pipe::mte3, Pipe::vector, slot);
      }
    };
    return work_us(cores, kernel) * 128 * mib / static_cast<double>(bytes);
  }

  const Chip chip_ = shrunk_chip();
  test::BareHost host_{chip_, {.timing_only = true}};
};

using Rates = std::initializer_list<std::pair<std::int64_t, double>>;

TEST_F(PublishedExperiment, OneCoreAgainstBurstSize) {
  for (const auto& [burst, gb_per_s] : Rates{
           {32, 6.4}, {128, 25.5}, {256, 51}, {512, 102}, {1024, 202}, {4096, 226}, {65536, 228}}) {
    expect_published(fmt::format("1 core, L2, {} B bursts, GB/s", burst),
                     read_gb_per_s(1, burst, 0, true), gb_per_s);
  }
}

TEST_F(PublishedExperiment, AllCoresAgainstBurstSizeAndAlignment) {
  const auto check = [&](std::int64_t offset, Rates rates) {
    for (const auto& [burst, gb_per_s] : rates) {
      expect_published(fmt::format("48 cores, {} B bursts at +{}, GB/s", burst, offset),
                       read_gb_per_s(48, burst, offset, false), gb_per_s);
    }
  };
  check(0,
        {{32, 96}, {128, 382}, {256, 674}, {512, 1517}, {1024, 1522}, {4096, 1525}, {65536, 1525}});
  check(128, {{256, 689}, {1024, 1344}, {4096, 1519}, {65536, 1478}});
  check(32, {{256, 487}, {1024, 1089}, {4096, 1496}, {65536, 1482}});
}

TEST_F(PublishedExperiment, BandwidthAgainstCores) {
  // The published rate of one core is that of its port, which only L2 can feed.
  for (const auto& [cores, gb_per_s] : Rates{{1, 229}, {8, 771}, {24, 1385}, {48, 1533}}) {
    expect_published(fmt::format("read by {} cores, GB/s", cores),
                     read_gb_per_s(cores, 32 * kib, 0, cores == 1), gb_per_s);
  }
}

TEST_F(PublishedExperiment, WriteAndCopyBandwidth) {
  constexpr std::int64_t tile = 32 * kib;
  constexpr std::int64_t share = 8 * tile;
  for (const bool copies : {false, true}) {
    const auto stream = [&] {
      const DeviceAddress source = host_.allocate(48 * share);
      const DeviceAddress target = host_.allocate(48 * share);
      return work_us(48, [=](Core& core) {
        for (std::int64_t step = 0; step < share / tile; ++step) {
          const std::int64_t at = core.block().index * share + step * tile;
          if (copies) core.issue(isa::Load{.src = source + at, .bursts = {.bytes = tile}});
          core.issue(isa::Store{.dst = target + at, .bursts = {.bytes = tile}});
          core.barrier_all();
        }
      });
    };
    stream();  // fills L2, as the start of a long stream does
    expect_published(copies ? "copy, read + written GB/s" : "write, GB/s",
                     (copies ? 2 : 1) * 48 * share / stream() / 1e3, copies ? 1258 : 1495);
  }
}

TEST_F(PublishedExperiment, TilesOfOneRowAndOf64) {
  expect_published("matrix, tiles of 1 x 128 B, us", read_matrix_us(12288, 1, 128), 565);
  expect_published("matrix, tiles of 64 x 128 B, us", read_matrix_us(12288, 64, 128), 234);
  expect_published("matrix, tiles of 64 x 2048 B, us", read_matrix_us(12288, 64, 2048), 216);
  expect_published("the same with 12287 columns, us", read_matrix_us(12287, 64, 2048), 275);
}

TEST_F(PublishedExperiment, AddOfTwoTensors) {
  expect_published("add, 1 core, 8 KiB tiles, us", add_us(1, 8 * kib, 1), 6910);
  expect_published("add, 48 cores, 8 KiB tiles, us", add_us(48, 8 * kib, 1), 307);
  expect_published("add, 48 cores, 32 KiB tiles, us", add_us(48, 32 * kib, 1), 269);
  expect_published("add, double-buffered, us", add_us(48, 16 * kib, 2), 264);
}

TEST_F(PublishedExperiment, BankConflicts) {
  const auto add_cycles = [&](isa::LocalAddress right, isa::LocalAddress dst) {
    const TaskRecord record = host_.run([=](Core& core) {
      core.issue(isa::Binary{
          isa::Arithmetic::add, DType::float32, {dst}, {0}, {right}, isa::Lanes::counted(4096)});
    });
    return static_cast<double>(record.cores.at(0).pipes[isa::index_of(Pipe::vector)].busy);
  };
  const double clean = add_cycles(0x4100, 0x10000);
  expect_published("read/read conflict, slowdown", add_cycles(0x4000, 0x10000) / clean,
                   4167.0 / 2390);
  expect_published("read/write conflict, slowdown", add_cycles(0x4100, 0x8120) / clean,
                   3751.0 / 2390);
}

TEST_F(PublishedExperiment, EmptyLaunch) {
  for (const auto& [blocks, us] : Rates{{1, 1.1}, {48, 1.5}}) {
    expect_published(fmt::format("empty launch of {} blocks, us", blocks),
                     chip_.to_us(host_.run([](Core&) {}, blocks).duration()), us);
  }
}

}  // namespace
}  // namespace npusim
