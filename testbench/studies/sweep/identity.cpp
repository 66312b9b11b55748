#include "testbench/studies/sweep/identity.hpp"

#include <fmt/ranges.h>
#include <link.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "host_rt/registry.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/run/search.hpp"
#include "testbench/workload/case_json.hpp"

namespace npusim {
namespace {

constexpr const char* this_program = "/proc/self/exe";

// A library that holds kernels or planners has symbols that name our namespace. The others are the
// host's, and may differ between the nodes of a cluster.
std::string checksums_of_own_libraries() {
  std::vector<std::string> paths;
  const auto collect = [](dl_phdr_info* library, std::size_t, void* found) {
    static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(collect, &paths);
  std::string checksums;
  for (const std::string& path : paths) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    if (bytes.view().find("6npusim") != std::string_view::npos) checksums += file_checksum(path);
  }
  return checksums;
}

std::string hash_of_chip_named(const std::string& name) {
  try {
    return chip_hash(load_chip(name));
  } catch (const Error&) {
    return "no such chip";
  }
}

}  // namespace

std::string build_hash(const std::vector<std::string>& worker_command) {
  const std::string program = worker_command.empty() ? this_program : worker_command.front();
  std::string text = file_checksum(program) + describe_registered_kernels();
  if (program == this_program) text += checksums_of_own_libraries();
  register_search_planners();
  for (const Planner& planner : all_planners()) text += planner.name + planner.description;
  return hash_label('b', text);
}

std::string workload_hash(const Workload& workload) {
  std::string names;
  for (const Case& item : workload.cases) names += item.name + '\n';
  return hash_label('w', names);
}

std::vector<std::string> input_hashes(const Workload& workload) {
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> chips;
  const auto replace_by_contents = [](std::string& name, auto& known, const auto& hash) {
    if (name.empty()) return;
    if (!known.contains(name)) known[name] = hash(name);
    name = known[name];
  };
  std::vector<std::string> hashes;
  for (Case item : workload.cases) {
    for (std::string* path : {&item.data_path, &item.expect_path}) {
      *path = item.readable(*path);
      replace_by_contents(*path, files, file_checksum);
    }
    replace_by_contents(item.chip, chips, hash_of_chip_named);
    item.measured = {};
    hashes.push_back(hash_label('i', json_line(case_to_json(item))));
  }
  return hashes;
}

// Saved rows hold this hash, and the ranges belong to the build.
std::string chip_hash(const Chip& chip) {
  return hash_label('c', format_chip(chip, /*with_ranges=*/false));
}

std::string options_hash(RunOptions options, const std::string& chip, const std::string& varied) {
  // Saved rows hold this hash, so the oldest conditions keep their places. The others follow, and
  // only if given, so that declaring one changes no hash.
  const auto [timing_only, check] = options.device;  // so that a third cannot be forgotten
  std::string text =
      fmt::format("{}\n{}\n{}\n{}\n{} {} {} {} {}", chip, varied, fmt::join(options.settings, "\n"),
                  std::exchange(options.planner, {}), condition_text(std::exchange(options.l2, {})),
                  std::exchange(options.transfers, {}), timing_only, check,
                  fmt::join(std::exchange(options.rtl_cores, {}), ","));
  const auto append = [&]<class T>(const Condition& condition, const T& value) {
    if (value != T{}) text += fmt::format("\n{}={}", condition.key, condition_text(value));
  };
  for_each_condition(append, options);
  return hash_label('p', text);
}

}  // namespace npusim
