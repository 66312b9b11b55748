// The chip's own scheduler against SystemC's, on processes that wake each other at random.
#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "npu_model/chip_process.hpp"
#include "npu_model/lone_simulation.hpp"
#include "npu_model/memory/memory_map.hpp"

namespace npusim::agenda_test {

using Log = std::vector<std::pair<Cycles, std::size_t>>;

class Crowd {
 public:
  static constexpr std::size_t methods = 70;
  static constexpr std::size_t threads = 6;

  Crowd(OwnSimulation& simulation, unsigned seed)
      : simulation_(simulation),
        environment_{.chip = load_chip("910b2"), .memory = memory_, .simulation = simulation},
        dice_(seed) {
    for (std::size_t id = 0; id < methods; ++id) {
      processes_.emplace_back(environment_, [this, id] {
        processes_[id].clear();
        act(id);
      });
    }
    for (std::size_t id = methods; id < methods + threads; ++id) {
      const auto body = [this, id] {
        for (processes_[id].clear();; processes_[id].wait()) act(id);
      };
      processes_.emplace_back(environment_, body, 256 * kib);
    }
    simulation.run_delta_cycle();
    environment_.clock.start();
  }

  // The host lets time pass in both ways, and meddles in between.
  Log run() {
    for (int turn = 0; turn < 300; ++turn) {
      processes_[dice_() % methods].wake_at(now() + dice_() % 3);
      dice_() % 2 == 0 ? simulation_.run_until(environment_.clock, now() + 1 + dice_() % 9)
                       : simulation_.run_until_woken();
      log_.emplace_back(now(), processes_.size());
    }
    // SystemC leaks the events that are pending when its simulation is deleted.
    for (ChipProcess& process : processes_) process.clear();
    stopped_ = true;
    simulation_.settle();
    return log_;
  }

 private:
  Cycles now() const { return environment_.clock.now(); }

  // Delays are few, so that most cycles have several processes.
  void act(std::size_t id) {
    if (stopped_) return;
    log_.emplace_back(now(), id);
    for (int calls = 0; calls < 2; ++calls) {
      const std::size_t other = dice_() % processes_.size();
      const auto choice = dice_() % 16;
      if (choice == 0) {
        processes_[other].clear();
      } else if (other >= methods && other != id && choice < 8) {
        processes_[other].wake_now();
      } else {
        processes_[other].wake_at(now() + dice_() % 12);
      }
    }
    if (dice_() % 40 == 0) simulation_.wake_host();
  }

  OwnSimulation& simulation_;
  MemoryMap memory_{gib};
  Environment environment_;
  std::mt19937 dice_;
  std::deque<ChipProcess> processes_;
  Log log_;
  bool stopped_ = false;
};

Log log_of(OwnSimulation&& simulation, unsigned seed) {
  Log log;
  simulation.enter([&] {
    Crowd crowd(simulation, seed);
    log = crowd.run();
    simulation.end_threads();
  });
  return log;
}

TEST(Agenda, RunsProcessesInTheOrderOfSystemC) {
  for (unsigned seed = 1; seed <= 5; ++seed) {
    const Log wanted = log_of(OwnSimulation(), seed);
    ASSERT_GT(wanted.size(), 10'000);
    EXPECT_TRUE(log_of(LoneSimulation(), seed) == wanted) << "seed " << seed;
  }
}

}  // namespace npusim::agenda_test
