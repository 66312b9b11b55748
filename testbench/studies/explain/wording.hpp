// What the sentences of an explanation share.
#pragma once

#include <string>
#include <string_view>

#include "testbench/studies/explain/counters.hpp"

namespace npusim {

// Smaller differences than these are not worth a word.
inline constexpr double notable_ratio = 1.3;
inline constexpr double notable_percent = 20;

inline std::string bytes_text(KernelRun::Figure bytes) { return figure_text(bytes, "B"); }

// What the cores read before their work.
inline std::string_view launch_data(const KernelRun& run) {
  return run.mode == LaunchMode::graph ? "arguments" : "arguments and tiling";
}

}  // namespace npusim
