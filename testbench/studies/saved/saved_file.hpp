// The rows of a file that `run --json` or a sweep wrote, and that a spreadsheet may have saved
// again.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "testbench/workload/fields.hpp"

namespace npusim {

inline constexpr std::int64_t max_saved_file_bytes = 32 * gib;

struct SavedLayout {
  std::vector<std::string> keys;  // the header, or the first row's keys, in their order
  std::string_view titles;        // the lines above a header
  std::int64_t torn_line = 0;     // the last line, if the file ends inside it; it gave no row
  std::string torn_cause;
};

struct SavedRecord {
  const nlohmann::json& fields;  // for CSV, typed as in JSON Lines, and null for an empty cell
  std::string_view json_text;    // empty for CSV
  const SavedLayout& layout;     // with its keys
};

// Takes JSON Lines, a JSON array or a sweep's CSV. An Error, also from `take`, gets the source and
// the line; but in a last row that the file ends inside, it only makes that the torn line.
SavedLayout read_saved_file(std::string_view text, const std::string& source,
                            const std::function<void(const SavedRecord&)>& take);

// A sweep's `draw` or `draws`, which is 0 for a row that has no draws.
std::size_t draw_field(Fields& fields, std::string_view key);

// Whether the field holds the value of a chip parameter, of this release or another.
bool is_parameter_field(std::string_view key);

}  // namespace npusim
