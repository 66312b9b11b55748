// Worker processes that share the host's memory.
#pragma once

#include <cstdint>
#include <list>
#include <optional>

#include "testbench/run/worker.hpp"

namespace npusim {

class WorkerPool {
 public:
  WorkerPool(std::vector<std::string> command, std::int64_t most_workers,
             std::int64_t memory_bytes);

  // Takes the job, unless it has to wait for a worker or for memory. An idle pool takes any.
  bool try_start(Job& job);

  // Waits up to a tenth of a second, and hands over the results that came. A worker's death is
  // the result of its job.
  void collect(const ResultSink& take);

  // How much of the running jobs is done, counted in jobs.
  double jobs_under_way() const;

 private:
  struct Slot {
    explicit Slot(const std::vector<std::string>& command) : worker(command) {}

    Worker worker;
    std::optional<Job> job;
    std::int64_t held_bytes = 0;  // a worker keeps the pages of its largest case
  };

  std::int64_t held_bytes() const;
  Slot* slot_for(std::int64_t bytes);

  std::vector<std::string> command_;
  std::int64_t most_workers_;
  std::int64_t memory_bytes_;
  std::list<Slot> slots_;
};

}  // namespace npusim
