// The file of a sweep's rows, which is also all that resuming needs.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "testbench/sweep/row_format.hpp"

namespace npusim {

struct SavedRow {
  std::int64_t offset_bytes = 0;
  std::int64_t bytes = 0;  // 0 until the row is saved
  double device_us = 0;
  Status status = Status::ok;
  bool retry = false;

  bool present() const { return bytes > 0; }
};

// Rows are appended whole, so whatever stops the program, at most the last line is torn.
class SweepFile {
 public:
  // Creates or reads the file, locks it, and cuts off a torn line. Throws, and changes nothing, if
  // it holds anything but rows of this sweep and this version.
  SweepFile(const Sweep& sweep, std::string path);

  // By row number.
  const std::vector<SavedRow>& rows() const { return rows_; }

  void append(std::size_t row, const Result& result);
  // The row leaves the file with the next `tidy`.
  void forget(std::size_t row);
  // Replaces the file, unless it already holds each row once and in order.
  void tidy();

 private:
  void open_and_lock();
  void read_rows();
  void take_line(const std::string& line, std::int64_t number);
  void write(std::string_view bytes);
  bool is_tidy() const;
  int descriptor() const { return fileno(file_.get()); }

  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  const Sweep& sweep_;
  std::string path_;
  RowFormat format_;
  std::unique_ptr<std::FILE, Close> file_;
  std::int64_t size_bytes_ = 0;
  std::vector<SavedRow> rows_;
};

}  // namespace npusim
