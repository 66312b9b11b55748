// Parameters that depend on each other, and how to move them together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "testbench/run/run_options.hpp"
#include "testbench/studies/sweep/grid.hpp"

namespace npusim {

inline constexpr std::string_view line_key = "l2.line_bytes";
inline constexpr std::string_view requests_key = "dma.outstanding_requests";

// The most that one pipe can be waiting for.
inline std::int64_t bytes_in_flight(const Chip& chip) {
  return chip.l2_line_bytes * chip.dma_outstanding_requests;
}

// The tail of an error, with the joint --vary, if a value of the point breaks a rule that it shares
// with another parameter. `options` are those at the point.
std::string advice_to_join(const SweepGrid& grid, std::size_t point, const Case& item,
                           RunOptions options);

}  // namespace npusim
