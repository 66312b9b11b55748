// The firmware, against fake registers.
#include "npu_model/firmware/task_scheduler.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <deque>
#include <map>
#include <utility>
#include <vector>

namespace npusim::firmware {
namespace {

using Launches = std::vector<std::pair<std::uint64_t, std::uint64_t>>;  // core, block

// Four vector cores and two cube cores.
class FakeRegisters final : public Registers {
 public:
  void queue(std::uint64_t stream, const abi::TaskDescriptor& task) {
    std::uint64_t address =
        read(Register::ring_base, stream) + written_[stream]++ % 4 * sizeof(task);
    for (const auto word : std::bit_cast<std::array<std::uint64_t, 8>>(task)) {
      write(Register::memory, address, word);
      address += 8;
    }
  }

  std::uint64_t read(Register which, std::uint64_t index) noexcept override {
    switch (which) {
      case Register::vector_cores: return 4;
      case Register::cube_cores: return 2;
      case Register::ring_depth: return 4;
      case Register::ring_base: return 0x1000 * (index + 1);
      case Register::completion_base: return 0x100;
      case Register::fault: return fault;
      case Register::finished_copy: return nothing;
      case Register::busy_streams: return (busy(0) ? 1 : 0) | (busy(1) ? 2 : 0);
      case Register::finished_core: {
        if (finished.empty()) return nothing;
        const std::uint64_t core = finished.front();
        finished.pop_front();
        return core;
      }
      default: return values_[{which, index}];
    }
  }

  void write(Register which, std::uint64_t index, std::uint64_t value) noexcept override {
    if (which == Register::launch) launches.emplace_back(index, value >> 8);
    values_[{which, index}] = value;
  }

  Launches launches;
  std::deque<std::uint64_t> finished;
  std::uint64_t fault = nothing;

 private:
  bool busy(std::uint64_t stream) {
    return written_[stream] != values_[{Register::tasks_done, stream}];
  }

  std::map<std::pair<Register, std::uint64_t>, std::uint64_t> values_;
  std::array<std::uint64_t, 2> written_{};
};

class Scheduler : public ::testing::Test {
 protected:
  static abi::TaskDescriptor kernel(std::uint32_t blocks) {
    return {.blocks = blocks, .vector_program = abi::ProgramId{1}};
  }
  // What is launched once these cores have finished.
  Launches after(std::deque<std::uint64_t> finished) {
    registers_.finished = std::move(finished);
    scheduler_.service();
    return std::exchange(registers_.launches, {});
  }
  std::uint64_t done(std::uint64_t stream) { return registers_.read(Register::tasks_done, stream); }

  FakeRegisters registers_;
  TaskScheduler scheduler_{registers_};
};

TEST_F(Scheduler, GivesBlocksToFreeCoresAndInterruptsAtTheEnd) {
  registers_.queue(0, kernel(5));
  EXPECT_EQ(after({}), (Launches{{0, 0}, {1, 1}, {2, 2}, {3, 3}}));
  EXPECT_EQ(after({2}), (Launches{{2, 4}}));
  after({0, 1, 3});
  EXPECT_EQ(registers_.read(Register::interrupt, 0), 0U);
  after({2});
  EXPECT_EQ(done(0), 1U);
  EXPECT_EQ(registers_.read(Register::interrupt, 0), 1U);
}

TEST_F(Scheduler, WrapsAroundItsRing) {
  for (std::uint32_t task = 0; task < 6; ++task) {
    registers_.queue(0, kernel(1 + task % 3));
    EXPECT_EQ(after({}).size(), 1 + task % 3);
    for (std::uint64_t core = 0; core <= task % 3; ++core) after({core});
  }
  EXPECT_EQ(done(0), 6U);
}

TEST_F(Scheduler, AMixedBlockWaitsForAWholeGroup) {
  registers_.queue(0, kernel(1));
  registers_.queue(1, {.vector_ratio = 2,
                       .blocks = 2,
                       .vector_program = abi::ProgramId{1},
                       .cube_program = abi::ProgramId{2}});
  EXPECT_EQ(after({}), (Launches{{0, 0}, {5, 0}, {2, 0}, {3, 1}}));
  EXPECT_EQ(after({0}), (Launches{{4, 1}, {0, 2}, {1, 3}}));
}

TEST_F(Scheduler, AnEventHoldsAnotherStream) {
  registers_.queue(0, {.kind = abi::TaskKind::wait_event, .event = 7, .event_value = 1});
  registers_.queue(0, kernel(2));
  registers_.queue(1, kernel(1));
  registers_.queue(1, {.kind = abi::TaskKind::record_event, .event = 7, .event_value = 1});
  EXPECT_EQ(after({}), (Launches{{0, 0}}));
  EXPECT_EQ(after({0}), (Launches{{0, 0}, {1, 1}}));
}

TEST_F(Scheduler, AFaultPostsACompletionAndHalts) {
  registers_.queue(1, kernel(5));
  after({});
  registers_.fault = std::uint64_t{507035} << 32 | 1;
  EXPECT_EQ(after({0}), Launches{});
  const auto completion = std::bit_cast<abi::Completion>(std::array{
      registers_.read(Register::memory, 0x100), registers_.read(Register::memory, 0x108)});
  EXPECT_EQ(completion.code, ErrorCode::vector_core_exception);
  EXPECT_EQ(completion.stream, 1U);
  EXPECT_EQ(registers_.read(Register::halt, 0), 0b10U);
  EXPECT_EQ(done(1), 0U);
}

}  // namespace
}  // namespace npusim::firmware
