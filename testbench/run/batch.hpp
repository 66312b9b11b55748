// Runs many cases, side by side in worker processes or one by one in this one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>
#include "testbench/run/result.hpp"
#include "testbench/run/run_options.hpp"
#include "testbench/workload/case.hpp"

namespace npusim {

struct Job {
  Case item;
  RunOptions options;
  std::int64_t index = 0;  // its place in the batch, which sets it
};

struct BatchOptions {
  // At most so many cases run at once, and fewer while the host lacks the memory for them.
  std::int64_t jobs = 1;
  // A program, with any first arguments, that hands the rest to run_command_line. Without one,
  // every case runs in this process.
  std::vector<std::string> worker_command;
  bool isolate = false;  // use a worker even for one job, so that a crash costs only one case
  bool in_order = true;  // false hands results over as they finish
};

using JobSource = std::function<Job(std::size_t index)>;
using ResultSink = std::function<void(std::size_t index, Result result)>;

// Runs jobs 0 to count - 1. Both functions are called on this thread, once for each index, and
// may throw. The results do not depend on `batch`.
void run_batch(std::size_t count, const JobSource& job_at, const BatchOptions& batch,
               const ResultSink& take);

// The same, for cases that share their options.
void run_cases(const std::vector<Case>& cases, const RunOptions& options, const BatchOptions& batch,
               const ResultSink& take);

// The processors that this process may use, within its CPU quota.
std::int64_t usable_processors();

// As bytes, between two processes of the same build.
std::string encode(const Job& job);
std::string encode(const Result& result);

// These throw if the bytes end early.
Job decode_job(std::string_view bytes);
Result decode_result(std::string_view bytes);

}  // namespace npusim
