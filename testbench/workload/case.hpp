// One job for the simulator: a copy of a strided view, one operator, or a sequence of them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "host_rt/planners/planner.hpp"
#include "testbench/workload/conditions.hpp"
#include "testbench/workload/sequence.hpp"

namespace npusim {

// Stands in for a case that could not be read, so that its neighbours keep their places.
struct BadCase {
  std::string error;  // starts with the case's origin
  // It stands for input that could not be read at all, so it may hide a case of any name.
  bool nameless = false;

  bool operator==(const BadCase&) const = default;
};

// What a real chip did with the case.
struct Measurement {
  std::map<std::string, double> values;  // by key without "measured_": "us", "blocks", "mte2_us"
  std::string source;
  std::string quality;
  std::string assumed;  // the parameters that the profiler did not record
  std::string unit;     // where it ran, if the case says so: "ai_cpu"

  bool operator==(const Measurement&) const = default;
};

struct Case {
  std::string name;    // valid UTF-8, never empty
  std::string origin;  // for messages, such as "views.jsonl, line 7"
  Provenance from;
  // The readers give only requests and operators that passed validation.
  std::variant<CopyRequest, Step, Sequence, BadCase> job;
  // The size of an AsStrided case's input, which may be more than the operator reads; otherwise 0.
  std::int64_t op_input_elements = 0;
  // The request's `dst` is only the new dense tensor that a cast or a clone asks for.
  bool dst_is_new = false;

  std::int64_t count = 1;
  bool matmul_operand = false;
  bool storage_defaulted = false;  // a storage size was not given; it can change the plan
  std::vector<std::string> notes;  // what its reader had to assume

  // Each is empty unless the case gives it. run_options.hpp says which wins.
  std::string chip;  // a preset or a file
  std::optional<double> clock_mhz;
  NPUSIM_CASE_CONDITIONS(NPUSIM_GIVEN)

  Measurement measured;

  // .npy files, already resolved against the workload's folder; empty when absent.
  std::string data_path;
  std::string expect_path;
  // For those that can be read only once, where their bytes are kept while the workload lives.
  std::map<std::string, std::string> piped_arrays;

  std::string readable(const std::string& path) const {
    return piped_arrays.contains(path) ? piped_arrays.at(path) : path;
  }

  // Exactly one of these is not null.
  const CopyRequest* request() const { return std::get_if<CopyRequest>(&job); }
  const Step* step() const { return std::get_if<Step>(&job); }
  const Sequence* sequence() const { return std::get_if<Sequence>(&job); }
  const BadCase* bad() const { return std::get_if<BadCase>(&job); }

  bool operator==(const Case&) const = default;
};

}  // namespace npusim
