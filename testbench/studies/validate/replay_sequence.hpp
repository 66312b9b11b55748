// Makes sequences of a profile's launches. A profile does not say which tensor is which, so each
// input is taken for the latest earlier output of its type and size, or else for one from before.
#pragma once

#include <cstdint>
#include <vector>

#include "testbench/studies/validate/profile.hpp"
#include "testbench/workload/sequence.hpp"

namespace npusim {

// Touches the memory that the launch did, as far as its name and shapes tell.
Step stand_in_for(const ProfiledWork& work);

struct LaunchToReplay {
  const ProfiledRow* row = nullptr;
  const Step* step = nullptr;  // the rebuilt one, or a stand-in
};

struct ReplayLimits {
  std::int64_t entries = max_sequence_entries;
  std::int64_t bytes = 0;  // of the tensors that a sequence holds throughout
};

struct ReplaySequences {
  std::vector<Sequence> parts;  // an entry for each launch; one part unless a limit is reached
  std::int64_t inputs = 0;
  std::int64_t linked_inputs = 0;  // those that are an earlier output
};

ReplaySequences replay_sequences(const std::vector<LaunchToReplay>& launches,
                                 const ReplayLimits& limits);

}  // namespace npusim
