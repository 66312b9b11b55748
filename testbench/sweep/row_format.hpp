// A sweep's rows as lines of CSV or of JSON.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/sweep/sweep.hpp"

namespace npusim {

// What resuming and reports need to know of a saved row.
struct RowFacts {
  std::string version;
  std::string workload;
  std::string point;
  std::size_t case_index = 0;
  Status status = Status::ok;
  double device_us = 0;
  bool retry = false;
};

bool is_csv_path(std::string_view path);

class RowFormat {
 public:
  RowFormat(const Sweep& sweep, bool csv);

  // With its line break; empty for JSON Lines.
  const std::string& header() const { return header_; }
  // How every file of this sweep starts.
  std::string opening() const;

  std::string line(std::size_t row, const Result& result) const;
  // Empty unless the line is a row of some sweep.
  std::optional<RowFacts> parse(std::string_view line) const;

 private:
  const Sweep& sweep_;
  std::vector<std::string> columns_;  // empty for JSON Lines
  std::string header_;
};

}  // namespace npusim
