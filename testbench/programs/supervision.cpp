// The side of `npusim exec` that runs inside the program.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/output_file.hpp"
#include "base/text_file.hpp"
#include "base/version.hpp"
#include "host_rt/acl/session.hpp"
#include "kernels/ascendc/running_block.hpp"
#include "testbench/run/launch_log.hpp"
#include "testbench/run/program_run.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/run/search.hpp"

namespace npusim {
namespace {

// Null unless the program runs under `npusim exec`.
const char* exec_folder() {
  static const char* const folder = std::getenv(exec_files::folder_variable);
  return folder;
}

void append(const char* name, std::string_view bytes) {
  const std::string path = std::filesystem::path(exec_folder()) / name;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  const int error = file < 0 ? errno : write_all(file, bytes);
  close(file);
  if (error != 0) log_error(fmt::format("cannot write {}: {}", path, std::strerror(error)));
}

void warn(std::string_view message) {
  log_warning(message);
  append(exec_files::warnings, fmt::format("{}\n", message));
}

class ExecSupervisor final : public acl::Supervisor {
 public:
  ExecSupervisor() {
    const std::string other = read_file_bytes(folder_ / exec_files::version);
    if (other != version()) {
      faulted("");
      fail("this program has npusim {}, and `npusim exec` is {}; compile it again", version(),
           other);
    }
    request_ = decode_program_request(read_file_bytes(folder_ / exec_files::request));
    if (request_.timeout_s > 0) ascendc::set_timeout(request_.timeout_s);
    open_traces();
  }

  Chip chip() const override { return request_.chip; }
  DeviceOptions device_options() const override {
    return {.check = request_.check,
            .rtl_cores = request_.conditions.rtl_cores,
            .by_line = true,
            .warn = warn};
  }
  Planner planner() const override { return planner_for(request_.conditions); }

  void started(Runtime& runtime) override {
    earlier_us_ = latest_us_;
    append(exec_files::launches, "");
    if (!traces_) return;
    traces_->begin_case(program_invocation_short_name, request_.chip.clock_mhz);
    runtime.attach(&*traces_);
  }

  void launched(Runtime& runtime, std::vector<Launch>&& launches) override {
    std::string rows;
    for (Launch& launch : launches) {
      const bool is_planned = launch.info.step.has_value();
      if (!is_planned && launch.record.kind != abi::TaskKind::kernel) continue;
      KernelResult kernel = describe_launch(std::move(launch), runtime.chip(), LaunchMode::eager);
      kernel.role = is_planned ? Role::copy : Role::op;
      const double start_us = earlier_us_ + runtime.chip().to_us(kernel.record.start);
      first_us_ = first_us_.value_or(start_us);
      latest_us_ = std::max(latest_us_, start_us + kernel.us);
      rows += json_line(launch_to_json(kernel, runtime.chip().clock_mhz, start_us - *first_us_));
      add_to_profile(std::move(kernel), start_us - *first_us_);
    }
    if (!rows.empty()) append(exec_files::launches, rows);
  }

  void faulted(const std::string& message) override { append(exec_files::faults, message + '\n'); }

  void exiting(Runtime& runtime) override {
    for (LineCounters& line : runtime.device().take_lines()) {
      const auto kernel = find_kernel(line.kernel, Role::op);
      if (kernel != profile_.end()) kernel->lines.push_back(std::move(line));
    }
    write_file(folder_ / fmt::format("{}{}", exec_files::profile, getpid()), encode(profile_));
    if (!traces_) return;
    runtime.attach(nullptr);
    traces_->close();
    traces_.reset();
  }

 private:
  void open_traces() {
    if (request_.traces.timeline_path.empty() && request_.traces.waveform_path.empty()) return;
    if (std::filesystem::create_directory(folder_ / exec_files::traced)) {
      traces_.emplace(request_.traces);
    } else {
      log_warning("only the first process that uses the device is traced");
    }
  }

  ProgramProfile::iterator find_kernel(const std::string& name, Role role) {
    return std::ranges::find_if(profile_, [&](const KernelProfile& it) {
      return it.longest.op == name && it.longest.role == role;
    });
  }

  void add_to_profile(KernelResult kernel, double start_us) {
    const auto known = find_kernel(kernel.op, kernel.role);
    KernelProfile& profile = known != profile_.end() ? *known : profile_.emplace_back();
    profile.launches.push_back({kernel.record.stream, start_us, kernel.us});
    profile.cores_used += std::ssize(kernel.record.cores);
    if (kernel.us >= profile.longest.us) profile.longest = std::move(kernel);
  }

  std::filesystem::path folder_ = exec_folder();
  ProgramRequest request_;
  std::optional<TraceFiles> traces_;
  ProgramProfile profile_;
  std::optional<double> first_us_;
  double earlier_us_ = 0;  // before the last reset
  double latest_us_ = 0;
};

[[gnu::constructor]] void look_for_exec() {
  if (exec_folder() == nullptr) return;
  acl::supervise_with(
      []() -> std::unique_ptr<acl::Supervisor> { return std::make_unique<ExecSupervisor>(); });
}

}  // namespace
}  // namespace npusim
