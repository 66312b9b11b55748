// Runs cases while it writes a timeline, a waveform or a profiler table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testbench/run/batch.hpp"
#include "testbench/studies/profile_csv.hpp"
#include "traces/trace_files.hpp"

namespace npusim {

// Opens whichever files have a path, so a bad path fails before anything runs.
class TracedRun {
 public:
  TracedRun(TraceOptions options, const std::string& profile_path);

  // As run_cases. With a timeline or a waveform, cases run in this process.
  void run(const std::vector<Case>& cases, const RunOptions& options, const BatchOptions& batch,
           const ResultSink& take);
  // Completes the files, and says how to open them.
  void close();

 private:
  TraceOptions options_;
  std::optional<TraceFiles> files_;
  std::optional<ProfileCsv> profile_;
};

}  // namespace npusim
