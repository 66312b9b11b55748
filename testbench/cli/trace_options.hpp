// The options that ask `run` for a timeline, a waveform or a profiler table, and their files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testbench/cli/command.hpp"
#include "testbench/run/batch.hpp"
#include "testbench/studies/profile_csv.hpp"
#include "traces/trace_files.hpp"

namespace npusim {

std::vector<Option> trace_options();

// Opens whichever files the arguments ask for, so a bad path fails before anything runs.
class TracedRun {
 public:
  explicit TracedRun(const Arguments& arguments);

  // As run_cases. With a timeline or a waveform, cases run in this process.
  void run(const std::vector<Case>& cases, const RunOptions& options, const BatchOptions& batch,
           const ResultSink& take);
  // Completes the files, and says how to open them.
  void close();

  // Whether one of the files is standard output, which then has no room for a table.
  bool fills_standard_output() const { return fills_standard_output_; }

 private:
  void run_with_sink(const std::vector<Case>& cases, const RunOptions& options, bool progress,
                     const ResultSink& take);
  void say_how_to_open() const;

  TraceOptions options_;
  bool fills_standard_output_ = false;
  std::optional<TraceFiles> files_;
  std::optional<ProfileCsv> profile_;
};

}  // namespace npusim
