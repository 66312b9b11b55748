// Runs a program that npusim-cc built, and gathers what it tells of its launches.
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "base/process.hpp"
#include "base/text_file.hpp"
#include "base/version.hpp"
#include "testbench/studies/calls.hpp"
#include "testbench/studies/trace_request.hpp"

namespace npusim {
namespace {

namespace fs = std::filesystem;

// The program may change its folder.
ProgramRequest program_request(const Request& request) {
  const RunOptions options = request.run_options();
  ProgramRequest asked{chip_for({}, options), conditions_for({}, options), request.check,
                       request.timeout_s.value_or(0),
                       trace_options(request).value_or(TraceOptions())};
  for (std::string* path : {&asked.traces.timeline_path, &asked.traces.waveform_path}) {
    if (is_standard_output(*path)) fail("standard output is the program's; trace to a file");
    if (path->empty()) continue;
    require_writable(*path);
    *path = fs::absolute(*path);
  }
  return asked;
}

// Ctrl-C reaches the program too, and what it has launched so far is still reported.
Ending run_through_interruption(const Process& process) {
  const auto before = std::signal(SIGINT, [](int) {});
  if (before == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  const Ending ending = run_process(process);
  std::signal(SIGINT, before);
  return ending;
}

void gather(const fs::path& folder, ProgramRun& run) {
  std::vector<fs::path> files(fs::directory_iterator(folder), {});
  std::ranges::sort(files);
  for (const fs::path& file : files) {
    if (file.filename().string().starts_with(exec_files::profile)) {
      std::ranges::move(decode_program_profile(read_file_bytes(file)),
                        std::back_inserter(run.kernels));
    } else if (file.filename() == exec_files::faults) {
      run.faults = read_file_lines(file);
    } else if (file.filename() == exec_files::warnings) {
      run.warnings = read_file_lines(file);
    }
  }
  std::ranges::stable_sort(run.kernels, std::greater{}, total_us);
}

}  // namespace

int exec_program(const Request& request, const Show<ProgramRun>& show) {
  Words words{request.program};
  words.insert(words.end(), request.program_arguments.begin(), request.program_arguments.end());
  ProgramRun run{fmt::format("{}", fmt::join(words, " ")), program_request(request)};
  std::optional<OutputFile> rows = open_if_named(request.launches);
  std::optional<OutputFile> page = open_if_named(request.html);

  const TemporaryFolder folder;
  write_file(folder.path() / exec_files::version, version());
  write_file(folder.path() / exec_files::request, encode(run.request));
  const Ending ending = run_through_interruption(
      {words, {fmt::format("{}={}", exec_files::folder_variable, folder.path().string())}});
  gather(folder.path(), run);

  const fs::path launches = folder.path() / exec_files::launches;
  const std::string lines = fs::exists(launches) ? read_file_bytes(launches) : "";
  if (ending.signal != 0) {
    log_error(fmt::format("{} ended by a signal: {}", words.front(), strsignal(ending.signal)));
  }
  if (!fs::exists(launches)) {
    log_warning(words.front() + " did not use the device; was it built with npusim-cc?");
  } else if (run.kernels.empty() && !lines.empty()) {
    log_warning(
        "the program did not reach its exit, so there is no report or trace; --out has its "
        "launches");
  }
  if (!run.kernels.empty()) show(run);
  if (rows) rows->commit(lines);
  if (page) page->commit(program_html(run));
  if (fs::exists(folder.path() / exec_files::traced)) say_how_to_open_traces(request);
  return run.faults.empty() ? ending.status : ExitStatus::failure;
}

}  // namespace npusim
