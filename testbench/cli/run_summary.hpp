// The table that `run` prints, with its totals.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "testbench/cli/table.hpp"
#include "testbench/run/result.hpp"
#include "testbench/run/run_options.hpp"

namespace npusim {

class RunSummary {
 public:
  RunSummary(const RunOptions& options, bool count_matmul_operands);

  void add(const Result& result);
  std::string text() const;

 private:
  // Cases that are listed and added up together; each counts as often as it is used.
  struct Group {
    Group();
    void add(const Result& result);
    std::string text() const;

    Table table;
    std::int64_t cases = 0;
    double uses = 0;
    double output_bytes = 0;
    double device_us = 0;
    double total_us = 0;
  };

  std::string verdict() const;

  RunOptions options_;
  bool count_matmul_operands_;
  Group counted_;
  Group apart_;
  std::set<std::string> chips_;
  std::set<std::string> unmeasured_;
  std::int64_t failed_ = 0;
};

// Logs a result's notes and its error, if it has any.
void log_result(const Result& result);

}  // namespace npusim
