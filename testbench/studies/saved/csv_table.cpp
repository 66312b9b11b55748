#include "testbench/studies/saved/csv_table.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"

namespace npusim {
namespace {

constexpr int max_title_rows = 50;
constexpr std::array delimiters{',', ';', '\t', '|'};

std::string column_key(std::string_view name) {
  std::string key = to_lower(name);
  std::erase_if(key, [](unsigned char c) { return std::isalnum(c) == 0; });
  return key;
}

std::vector<std::string> column_keys(const CsvRow& row) {
  std::vector<std::string> keys;
  keys.reserve(row.cells.size());
  for (const std::string& cell : row.cells) keys.push_back(column_key(cell));
  return keys;
}

class RowSplitter {
 public:
  RowSplitter(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  bool done() const { return at_ >= text_.size(); }
  bool inside_quotes() const { return quoted_; }

  CsvRow next() {
    CsvRow row{line_, {}};
    do {
      row.cells.emplace_back(trim(next_cell()));
    } while (!done() && text_[at_++] == delimiter_);
    ++line_;
    return row;
  }

 private:
  // Stops at the delimiter or line end that follows the cell.
  std::string next_cell() {
    while (!done() && text_[at_] == ' ') ++at_;
    quoted_ = !done() && text_[at_] == '"';
    if (quoted_) ++at_;
    std::string cell;
    for (; !done(); ++at_) {
      const char c = text_[at_];
      if (!quoted_ && (c == delimiter_ || c == '\n')) break;
      if (c == '\n') ++line_;
      if (!quoted_ || c != '"') {
        cell += c;
      } else if (text_.substr(at_, 2) == "\"\"") {
        cell += text_[++at_];
      } else {
        quoted_ = false;
      }
    }
    return cell;
  }

  std::string_view text_;
  char delimiter_;
  std::size_t at_ = 0;
  std::int64_t line_ = 1;
  bool quoted_ = false;
};

// Leaves the splitter at the row after it.
std::optional<CsvRow> find_header(RowSplitter& splitter, ColumnNames marks) {
  for (int i = 0; i <= max_title_rows && !splitter.done(); ++i) {
    CsvRow row = splitter.next();
    const std::vector<std::string> keys = column_keys(row);
    for (const std::string_view mark : marks) {
      if (std::ranges::count(keys, column_key(mark)) > 0) return row;
    }
  }
  return std::nullopt;
}

// The decimal mark that a number gives away, or 0. "1,234" gives away nothing.
char revealed_mark(std::string_view cell) {
  const auto first = cell.find_first_of(".,");
  if (first == std::string_view::npos) return 0;
  if (cell.find_first_not_of("0123456789.,") != std::string_view::npos) return 0;
  const auto last = cell.find_last_of(".,");
  if (cell[first] != cell[last]) return cell[last];
  if (first != last) return cell[first] == '.' ? ',' : '.';
  const bool may_group = first >= 1 && first <= 3 && cell[0] != '0' && cell.size() - last == 4;
  return may_group ? '\0' : cell[last];
}

}  // namespace

bool CsvTable::has_header(std::string_view text, ColumnNames marks) {
  return std::ranges::any_of(delimiters, [&](char delimiter) {
    RowSplitter splitter(text, delimiter);
    return find_header(splitter, marks).has_value();
  });
}

std::optional<CsvTable> CsvTable::parse(std::string_view text, ColumnNames marks) {
  for (const char delimiter : delimiters) {
    RowSplitter splitter(text, delimiter);
    std::optional<CsvRow> titles = find_header(splitter, marks);
    if (!titles) continue;
    CsvTable table;
    table.delimiter_ = delimiter;
    table.header_ = column_keys(*titles);
    table.titles_ = std::move(*titles);
    const std::size_t mark = *table.column(marks);
    while (!splitter.done()) {
      CsvRow row = splitter.next();
      if (splitter.inside_quotes()) fail("line {}: a quote is never closed", row.line);
      const bool is_header =
          mark < row.cells.size() && column_key(row.cells[mark]) == table.header_[mark];
      if (is_header || std::ranges::all_of(row.cells, &std::string::empty)) continue;
      table.rows_.push_back(std::move(row));
    }
    return table;
  }
  return std::nullopt;
}

std::optional<std::size_t> CsvTable::column(ColumnNames names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(header_, column_key(name));
    if (found != header_.end()) return found - header_.begin();
  }
  return std::nullopt;
}

void CsvTable::learn_decimal_mark(const std::vector<std::size_t>& columns) {
  std::string witness;
  std::string doubt;
  for (const CsvRow& row : rows_) {
    for (const std::size_t index : columns) {
      if (row.cells.size() != width()) break;
      const std::string& cell = row.cells[index];
      const auto place = [&] { return fmt::format("line {} has '{}'", row.line, cell); };
      const char mark = revealed_mark(cell);
      if (mark == 0) {
        if (doubt.empty() && cell.find(',') != std::string::npos) doubt = place();
      } else if (witness.empty()) {
        decimal_mark_ = mark;
        witness = place();
      } else if (mark != decimal_mark_) {
        fail("{} but {}; write all decimals with a point, or all with a comma", witness, place());
      }
    }
  }
  if (!witness.empty() || doubt.empty()) return;
  // Spreadsheets separate cells by semicolons just where the comma is the decimal mark.
  if (delimiter_ != ';') {
    fail("{}, whose comma may mark decimals or thousands; write decimals with a point", doubt);
  }
  decimal_mark_ = ',';
}

std::optional<double> CsvTable::number(std::string_view cell) const {
  // Digits may be grouped by the other mark, apostrophes or any kind of space.
  const char group_mark = decimal_mark_ == '.' ? ',' : '.';
  std::string plain(cell);
  for (const std::string_view space : {"\u00a0", "\u202f", "\u2019"}) {
    for (auto at = plain.find(space); at != std::string::npos; at = plain.find(space, at)) {
      plain.erase(at, space.size());
    }
  }
  std::erase_if(plain, [&](char c) { return c == group_mark || c == ' ' || c == '\''; });
  std::ranges::replace(plain, ',', '.');
  const std::optional<double> value = parse_number<double>(plain);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

}  // namespace npusim
