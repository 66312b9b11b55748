// Each RTL unit beside its transaction-level twin, on the same random instructions. It is
// installed, for users' blocks too. Only tests with "Cycles" in their name compare times.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <tuple>
#include <vector>

#include "npu_model/core/chunked_move_engine.hpp"
#include "npu_model/core/rules.hpp"
#include "npu_model/core/transpose_unit.hpp"
#include "npu_model/own_simulation.hpp"
#include "npu_model/rtl/memory_side.hpp"
#include "npu_model/rtl/units.hpp"

namespace npusim::lock_step {

constexpr DeviceAddress tensor = abi::memory_base;
constexpr std::int64_t tensor_bytes = 128 * kib;
constexpr std::int64_t block = isa::block_bytes;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : generator_(seed) {}

  std::int64_t upto(std::int64_t most) {
    return static_cast<std::int64_t>(generator_() % static_cast<std::uint64_t>(most + 1));
  }
  bool one_in(std::int64_t count) { return upto(count - 1) == 0; }
  std::int64_t among(std::initializer_list<std::int64_t> values) {
    return values.begin()[upto(std::ssize(values) - 1)];
  }

 private:
  std::mt19937_64 generator_;
};

std::vector<std::byte> noise(std::int64_t bytes, std::uint64_t seed) {
  std::vector<std::uint64_t> words(bytes / 8);
  std::ranges::generate(words, std::mt19937_64(seed));
  const auto all = std::as_bytes(std::span(words));
  return {all.begin(), all.end()};
}

// A preset, or as often a chip whose parameters are all over their ranges.
Chip random_chip(Dice& dice) {
  static const std::vector<Chip> presets{load_chip("910b2"), load_chip("910a"), load_chip("310p3")};
  Chip chip = presets[dice.upto(2)];
  chip.ub_kib = 64;
  chip.dma_unaligned = true;
  if (dice.one_in(2)) return chip;
  chip.l2_line_bytes = dice.among({32, 128, 512, 4096});
  chip.l2_sector_bytes = std::min(chip.l2_sector_bytes, chip.l2_line_bytes);
  chip.l2_latency_ns = static_cast<double>(dice.among({100, 300}));
  chip.dma_load_bytes_per_cycle = dice.among({8, 33, 110, 256});
  chip.dma_store_bytes_per_cycle = dice.among({8, 17, 86, 256});
  chip.dma_outstanding_requests = dice.among({1, 7, 64, 256});
  chip.dma_chunk_requests =
      std::min<std::int64_t>(dice.among({1, 5, 16, 64}), chip.dma_outstanding_requests);
  chip.dma_request_cycles = dice.among({1, 2, 7});
  chip.dma_instruction_cycles = dice.among({1, 9, 40});
  chip.ub_bank_groups = dice.among({1, 8, 16, 64});
  return chip;
}

isa::Bursts random_bursts(Dice& dice) {
  isa::Bursts bursts{.element_bytes = static_cast<std::uint8_t>(dice.among({1, 2, 4, 8})),
                     .unaligned = !dice.one_in(3)};
  const std::int64_t unit = bursts.unaligned ? bursts.element_bytes : block;
  const std::int64_t longest = dice.among({40, 300, 1500, 6000});
  bursts.bytes = round_up(1 + dice.upto(longest), unit);
  bursts.count = 1 + dice.upto(std::min<std::int64_t>(6000 / longest, dice.among({0, 4, 40})));
  bursts.gm_gap_bytes = round_up(dice.upto(dice.among({0, 9, 2000})), bursts.unaligned ? 1 : block);
  // Rows that lie whole lines apart are cut at once.
  if (dice.one_in(4) && bursts.bytes < kib) bursts.gm_gap_bytes = kib - bursts.bytes;
  bursts.local_gap_blocks = dice.among({0, 0, 1, 5});
  return bursts;
}

