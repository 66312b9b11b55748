// Runs a profile's launches in order, so that L2 and the code are as the earlier ones left them.
#pragma once

#include <string>
#include <vector>

#include "testbench/run/batch.hpp"
#include "testbench/studies/validate/profile.hpp"

namespace npusim {

struct ReplayedLaunch {
  std::int64_t line = 0;
  std::string op;  // as the profile calls it
  double measured_us = 0;
  double simulated_us = 0;
  double alone_us = 0;    // by itself, with L2 and its code cold
  bool stand_in = false;  // it only touches memory
  std::string remark;     // why it is a stand-in, or else what was guessed
  Evidence evidence = Evidence::unmeasured;
};

struct Replay {
  std::string name;
  ProfiledChip profiled;
  Conditions conditions;
  std::vector<ReplayedLaunch> launches;  // in the order in which they ran
  std::vector<SkippedRow> skipped;       // but for communication
  std::int64_t communication_rows = 0;
  double communication_us = 0;
  std::vector<std::string> notes;  // sentences on what was assumed
  ExitStatus status;
};

// A launch that cannot be rebuilt, or cannot run on the chip, becomes a stand-in. Throws if no
// launch is left, or if the sequence fails.
Replay replay_profile(const Profile& profile, const RunOptions& options, const BatchOptions& batch);

}  // namespace npusim
