// A sweep's rows as lines of CSV or of JSON.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/studies/saved/saved_file.hpp"
#include "testbench/studies/sweep/sweep.hpp"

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

  // The cells of added columns in this saved row will pass to the row that replaces it.
  void keep_added_cells(std::size_t row, const SavedRecord& record);

  std::string line(std::size_t row, const Result& result) const;
  // A saved row, as this sweep would have written it.
  std::string line(const SavedRecord& record) const;

 private:
  std::string csv_line(const nlohmann::json& fields) const;

  const Sweep& sweep_;
  std::vector<std::string> columns_;  // empty for JSON Lines
  std::string titles_;
  std::vector<std::string> added_columns_;
  std::map<std::size_t, std::map<std::string, std::string>> added_cells_;  // by row, then column
};

}  // namespace npusim
