// A sweep's rows as lines of CSV or of JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testbench/saved/saved_file.hpp"
#include "testbench/sweep/sweep.hpp"

namespace npusim {

bool is_csv_path(std::string_view path);

class RowFormat {
 public:
  RowFormat(const Sweep& sweep, bool csv);

  // Keeps the titles and the columns that a user added to a CSV file. Throws if it lacks a column.
  void adopt(const SavedLayout& layout);

  // With its line break; empty for JSON Lines.
  std::string header() const;
  // How every file of this sweep starts, as it writes them.
  std::string opening() const;

  std::string line(std::size_t row, const Result& result) const;
  // A saved row, as this sweep would have written it.
  std::string line(const SavedRecord& record) const;

 private:
  std::string csv_line(const nlohmann::json& fields) const;

  const Sweep& sweep_;
  std::vector<std::string> columns_;  // empty for JSON Lines
  std::string titles_;
};

}  // namespace npusim
