// What Linux lets this process use: its memory, control groups of both versions, and `ulimit`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

namespace npusim {

inline constexpr std::int64_t no_host_limit = std::numeric_limits<std::int64_t>::max() / 2;

// These read proc/ and the control groups' mounts below `root`.

// What the host, and every control group that holds this process, can still hand out.
std::int64_t free_host_bytes(const std::filesystem::path& root = "/");

// The tightest CPU quota of those groups, rounded up to whole processors.
std::int64_t processor_quota(const std::filesystem::path& root = "/");

// What this process can still map under `ulimit -v` and `ulimit -d`.
std::int64_t mappable_bytes();

}  // namespace npusim
