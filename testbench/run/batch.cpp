#include "testbench/run/batch.hpp"

#include <sched.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/progress.hpp"
#include "testbench/run/host_limits.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/run/worker_pool.hpp"

namespace npusim {

void run_batch(std::size_t count, const JobSource& job_at, const BatchOptions& batch,
               const ResultSink& take) {
  // Bounds the memory of results that wait for a slow case before them.
  constexpr std::size_t max_waiting_results = 1024;
  std::map<std::size_t, Result> waiting;
  std::size_t handed_over = 0;
  std::optional<WorkerPool> pool;
  Progress progress(count, [&] { return pool ? pool->jobs_under_way() : 0; });
  const auto finish = [&](std::size_t index, Result result) {
    waiting.emplace(index, std::move(result));
    while (!waiting.empty() && (!batch.in_order || waiting.begin()->first == handed_over)) {
      auto ready = waiting.extract(waiting.begin());
      ++handed_over;
      take(ready.key(), std::move(ready.mapped()));
    }
    progress.advance();
  };

  const bool side_by_side = batch.jobs > 1 && count > 1;
  if (batch.worker_command.empty() || !(side_by_side || batch.isolate)) {
    Runner runner;
    for (std::size_t index = 0; index < count; ++index) {
      const Job job = job_at(index);
      finish(index, runner.run(job.item, job.options, {.index = static_cast<std::int64_t>(index)}));
    }
    return;
  }

  pool.emplace(batch.worker_command, batch.jobs, free_host_bytes());
  std::optional<Job> next;
  for (std::size_t started = 0; handed_over < count;) {
    for (; started < count && waiting.size() < max_waiting_results; ++started) {
      if (!next) next = job_at(started);
      next->index = static_cast<std::int64_t>(started);
      if (!pool->try_start(*next)) break;
      next.reset();
    }
    pulse();
    pool->collect(finish);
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