Operation random_move(Dice& dice, bool stores) {
  const isa::Bursts bursts = random_bursts(dice);
  const DeviceAddress address = tensor + round_down(dice.upto(16 * kib), 8);
  const auto local = static_cast<isa::LocalAddress>(dice.upto(1000) * block);
  if (stores) {
    const bool adds = bursts.element_bytes == 4 && bursts.gm_gap_bytes % 4 == 0;
    return {.pipe = isa::Pipe::mte3,
            .atomic = {adds ? std::optional(DType::int32) : std::nullopt},
            .instruction = isa::Store{address + bursts.element_bytes, local, bursts}};
  }
  isa::Load load{local, address + bursts.element_bytes, bursts};
  if (bursts.unaligned && dice.one_in(2)) {
    const auto side = [&] {
      return static_cast<std::uint8_t>(round_up(dice.upto(block), bursts.element_bytes));
    };
    const auto value = static_cast<std::uint32_t>(dice.upto(0xffffffff));
    load.padding = {side(), side(), bursts.element_bytes == 8 ? 0 : value};
  }
  return {.pipe = isa::Pipe::mte2, .instruction = load};
}

struct Scenario {
  Scenario(std::uint64_t its_seed, bool it_stores, std::int64_t count)
      : seed(its_seed), stores(it_stores) {
    Dice dice(seed);
    chip = random_chip(dice);
    worst_delay = dice.among({0, 400, 3000});
    for (std::int64_t i = 0; i < count; ++i) {
      moves.push_back(random_move(dice, stores));
      pauses.push_back(dice.one_in(4) ? dice.upto(800) : 0);
    }
  }

  std::uint64_t seed;
  bool stores;
  Chip chip;
  Cycles worst_delay = 0;  // of memory, beyond its latency: the back-pressure that both twins feel
  std::vector<Operation> moves;
  std::vector<Cycles> pauses;  // of the pipe, before each move
};

struct Outcome {
  // Address, bytes, whether it starts a burst, and its chunk's number.
  std::vector<std::tuple<std::uint64_t, std::uint32_t, bool, std::int64_t>> requests;
  std::vector<Cycles> starts;
  std::vector<Cycles> ends;
  std::vector<std::byte> buffer;
  std::vector<std::byte> memory;
};

enum class Twin : std::uint8_t { transactions, rtl, stalled_rtl };

// The pipe before an engine and the memory behind it.
class Rig final : public sc_core::sc_module, MoveClient, ChunkTarget {
 public:
  Rig(const sc_core::sc_module_name& name, Simulation& simulation, const Scenario& scenario,
      Twin twin)
      : sc_module(name),
        scenario_(scenario),
        delays_(scenario.seed),
        environment_{.chip = scenario.chip, .memory = memory_, .simulation = simulation},
        buffers_(scenario.chip, isa::CoreKind::vector),
        engine_(make_engine(twin)) {
    DeviceMemory(memory_).map(tensor, tensor_bytes, Contents::tensor);
    memory_.at(tensor, 1).write(tensor, noise(tensor_bytes, 1).data(), tensor_bytes);
    std::ranges::copy(noise(std::ssize(ub()), 2), ub().begin());
    engine_->port.bind(*this, 0);
    environment_.clock.start();
  }

  Outcome run() {
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    move_sent(setup().pipe);
    sc_core::sc_start();
    outcome_.buffer.assign(ub().begin(), ub().end());
    outcome_.memory.resize(tensor_bytes);
    memory_.at(tensor, 1).read(tensor, outcome_.memory.data(), tensor_bytes);
    return outcome_;
  }

  MoveEngineSetup setup() {
    const Chip& chip = scenario_.chip;
    return {environment_, buffers_, *this,
            scenario_.stores ? chip.dma_store_bytes_per_cycle : chip.dma_load_bytes_per_cycle,
            scenario_.stores ? isa::Pipe::mte3 : isa::Pipe::mte2};
  }

 private:
  std::unique_ptr<MoveEngine> make_engine(Twin twin) {
    if (twin == Twin::transactions) return std::make_unique<ChunkedMoveEngine>("engine", setup());
    std::function<bool()> stalls;
    if (twin == Twin::stalled_rtl) {
      stalls = [dice = Dice(scenario_.seed)]() mutable { return dice.one_in(3); };
    }
    return rtl::make_dma_engine("engine", setup(), "engine", stalls);
  }

  std::span<std::byte> ub() {
    return {buffers_.data(isa::Space::ub),
            static_cast<std::size_t>(buffers_.bytes(isa::Space::ub))};
  }

