// Writes results as the vendor profiler's kernel_details.csv.
#pragma once

#include <cstdint>
#include <string>

#include "base/output_file.hpp"
#include "npu_model/chip/chip.hpp"
#include "testbench/run/result.hpp"

namespace npusim {

class ProfileCsv {
 public:
  explicit ProfileCsv(const std::string& path);

  // One row for each kernel. Cases follow each other in time.
  void add(const Result& result, const Chip& chip);
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
  std::int64_t tasks_ = 0;
  double case_start_us_ = 0;
  double last_end_us_ = 0;
};

}  // namespace npusim
