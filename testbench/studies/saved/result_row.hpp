// What summaries and comparisons need of a result, whichever release printed it.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "testbench/run/result.hpp"

namespace npusim {

struct KernelRow {
  std::string op;
  double us = 0;  // 0 in a row of CSV, which lacks the next three too
  double start_us = 0;
  std::int64_t stream = 0;
  Provenance from;  // its own, or else its case's
  NPUSIM_KERNEL_FIELDS(NPUSIM_GIVEN)
};

struct RowConditions : Conditions {
  std::string version;
  std::string chip;
  std::set<std::string_view> unrecorded;  // the keys of conditions that the row lacks

  // Its condition_text, or nothing if the row lacks it.
  std::string text(const Condition& condition) const;
};

struct ResultRow {
  std::string name;
  Status status = Status::ok;
  std::string error;
  std::vector<std::string> notes;
  RowConditions conditions;
  std::string steps;       // "Slice + Transpose"; empty if there are none
  std::string whole_plan;  // with base and parameters, in a form that can be compared
  NPUSIM_RESULT_FIELDS(NPUSIM_DEFAULTED)
  std::vector<KernelRow> kernels;
  std::string lacking_time;  // the key of one; a baseline for diff needs only its cycles

  bool ok() const { return status == Status::ok; }
  // A sequence of several entries.
  bool is_step() const { return entries > 1; }
  // It takes longer to queue the launches than the chip takes to run them.
  bool host_is_limit() const { return host_us > span_us - idle_us; }
  std::string main_bound() const;  // that of the kernel that takes longest
  // `steps`, or their number where that would be long.
  std::string steps_in_short() const;
};

// From a row of `run --json` or of a sweep, however its keys, words and numbers are spelt. Throws,
// naming the field.
ResultRow read_result_row(const nlohmann::json& object);
// The same, but a row that is ok must have its times.
ResultRow read_timed_row(const nlohmann::json& object);

// As it would read back.
ResultRow result_row(const Result& result);

// A setting's value, spelt one way: 96, 96.0 and "96" are all "96".
std::string value_text(const nlohmann::json& value);

}  // namespace npusim