  Cycles serve(const Chunk& chunk) override {
    for (const RequestRun& run : chunk.requests) {
      const std::uint64_t pitch = run.step_lines * scenario_.chip.l2_line_bytes;
      for (std::uint32_t n = 0; n < run.count; ++n) {
        outcome_.requests.emplace_back(run.address + n * pitch, run.bytes, n < run.bursts, chunks_);
      }
    }
    ++chunks_;
    const Cycles latency = scenario_.chip.cycles_in_ns(scenario_.chip.l2_latency_ns);
    return environment_.clock.now() + latency +
           (delays_.one_in(2) ? delays_.upto(scenario_.worst_delay) : 0);
  }

  void move_sent(isa::Pipe /*pipe*/) override {
    if (submitted_ == scenario_.moves.size()) return;
    const Operation& move = scenario_.moves[submitted_];
    Operation tried = move;
    enforce_rules(tried, scenario_.chip, buffers_, memory_);
    engine_->submit({&move, &task_}, environment_.clock.now() + scenario_.pauses[submitted_++]);
  }
  void move_started(isa::Pipe /*pipe*/, Cycles at) override { outcome_.starts.push_back(at); }
  void move_finished(isa::Pipe /*pipe*/, Cycles at) override {
    EXPECT_GE(at, environment_.clock.now());
    outcome_.ends.push_back(at);
  }
  void move_failed(isa::Pipe /*pipe*/, const Error& error) override {
    ADD_FAILURE() << error.what();
  }

  const Scenario& scenario_;
  Dice delays_;
  MemoryMap memory_{gib};
  Environment environment_;
  LocalBuffers buffers_;
  std::unique_ptr<MoveEngine> engine_;
  TaskRecord task_;
  std::size_t submitted_ = 0;
  std::int64_t chunks_ = 0;
  Outcome outcome_;
};

void in_simulation(const std::function<void(Simulation&)>& work) {
  OwnSimulation simulation;
  simulation.enter([&] { work(simulation); });
}

Outcome run(const Scenario& scenario, Twin twin) {
  Outcome outcome;
  in_simulation([&](Simulation& own) {
    Rig rig("rig", own, scenario, twin);
    outcome = rig.run();
  });
  return outcome;
}

std::ptrdiff_t first_difference(const auto& one, const auto& other) {
  return std::ranges::mismatch(one, other).in1 - one.begin();
}

// Runs both twins, and expects the same bytes and requests.
std::pair<Outcome, Outcome> run_twins(const Scenario& scenario, Twin twin) {
  std::pair both{run(scenario, Twin::transactions), run(scenario, twin)};
  const auto& [model, rtl] = both;
  EXPECT_EQ(rtl.ends.size(), scenario.moves.size());
  EXPECT_EQ(rtl.requests, model.requests);
  EXPECT_TRUE(rtl.buffer == model.buffer) << "from " << first_difference(rtl.buffer, model.buffer);
  EXPECT_TRUE(rtl.memory == model.memory) << "from " << first_difference(rtl.memory, model.memory);
  return both;
}

class RtlDma : public ::testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(LockStep, RtlDma, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Stores" : "Loads"; });

TEST_P(RtlDma, StreamsOfMovesGiveTheSameBytesAndRequests) {
  for (std::uint64_t seed = 31; seed <= 45; ++seed) {
    SCOPED_TRACE(seed);
    run_twins(Scenario(seed, GetParam(), 16), Twin::rtl);
    ASSERT_FALSE(HasFailure());
  }
}

TEST_P(RtlDma, StreamsOfMovesAgreeInCyclesWithinThreePercent) {
  double worst_percent = 0;
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    SCOPED_TRACE(seed);
    const auto [model, rtl] = run_twins(Scenario(seed, GetParam(), 16), Twin::rtl);
    ASSERT_FALSE(HasFailure());
    const double percent = 100 * std::abs(1 - static_cast<double>(rtl.ends.back()) /
                                                  static_cast<double>(model.ends.back()));
    EXPECT_LE(percent, 3);
    worst_percent = std::max(worst_percent, percent);
  }
  fmt::print("The twins' cycles differ by at most {:.2f}%\n", worst_percent);
}

TEST_P(RtlDma, OneMoveTakesTheSameCycles) {
  for (std::uint64_t seed = 101; seed <= 130; ++seed) {
    SCOPED_TRACE(seed);
    const auto [model, rtl] = run_twins(Scenario(seed, GetParam(), 1), Twin::rtl);
    EXPECT_EQ(rtl.starts, model.starts);
    EXPECT_EQ(rtl.ends, model.ends);
  }
}

