// Where the chip's lanes and signals stand in a trace.
#pragma once

#include <string>
#include <utility>

#include "npu_model/counter_meanings.hpp"
#include "traces/trace_sink.hpp"

namespace npusim {

// The host's lanes have order 0. Cores follow these, by their number.
namespace lane_order {

inline constexpr int streams = 1;
inline constexpr int firmware = 2;
inline constexpr int dma = 3;
inline constexpr int ai_cpu = 4;
inline constexpr int memory = 5;
inline constexpr int first_core = 6;

}  // namespace lane_order

// Ends the name of a slice that a fault or a deadlock cut short.
inline constexpr std::string_view unfinished_suffix = " (unfinished)";

inline Signal wire_signal(std::string scope, const Meaning& meaning, int bits,
                          std::string view_group = "") {
  return {std::move(scope), std::string(meaning.name), bits, std::move(view_group)};
}

}  // namespace npusim
