// What planning or simulating one case found.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host_rt/planners/planner.hpp"
#include "npu_model/task_record.hpp"
#include "testbench/run/bound.hpp"
#include "testbench/run/evidence.hpp"
#include "testbench/run/run_options.hpp"

namespace npusim {

enum class Status : std::uint8_t {
  ok,
  mismatch,  // wrong bytes
  fault,     // a kernel broke a hardware rule, or never finished
  error,     // a bad case
};

constexpr std::string_view name_of(Status value) {
  switch (value) {
    case Status::ok: return "ok";
    case Status::mismatch: return "mismatch";
    case Status::fault: return "fault";
    case Status::error: return "error";
  }
  return "";
}

// One task of a plan: a kernel, the clean kernel before it, or a DeviceCopy.
struct KernelResult {
  std::string op;
  std::int64_t step = 0;  // its place in the plan
  double us = 0;
  Bound bound = Bound::launch;
  Evidence evidence = Evidence::unmeasured;

  std::uint64_t tiling_key = 0;
  std::string strategy;
  Dims tile_shape;

  TaskRecord record;  // about 1 KiB a core, so don't keep thousands without need

  // Averaged over the cores that ran a block and have the pipe.
  double mean_busy_cycles(isa::Pipe pipe) const;
  // The share of requests, reads and writes together, whose line was in L2.
  double l2_hit_rate() const;
};

struct Result {
  std::string name;
  std::string content;  // a hash of what the case copies or computes; empty for a bad one
  std::int64_t count = 1;
  bool matmul_operand = false;

  Status status = Status::ok;
  std::string error;               // for every status but ok, a sentence that names the cause
  bool host_failed = false;        // the host is to blame for the error, so another try may pass
  std::optional<bool> verified;    // empty when no bytes were compared
  std::vector<std::string> notes;  // what was assumed, where it matters

  std::string chip;  // its name, "@", and a hash of its parameters
  double clock_mhz = 0;
  Conditions conditions;
  Plan plan;  // for an op case, its one step
  std::int64_t workspace_bytes = 0;

  Cycles cycles = 0;     // the durations of `kernels`, added up
  double device_us = 0;  // the same
  double total_us = 0;   // from the host's first call until it sees the result
  std::int64_t output_bytes = 0;
  std::int64_t hbm_bytes = 0;  // read and written by `kernels`
  std::vector<KernelResult> kernels;

  bool ok() const { return status == Status::ok; }
  double to_us(double in_cycles) const { return in_cycles / clock_mhz; }
};

// Folds results into a program's exit status: 1 after a mismatch or a fault, otherwise 2 after a
// bad case, otherwise 0.
class ExitStatus {
 public:
  static constexpr int success = 0;
  static constexpr int failure = 1;
  static constexpr int bad_input = 2;

  void add(Status status);
  int code() const { return code_; }

 private:
  int code_ = success;
};

}  // namespace npusim
