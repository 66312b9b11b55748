// A table from a CSV file as a profiler wrote it or a spreadsheet saved it again.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

struct CsvRow {
  std::int64_t line = 0;
  std::vector<std::string> cells;  // trimmed
};

using ColumnNames = std::initializer_list<std::string_view>;

class CsvTable {
 public:
  // The header is the first row, split by commas, semicolons, tabs or bars, that has one of the
  // `marks`; rows above it are titles. Empty when there is none. Throws for an unclosed quote.
  static std::optional<CsvTable> parse(std::string_view text, ColumnNames marks);
  // Whether `parse` would find one.
  static bool has_header(std::string_view text, ColumnNames marks);

  // The first of these names that the header has, whatever their letter case and spacing.
  std::optional<std::size_t> column(ColumnNames names) const;
  // As the header spells them, and its line.
  const CsvRow& titles() const { return titles_; }
  std::size_t width() const { return header_.size(); }
  char delimiter() const { return delimiter_; }

  // Without blank rows and repeats of the header.
  const std::vector<CsvRow>& rows() const { return rows_; }

  // Learns from these columns whether decimals follow a point or a comma. Throws when a number
  // such as "1,234" could be either, or when the rows disagree.
  void learn_decimal_mark(const std::vector<std::size_t>& columns);

  // Empty for anything but a finite number.
  std::optional<double> number(std::string_view cell) const;

 private:
  CsvRow titles_;
  std::vector<std::string> header_;  // letters and digits only, in lower case
  std::vector<CsvRow> rows_;
  char delimiter_ = ',';
  char decimal_mark_ = '.';
};

}  // namespace npusim
