// How much of the host's memory a case needs, and how much there is.
#pragma once

#include <cstdint>

#include "testbench/reference/problem.hpp"
#include "testbench/run/run_options.hpp"

namespace npusim {

// What a process needs before it touches any tensor.
inline constexpr std::int64_t process_overhead_bytes = 100 * mib;

// The pages that the case writes, the files that it loads and what --check records, without that
// overhead.
std::int64_t host_bytes_needed(const Case& item, const reference::Operands& operands,
                               const RunOptions& options, std::int64_t workspace_bytes);

// What the host, and the control group of this process, can still hand out.
std::int64_t free_host_bytes();

// Throws ErrorCode::bad_alloc, with advice, unless this process can grow to hold so many bytes.
void require_host_bytes(std::int64_t bytes);

}  // namespace npusim
