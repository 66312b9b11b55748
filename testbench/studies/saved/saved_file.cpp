#include "testbench/studies/saved/saved_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "npu_model/chip/draws.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/saved/csv_table.hpp"
#include "testbench/workload/json_records.hpp"
#include "testbench/workload/other_texts.hpp"

namespace npusim {
namespace {

using nlohmann::json;
using Take = std::function<void(const SavedRecord&)>;

// Other columns, such as those that a user added, stay text.
bool is_typed_column(const std::string& column) {
  if (sample_flat_row().contains(column)) return !sample_flat_row().at(column).is_string();
  constexpr std::array of_a_sweep{"retry",        "case",  "cases",          "points",
                                  "draw",         "draws", "limits",         "copy_limits",
                                  "copy_kernels", "knobs", "bytes_in_flight"};
  return std::ranges::count(of_a_sweep, column) > 0 || is_parameter_field(column);
}

// A spreadsheet writes them in its user's language.
constexpr auto truth_words =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"true", "false"},
                                                                  {"wahr", "falsch"},
                                                                  {"vrai", "faux"},
                                                                  {"verdadero", "falso"},
                                                                  {"verdadeiro", "falso"},
                                                                  {"vero", "falso"},
                                                                  {"waar", "onwaar"}});

json cell_value(const CsvTable& table, const std::string& column, const std::string& cell) {
  if (cell.empty()) return column == "name" ? json("") : json();
  if (!is_typed_column(column)) return csv_cell_text(cell);
  const std::string word = to_lower(cell);
  for (const auto& [yes, no] : truth_words) {
    if (word == yes) return true;
    if (word == no) return false;
  }
  const auto shallow = [](int depth, json::parse_event_t, const json&) { return depth < 2; };
  json parsed = json::parse(cell, shallow, false);
  const std::optional<double> number = table.number(cell);
  if (parsed.is_structured() || (parsed.is_number() && parsed.get<double>() == number)) {
    return parsed;
  }
  if (!number) return cell;
  const bool real =
      sample_flat_row().contains(column) && sample_flat_row()[column].is_number_float();
  const bool whole = !real && *number == std::trunc(*number) && std::abs(*number) < 0x1p53;
  return whole ? json(static_cast<std::int64_t>(*number)) : json(*number);
}

// Editors drop the last line break of a whole row too, so that alone shows nothing.
bool lacks_its_end(const JsonRecord& record) {
  return record.text.starts_with('{') && !json::accept(record.text);
}

// A sweep's last column is `inputs`, or `case` in 0.1.0.
bool lacks_its_end(const CsvRow& row, const std::vector<std::string>& columns) {
  if (row.cells.size() != columns.size()) return row.cells.size() < columns.size();
  if (columns.back() == "inputs") return row.cells.back().size() < hash_label_length;
  return columns.back() == "case" && row.cells.back().empty();
}

class SavedFileReader {
 public:
  SavedFileReader(std::string_view text, const std::string& source, const Take& take)
      : text_(text), source_(source), take_(take) {
    if (!text.empty() && !text.ends_with('\n')) open_line_ = std::ranges::count(text, '\n') + 1;
  }

  SavedLayout read() {
    // No header of CSV starts so.
    const bool is_json = trim(text_).find_first_of("{[") == 0;
    std::optional<CsvTable> table = is_json ? std::nullopt : parse_table();
    if (table) {
      read_csv(*table);
    } else {
      if (!is_json && text_.find("\"status\"") == text_.npos) refuse_other_text(source_, text_);
      read_json();
    }
    return layout_;
  }

 private:
  void read_line(std::int64_t line, bool torn, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      if (!torn || line == 1) fail("{}, line {}: {}", source_, line, error.what());
      layout_.torn_line = line;
      layout_.torn_cause = error.what();
    }
  }

  void read_json() {
    JsonRecords records(text_);
    while (const std::optional<JsonRecord> record = records.next()) {
      const bool torn = record->line == open_line_ && lacks_its_end(*record);
      read_line(record->line, torn, [&] {
        const json fields = record->parse();
        if (layout_.keys.empty()) {
          const auto in_order = nlohmann::ordered_json::parse(record->text);
          for (const auto& item : in_order.items()) layout_.keys.push_back(item.key());
        }
        take_({fields, record->text, layout_});
      });
    }
    if (records.in_array()) fail("{}: the array is never closed, so rows may be missing", source_);
  }

  std::optional<CsvTable> parse_table() {
    std::string_view rows = text_;
    const std::size_t last_line = text_.rfind('\n') + 1;
    if (open_line_ > 1 && std::ranges::count(text_.substr(last_line), '"') % 2 != 0) {
      layout_.torn_line = open_line_;
      layout_.torn_cause = "a quote is never closed";
      rows = text_.substr(0, last_line);
    }
    try {
      std::optional<CsvTable> table = CsvTable::parse(rows, {"device_us"});
      if (!table) return std::nullopt;
      const std::size_t device = *table->column({"device_us"});
      table->learn_decimal_mark({device, table->column({"total_us"}).value_or(device)});
      return table;
    } catch (const Error& error) {
      fail("{}: {}", source_, error.what());
    }
  }

  void read_csv(const CsvTable& table) {
    layout_.keys = table.titles().cells;
    // Unless the whole header was retyped, a column that the user added keeps its capitals.
    if (std::ranges::count(layout_.keys, "device_us") == 0) {
      for (std::string& key : layout_.keys) {
        key = to_lower(key);
        std::ranges::replace(key, ' ', '_');
      }
    }
    std::size_t titles_end = 0;
    for (std::int64_t line = 1; line < table.titles().line; ++line) {
      titles_end = text_.find('\n', titles_end) + 1;
    }
    layout_.titles = text_.substr(0, titles_end);
    for (const CsvRow& row : table.rows()) {
      const bool torn = row.line == open_line_ && lacks_its_end(row, layout_.keys);
      read_line(row.line, torn, [&] { take_({row_fields(table, row), "", layout_}); });
    }
  }

  json row_fields(const CsvTable& table, const CsvRow& row) const {
    if (row.cells.size() != table.width()) {
      fail("it has {}, and the header {}", counted(std::ssize(row.cells), "cell"), table.width());
    }
    json fields = json::object();
    for (std::size_t i = 0; i < table.width(); ++i) {
      const std::string& column = layout_.keys[i];
      json& field = fields[column];
      if (field.is_null()) {
        field = cell_value(table, column, row.cells[i]);
      } else if (!row.cells[i].empty()) {
        fail("two columns are named '{}'", column);
      }
    }
    return fields;
  }

  std::string_view text_;
  const std::string& source_;
  const Take& take_;
  std::int64_t open_line_ = 0;
  SavedLayout layout_;
};

}  // namespace

SavedLayout read_saved_file(std::string_view text, const std::string& source, const Take& take) {
  return SavedFileReader(text, source, take).read();
}

// Older rows have neither field, though a user may have added a column of either name.
std::size_t draw_field(Fields& fields, std::string_view key) {
  if (!fields.has("draw") || !fields.has("draws")) return 0;
  const std::int64_t draw = fields.integer(key);
  if (draw < 0 || draw > max_draws)
    fail("{} is {}, but must be from 0 to {}", key, draw, max_draws);
  return draw;
}

bool is_parameter_field(std::string_view key) {
  const bool plain = key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == key.npos;
  return key == "clock_mhz" || (plain && key.find('.') != key.npos);
}

}  // namespace npusim
