// What summaries and comparisons need of a result, whichever release printed it.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "testbench/run/result.hpp"

namespace npusim {

struct KernelRow {
  std::string op;
  std::optional<Bound> bound;
  std::optional<Evidence> evidence;
  double us = 0;  // 0 in a row of CSV
};

// As text. What the row does not record is empty.
struct RowConditions {
  std::string version;
  std::string chip;
  std::map<std::string, std::string> settings;
  std::string planner;
  std::string l2;
  std::string rtl;        // "none", or cores such as "0-3,47"
  std::string transfers;  // "on" or "off"
};

struct ResultRow {
  std::string name;
  std::string content;  // see Result
  Status status = Status::ok;
  std::string error;
  std::optional<bool> verified;
  std::vector<std::string> notes;
  std::int64_t count = 1;
  bool matmul_operand = false;
  RowConditions conditions;

  std::string steps;       // "Slice + Transpose"; empty if there are none
  std::string whole_plan;  // with base and parameters, in a form that can be compared
  Cycles cycles = 0;
  double device_us = 0;
  double total_us = 0;
  std::int64_t output_bytes = 0;
  std::vector<KernelRow> kernels;

  bool ok() const { return status == Status::ok; }
  std::string main_bound() const;  // that of the kernel that takes longest
};

// From a row of `run --json` or of a sweep, however its keys, words and numbers are spelt. Throws,
// naming the field.
ResultRow read_result_row(const nlohmann::json& object);

// As it would read back.
ResultRow result_row(const Result& result);

// A setting's value, spelt one way: 96, 96.0 and "96" are all "96".
std::string value_text(const nlohmann::json& value);

}  // namespace npusim
