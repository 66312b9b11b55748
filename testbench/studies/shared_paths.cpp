// Keeps a request's outputs from replacing its inputs or each other.
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/output_file.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/run/dump.hpp"
#include "testbench/studies/request.hpp"
#include "traces/gtkwave_save.hpp"

namespace npusim {
namespace {

namespace fs = std::filesystem;

// The options whose members have this type and were given, with their values.
template <class Path>
std::vector<std::pair<std::string, std::string>> given_paths(const Request& request) {
  std::vector<std::pair<std::string, std::string>> paths;
  const auto add = [&]<class T>(const Option& option, const T& member) {
    if constexpr (std::is_same_v<T, Path>) {
      if (!member.empty()) paths.emplace_back(option.name, member);
    }
  };
  for_each_option(add, request);
  return paths;
}

fs::path real_path(const std::string& path) {
  std::error_code unreachable;
  fs::path whole = fs::absolute(follow_links(path), unreachable);
  fs::path real = fs::weakly_canonical(whole, unreachable);
  if (unreachable) return whole;
  return real.has_filename() ? real : real.parent_path();
}

// Equal for all names of one file. Empty for a terminal, /dev/null and the like, which lose
// nothing.
std::string file_identity(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return real_path(path);
  if (S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)) return "";
  return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

class FileUsers {
 public:
  explicit FileUsers(const std::string& dump_folder)
      : dump_folder_(dump_folder.empty() ? "" : real_path(dump_folder)) {}

  // Any number may read a file, so all of those come first.
  void add_reader(const std::string& user, const std::string& path) {
    if (path.empty() || !read_.insert(path).second) return;
    refuse_dump_file(user, path);
    users_.emplace(file_identity(path == "-" ? "/dev/stdin" : path), user);
  }

  void add_writer(const std::string& user, const std::string& path) {
    refuse_dump_file(user, path);
    const std::string identity = file_identity(path);
    const auto [first, added] = users_.emplace(identity, user);
    if (added || identity.empty()) return;
    fail("{} and {} name the same file, {}", first->second, user, real_path(path).string());
  }

 private:
  void refuse_dump_file(const std::string& user, const std::string& path) const {
    if (dump_folder_.empty()) return;
    const fs::path file = real_path(path);
    if (dump_folder_.string().starts_with(file.string() + "/")) {
      fail("--dump needs {} as a folder, but it is {}", path, user);
    }
    if (file.parent_path() == dump_folder_ && is_dump_file_name(file.filename().string())) {
      fail("--dump would replace {}, which is {}; dump to another folder", path, user);
    }
  }

  fs::path dump_folder_;
  std::set<std::string> read_;
  std::map<std::string, std::string> users_;  // by file_identity
};

void add_chip(FileUsers& users, const std::string& user, const std::string& chip) {
  if (!is_chip_preset(chip)) users.add_reader(user, chip);
}

void add_readers(FileUsers& users, const Request& request, const Workload& workload) {
  auto inputs = given_paths<InputName>(request);
  for (const std::string& name : request.workloads) inputs.emplace_back("WORKLOAD", name);
  for (const auto& [option, name] : inputs) {
    // It may be the name of a built-in workload, which a folder may have too.
    std::error_code absent;
    if (name == "-" || (fs::exists(name, absent) && !fs::is_directory(name, absent))) {
      users.add_reader(option, name);
    }
  }
  for (const auto& [option, chip] : given_paths<ChipName>(request)) add_chip(users, option, chip);
  for (SweepAxis axis : request.vary) {
    axis.key = plain_axis_key(axis.key);
    if (!axis.has_key("chip")) continue;
    for (const std::string& value : axis.values)
      add_chip(users, "--vary", axis.part(value, "chip"));
  }
  users.add_reader("the workload", workload.path);
  for (const Case& item : workload.cases) {
    if (!item.data_path.empty()) users.add_reader("the data of " + item.name, item.data_path);
    if (!item.expect_path.empty()) users.add_reader("the expect of " + item.name, item.expect_path);
    if (!item.chip.empty()) add_chip(users, "the chip of " + item.name, item.chip);
  }
}

// Files that the shell opened for us. They may be one file, as after 2>&1.
void add_redirections(FileUsers& users) {
  std::error_code closed;
  if (fs::is_regular_file("/dev/stdout", closed))
    users.add_writer("standard output", "/dev/stdout");
  if (fs::is_regular_file("/dev/stderr", closed) &&
      !fs::equivalent("/dev/stdout", "/dev/stderr", closed)) {
    users.add_writer("standard error", "/dev/stderr");
  }
}

}  // namespace

bool prints_an_output(const Request& request) {
  return std::ranges::any_of(given_paths<OutputPath>(request),
                             [](const auto& output) { return is_standard_output(output.second); });
}

bool writes_files(const Request& request) {
  return given_paths<OutputPath>(request).size() > (prints_an_output(request) ? 1 : 0);
}

void refuse_shared_paths(const Request& request, const Workload& workload) {
  if (is_standard_output(request.html)) {
    fail("--html needs a file, as the results go to standard output");
  }
  FileUsers users(request.dump);
  add_readers(users, request, workload);
  add_redirections(users);
  std::string printer = request.json ? "--json" : "";
  for (const auto& [option, path] : given_paths<OutputPath>(request)) {
    if (is_standard_output(path)) {
      if (!printer.empty()) fail("{} and {} would both write to standard output", printer, option);
      printer = option;
      continue;
    }
    users.add_writer(option, path);
    if (path != request.vcd || file_identity(path).empty()) continue;
    for (const std::string& side : waveform_side_files(path)) {
      users.add_writer("a side file of --vcd", side);
    }
  }
}

}  // namespace npusim
