// What `npusim exec` and the programs under it tell each other, through files in one folder.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "testbench/run/result.hpp"
#include "traces/trace_files.hpp"

namespace npusim {

namespace exec_files {
inline constexpr const char* folder_variable = "NPUSIM_EXEC";
inline constexpr const char* version = "version";
inline constexpr const char* request = "request";
// Each process appends to these three as it goes, so they survive its crash.
inline constexpr const char* launches = "launches";  // lines of JSON
inline constexpr const char* faults = "faults";
inline constexpr const char* warnings = "warnings";  // of --check
inline constexpr const char* traced = "traced";  // made by the one process that writes the traces
inline constexpr const char* profile = "profile.";  // and the process's number
}  // namespace exec_files

struct ProgramRequest {
  Chip chip;
  Conditions conditions;
  bool check = false;
  double timeout_s = 0;  // 0 for the default
  TraceOptions traces;
};

// All launches of one kernel.
struct KernelProfile {
  struct Span {
    std::uint32_t stream = 0;
    double start_us = 0;
    double us = 0;
  };
  KernelResult longest;
  std::vector<Span> launches;
  std::int64_t cores_used = 0;      // added up over the launches
  std::vector<LineCounters> lines;  // none for npusim's own kernels
};

using ProgramProfile = std::vector<KernelProfile>;

// As bytes, between two processes of the same version.
std::string encode(const ProgramRequest& request);
std::string encode(const ProgramProfile& profile);
ProgramRequest decode_program_request(std::string_view bytes);
ProgramProfile decode_program_profile(std::string_view bytes);

}  // namespace npusim
