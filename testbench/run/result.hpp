// What planning or simulating one case found.
#pragma once

#include <array>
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

// What ran a task.
enum class Unit : std::uint8_t { vector, cube, mixed, ai_cpu, dma };

constexpr std::string_view name_of(Unit value) {
  switch (value) {
    case Unit::vector: return "vector";
    case Unit::cube: return "cube";
    case Unit::mixed: return "mixed";
    case Unit::ai_cpu: return "ai_cpu";
    case Unit::dma: return "dma";
  }
  return "";
}

Unit unit_of(const TaskRecord& record);

// Why a step is there.
enum class Role : std::uint8_t {
  copy,      // the planner chose it
  op,        // the case names it
  timed_op,  // likewise, but it only does work of the right size, and its values mean nothing
  stand_in,  // for an operator that npusim does not know
};

constexpr std::string_view name_of(Role value) {
  switch (value) {
    case Role::copy: return "copy";
    case Role::op: return "op";
    case Role::timed_op: return "timed_op";
    case Role::stand_in: return "stand_in";
  }
  return "";
}

struct StepOrigin {
  Role role = Role::copy;
  Provenance from;
  bool retyped = false;  // it takes the bytes for another type than they are
};

// No plan of one copy is longer. A table names the steps of a longer one by their number.
inline constexpr std::size_t most_listed_steps = 8;

// The fields of a result, each declared once. The members, the JSON, a sweep's CSV and the reader
// of saved rows follow from these lists, in their order. No number may be negative.
// clang-format off

// X(type, name, initial value, whether only a run that succeeds has it)
#define NPUSIM_RESULT_FIELDS(X)                                                                  \
  X(std::optional<bool>, verified, {}, false)  /* empty when no bytes were compared */           \
  X(std::int64_t, count, 1, false)                                                               \
  X(bool, matmul_operand, false, false)                                                          \
  X(double, device_us, 0, true)  /* the durations of `kernels`, added up */                      \
  X(Cycles, cycles, 0, true)     /* the same */                                                  \
  X(double, total_us, 0, true)   /* from the host's first call until it sees the result */       \
  X(std::int64_t, output_bytes, 0, false)                                                        \
  X(std::int64_t, hbm_bytes, 0, true)  /* read and written by `kernels` */                       \
  X(std::int64_t, workspace_bytes, 0, false)                                                     \
  X(std::string, content, {}, false)  /* a hash of what the case does; empty for a bad one */    \
  X(std::int64_t, entries, 1, false)  /* of a sequence, with its repeats written out */          \
  X(double, copy_us, 0, true)         /* the part of device_us that the planner chose */         \
  X(double, stand_in_us, 0, true)     /* the part in stand-ins */                                \
  X(double, span_us, 0, true)  /* from the start of the first kernel to the end of the last */   \
  X(double, idle_us, 0, true)  /* the part of span_us in which none ran */                       \
  X(double, host_us, 0, true)  /* the part of total_us in which the host worked */               \
  X(std::int64_t, peak_bytes, 0, true)  /* the most device memory that tensors held at once */   \
  X(std::string, line, {}, false)                                                                \
  X(std::string, module, {}, false)

// X(type, name, initial value). CSV has one cell for all kernels, as in "HBM + launch".
#define NPUSIM_KERNEL_FIELDS(X)                                                                  \
  X(Bound, bound, Bound::launch)                                                                 \
  X(Evidence, evidence, Evidence::unmeasured)                                                    \
  X(Unit, unit, Unit::vector)                                                                    \
  X(double, fetch_us, 0)  /* the mean time for which a core waited for code */                  \
  X(Role, role, Role::copy)                                                                      \
  X(double, ring_us, 0)  /* from the doorbell until the firmware took it */                      \
  X(double, wait_us, 0)  /* from then until it started */

// clang-format on

#define NPUSIM_RESULT_FIELD(type, name, initial, if_ok) visit(#name, of.name, if_ok);
#define NPUSIM_KERNEL_FIELD(type, name, initial) visit(#name, of.name);
void for_each_result_field(auto&& of, auto visit) { NPUSIM_RESULT_FIELDS(NPUSIM_RESULT_FIELD) }
void for_each_kernel_field(auto&& of, auto visit) { NPUSIM_KERNEL_FIELDS(NPUSIM_KERNEL_FIELD) }

// The counters of all cores of one kind, added up.
struct CoreTotals {
  std::int64_t cores = 0;
  std::int64_t blocks = 0;
  Cycles active = 0;
  std::int64_t fetched_code_bytes = 0;
  std::array<Cycles, isa::pipe_count> busy{};
};

CoreTotals core_totals(const TaskRecord& record, isa::CoreKind kind);

// One task of a plan: a kernel, the clean kernel before it, or a DeviceCopy.
struct KernelResult {
  std::string op;
  std::int64_t step = 0;  // its place in the plan
  double us = 0;
  NPUSIM_KERNEL_FIELDS(NPUSIM_DEFAULTED)

  std::uint64_t tiling_key = 0;
  std::string strategy;
  Dims tile_shape;
  std::string remark;  // of its tiling, on why it is slow

  // Its `cores` take about 1 KiB each, so in a sequence only the longest copy and the longest of
  // the other kernels keep them.
  TaskRecord record;
  CoreTotals vector_cores, cube_cores;

  // Of the cores that ran a block.
  std::int64_t cores_with(isa::Pipe pipe) const;
  // Averaged over those.
  double mean_busy_cycles(isa::Pipe pipe) const;
  // The share of requests, reads and writes together, whose line was in L2.
  double l2_hit_rate() const;
};

struct Result {
  std::string name;
  Status status = Status::ok;
  std::string error;               // for every status but ok, a sentence that names the cause
  bool host_failed = false;        // the host is to blame for the error, so another try may pass
  std::vector<std::string> notes;  // what was assumed, where it matters

  std::string chip;  // its name, "@", and a hash of its parameters
  double clock_mhz = 0;
  Conditions conditions;
  Plan plan;                        // the steps of all entries; an operator is one
  std::vector<StepOrigin> origins;  // of each step

  NPUSIM_RESULT_FIELDS(NPUSIM_DEFAULTED)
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
