// How much of the host's memory a case needs, and whether there is so much.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "npu_model/host_footprint.hpp"
#include "testbench/run/run_options.hpp"

namespace npusim {

// At the worst point of its lowered sequence: the pages that it has written, the files that it
// loads, what its check keeps, and what --check records.
std::int64_t host_bytes_needed(const Case& item, const Sequence& sequence,
                               const RunOptions& options, const Chip& chip,
                               std::int64_t workspace_bytes);

// A sentence with advice, unless this process can grow by a case's bytes and a platform.
std::optional<std::string> find_host_shortage(std::int64_t case_bytes,
                                              const HostFootprint& platform);

}  // namespace npusim