TEST_P(RtlDma, StalledHandshakesLoseNothing) {
  Cycles lost = 0;
  for (std::uint64_t seed = 201; seed <= 212; ++seed) {
    SCOPED_TRACE(seed);
    const auto [model, rtl] = run_twins(Scenario(seed, GetParam(), 12), Twin::stalled_rtl);
    ASSERT_FALSE(HasFailure());
    lost += rtl.ends.back() - model.ends.back();
  }
  EXPECT_GT(lost, 0);
}

TEST(RtlMemorySide, RefusesAnEngineThatBreaksTheProtocol) {
  const Scenario scenario(1, true, 1);
  const Move move{scenario.moves.data()};
  const auto line_bytes = static_cast<std::uint32_t>(scenario.chip.l2_line_bytes);
  in_simulation([&](Simulation& own) {
    Rig rig("rig", own, scenario, Twin::transactions);
    rtl::MemorySide memory(rig.setup());

    EXPECT_THROW(memory.note_left_port(0), Error);
    EXPECT_THROW(memory.take_store_beat(noise(8, 1)), Error);
    EXPECT_THROW(memory.take_request({raw(tensor), 0}, move), Error);
    EXPECT_THROW(memory.take_request({raw(tensor) + 1, line_bytes}, move), Error);
    memory.take_request({raw(tensor), 8}, move);
    EXPECT_THROW(memory.take_store_beat(noise(16, 1)), Error);
    EXPECT_NO_THROW(memory.take_store_beat(noise(8, 1)));
  });
}

// Rows a pitch apart, which may clash in the banks, or scattered so closely that repeats overlap.
std::array<isa::LocalAddress, 16> random_rows(Dice& dice, bool scattered) {
  const std::int64_t first = dice.upto(scattered ? 8 : 500);
  const std::int64_t pitch = dice.among({0, 1, 1, 2, 4, 16, 17});
  std::array<isa::LocalAddress, 16> rows{};
  for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
    rows[row] = (first + (scattered ? dice.upto(40) : row * pitch)) * block;
  }
  return rows;
}

isa::TransposeBlocks random_transposition(Dice& dice) {
  const bool scattered = dice.one_in(3);
  return {.dst = random_rows(dice, scattered),
          .src = random_rows(dice, scattered),
          .repeats = static_cast<std::uint32_t>(dice.one_in(60) ? 255 : dice.upto(6)),
          .dst_repeat_stride = static_cast<std::uint32_t>(dice.upto(4)),
          .src_repeat_stride = static_cast<std::uint32_t>(dice.upto(4)),
          .element_bytes = static_cast<std::uint8_t>(dice.among({1, 2, 4})),
          .dst_high_half = dice.one_in(2),
          .src_high_half = dice.one_in(2)};
}

struct Turned {
  std::vector<Cycles> cycles;
  std::vector<std::vector<std::byte>> buffers;  // after each instruction
};

Turned turn_at_random(std::uint64_t seed, Twin twin) {
  Turned turned;
  in_simulation([&](Simulation& own) {
    Dice dice(seed);
    MemoryMap memory(gib);
    const Environment environment{.chip = random_chip(dice), .memory = memory, .simulation = own};
    const auto unit = twin == Twin::rtl ? rtl::make_transpose_unit(environment, "unit")
                                        : std::make_unique<BankedTransposeUnit>(environment.chip);
    auto ub = noise(environment.chip.ub_kib * kib, seed);
    for (int i = 0; i < 30; ++i) {
      turned.cycles.push_back(unit->submit(random_transposition(dice), ub.data(), 0));
      turned.buffers.push_back(ub);
    }
  });
  return turned;
}

TEST(RtlTranspose, GivesTheSameBytes) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const auto model = turn_at_random(seed, Twin::transactions).buffers;
    const auto rtl = turn_at_random(seed, Twin::rtl).buffers;
    ASSERT_TRUE(rtl == model) << "seed " << seed << ", from instruction "
                              << first_difference(rtl, model);
  }
}

TEST(RtlTranspose, TakesTheSameCycles) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    ASSERT_EQ(turn_at_random(seed, Twin::rtl).cycles,
              turn_at_random(seed, Twin::transactions).cycles)
        << "seed " << seed;
  }
}

}  // namespace npusim::lock_step
