#include "testbench/run/batch.hpp"

#include <sched.h>

#include <algorithm>
#include <map>
#include <utility>

#include "testbench/run/host_limits.hpp"
#include "testbench/run/progress_bar.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/run/worker_pool.hpp"

namespace npusim {
namespace {

// Bounds the memory of results that wait for a slow case before them.
constexpr std::size_t max_waiting_results = 1024;

class Batch {
 public:
  Batch(std::size_t count, const JobSource& job_at, const BatchOptions& options,
        const ResultSink& take)
      : count_(count),
        job_at_(job_at),
        options_(options),
        take_(take),
        bar_(count, options.progress) {}

  void run_here() {
    Runner runner;
    for (std::size_t index = 0; index < count_; ++index) {
      poll();
      const Job job = job_at_(index);
      finish(index, runner.run(job.item, job.options, {.index = static_cast<std::int64_t>(index)}));
    }
  }

  void run_in_workers() {
    WorkerPool pool(options_.worker_command, options_.jobs, free_host_bytes());
    std::optional<NumberedJob> next;
    std::size_t started = 0;
    while (handed_over_ < count_) {
      while (started < count_ && waiting_.size() < max_waiting_results) {
        if (!next) next = {started, job_at_(started)};
        if (!pool.try_start(*next)) break;
        next.reset();
        ++started;
      }
      poll();
      pool.collect([this](std::size_t index, Result result) { finish(index, std::move(result)); });
    }
  }

 private:
  void poll() {
    bar_.draw();
    if (options_.poll) options_.poll();
  }

  void finish(std::size_t index, Result result) {
    waiting_.emplace(index, std::move(result));
    while (!waiting_.empty() && (!options_.in_order || waiting_.begin()->first == handed_over_)) {
      auto ready = waiting_.extract(waiting_.begin());
      ++handed_over_;
      // What a caller prints about a failure should start on a clean line.
      if (!ready.mapped().ok() || !ready.mapped().notes.empty()) bar_.clear();
      take_(ready.key(), std::move(ready.mapped()));
    }
    bar_.advance();
  }

  std::size_t count_;
  const JobSource& job_at_;
  const BatchOptions& options_;
  const ResultSink& take_;
  ProgressBar bar_;
  std::map<std::size_t, Result> waiting_;
  std::size_t handed_over_ = 0;
};

}  // namespace

void run_batch(std::size_t count, const JobSource& job_at, const BatchOptions& batch,
               const ResultSink& take) {
  Batch work(count, job_at, batch, take);
  const bool side_by_side = batch.jobs > 1 && count > 1;
  if (!batch.worker_command.empty() && (side_by_side || batch.isolate)) {
    work.run_in_workers();
  } else {
    work.run_here();
  }
}

void run_cases(const std::vector<Case>& cases, const RunOptions& options, const BatchOptions& batch,
               const ResultSink& take) {
  run_batch(
      cases.size(), [&](std::size_t index) { return Job{cases[index], options}; }, batch, take);
}

std::int64_t usable_processors() {
  cpu_set_t processors;
  if (sched_getaffinity(0, sizeof processors, &processors) != 0) return 1;
  return std::min<std::int64_t>(CPU_COUNT(&processors), processor_quota());
}

}  // namespace npusim
