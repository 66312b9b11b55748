#include "testbench/run/host_limits.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/units.hpp"

namespace npusim {
namespace {

using Path = std::filesystem::path;

// The number after `key`, or without a key the first word, in a file of the kernel's.
std::optional<std::int64_t> read_figure(const Path& path, std::string_view key = "") {
  std::ifstream file(path);
  for (std::string word; !key.empty() && word != key && file >> word;) {
  }
  std::int64_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

bool comma_list_has(const std::string& list, const std::string& item) {
  return ("," + list + ",").find("," + item + ",") != std::string::npos;
}

// mountinfo writes white space and the backslash as a backslash and three octal digits.
Path read_mount_path(std::istream& fields) {
  std::string text;
  fields >> text;
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 1)) {
    text.replace(at, 4, 1, static_cast<char>(std::stoi(text.substr(at + 1, 3), nullptr, 8)));
  }
  return text;
}

// The group of this process under a controller of version 1, or for "" in version 2.
std::optional<Path> own_group(const Path& root, const std::string& controller) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (comma_list_has(controllers, controller)) return group;
  }
  return std::nullopt;
}

// The folders of that group and of those above it, where Slurm sets its limits. A container mounts
// its own group as the top of the tree.
std::vector<Path> group_folders(const Path& root, const std::string& controller) {
  const std::optional<Path> group = own_group(root, controller);
  std::vector<Path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; group && std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string skipped;
    fields >> skipped >> skipped >> skipped;
    const Path below_top = group->lexically_relative(read_mount_path(fields));
    const Path mount_point = read_mount_path(fields);
    while (fields >> skipped && skipped != "-") {
    }
    std::string type;
    std::string options;
    fields >> type >> skipped >> options;
    const bool wanted = controller.empty()
                            ? type == "cgroup2"
                            : type == "cgroup" && comma_list_has(options, controller);
    if (!wanted || below_top.empty() || *below_top.begin() == "..") continue;
    folders.push_back(root / mount_point.relative_path());
    for (const Path& name : below_top) folders.push_back(folders.back() / name);
  }
  return folders;
}

// A group gives up the files that it caches, so only the rest counts as used.
std::int64_t free_in_group(const Path& folder, std::optional<std::int64_t> limit,
                           std::string_view anonymous_key, std::string_view shared_key) {
  if (!limit) return no_host_limit;
  const Path statistics = folder / "memory.stat";
  return *limit - read_figure(statistics, anonymous_key).value_or(0) -
         read_figure(statistics, shared_key).value_or(0);
}

}  // namespace

std::int64_t free_host_bytes(const Path& root) {
  const auto available_kib = read_figure(root / "proc/meminfo", "MemAvailable:");
  std::int64_t least = available_kib ? *available_kib * kib : no_host_limit;
  for (const Path& folder : group_folders(root, "")) {
    const auto limit = read_figure(folder / "memory.max");
    least = std::min(least, free_in_group(folder, limit, "anon", "shmem"));
  }
  for (const Path& folder : group_folders(root, "memory")) {
    // The second tells of the groups that a container cannot see.
    for (const auto limit : {read_figure(folder / "memory.limit_in_bytes"),
                             read_figure(folder / "memory.stat", "hierarchical_memory_limit")}) {
      least = std::min(least, free_in_group(folder, limit, "total_rss", "total_shmem"));
    }
  }
  return std::max<std::int64_t>(least, 0);
}

std::int64_t processor_quota(const Path& root) {
  std::int64_t least = no_host_limit;
  // No quota is spelt "max" in version 2, which reads as 0, and -1 in version 1.
  const auto apply = [&](std::int64_t quota_us, std::int64_t period_us) {
    if (quota_us > 0 && period_us > 0) least = std::min(least, ceil_div(quota_us, period_us));
  };
  for (const Path& folder : group_folders(root, "")) {
    std::int64_t quota_us = 0;
    std::int64_t period_us = 0;
    std::ifstream(folder / "cpu.max") >> quota_us >> period_us;
    apply(quota_us, period_us);
  }
  for (const Path& folder : group_folders(root, "cpu")) {
    apply(read_figure(folder / "cpu.cfs_quota_us").value_or(0),
          read_figure(folder / "cpu.cfs_period_us").value_or(0));
  }
  return least;
}

std::int64_t mappable_bytes() {
  std::int64_t least = no_host_limit;
  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || std::cmp_greater(limit.rlim_cur, no_host_limit))
      continue;
    const std::int64_t used = read_figure("/proc/self/status", key).value_or(0) * kib;
    least = std::min(least, static_cast<std::int64_t>(limit.rlim_cur) - used);
  }
  return std::max<std::int64_t>(least, 0);
}

}  // namespace npusim
