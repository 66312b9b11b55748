// Why a case takes the time it does: its result, and what it would take if one thing were better.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "testbench/run/runner.hpp"
#include "testbench/studies/explain/counters.hpp"

namespace npusim {

// The same case simulated again with one change.
struct WhatIf {
  std::string change;  // such as "HBM twice as fast"
  double device_us = 0;
  bool unmeasured = false;  // it ran a kernel that no real chip's measurement stands behind
};

struct Explanation {
  Result result;
  Chip chip;
  std::vector<WhatIf> what_ifs;  // empty unless the case is ok and runs a kernel

  KernelRun kernel(std::size_t index) const;
  KernelRun longest_kernel() const;
  // The places of those whose counters are shown: all, or of a step its longest copy and its
  // longest other kernel.
  std::vector<std::size_t> detailed_kernels() const;
};

Explanation explain_case(Runner& runner, const Case& item, const RunOptions& options);

// Names the limit, and then any slow path or shortage of blocks behind it.
std::string limit_sentence(const Explanation& explanation);

// Which of the changes that were tried helps most; empty if none was.
std::string remedy_sentence(const Explanation& explanation);

// How the times compare, and the differences that account for it. Both must be ok.
std::string comparison_sentences(const Explanation& a, const Explanation& b);

// For a terminal: one case, or two side by side as A and B.
std::string explanation_text(std::span<const Explanation> sides);

}  // namespace npusim
