// The file of a sweep's rows, which is also all that resuming needs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/locked_file.hpp"
#include "testbench/studies/sweep/row_format.hpp"

namespace npusim {

// Rows are appended whole, so whatever stops the program, at most the last line is torn.
class SweepFile {
 public:
  // Creates or reads the file, and locks it. A torn line goes, and what a spreadsheet respelt is
  // spelt as before. Throws, and changes nothing, if it holds anything but rows of this very sweep.
  SweepFile(const Sweep& sweep, std::string path);

  // An error does not count: its cause, such as a missing file, may be gone.
  bool has_result(std::size_t row) const { return rows_[row].bytes > 0 && !rows_[row].error; }

  // It takes the place of an earlier row of this number.
  void append(std::size_t row, const Result& result);
  // Leaves each row once, in order and on the disk. Nothing may follow it.
  void finish();

 private:
  struct Place {
    std::int64_t offset_bytes = 0;
    std::int64_t bytes = 0;  // 0 until the row is saved
    bool error = false;
  };

  void lock();
  std::string read_rows(std::string_view text);
  bool is_tidy() const;

  const Sweep& sweep_;
  std::string path_;
  RowFormat format_;
  LockedFile file_;
  std::int64_t size_bytes_ = 0;
  std::vector<Place> rows_;
};

}  // namespace npusim
