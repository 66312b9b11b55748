// Keeps users' text as text in spreadsheets and terminals.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace npusim {

// Valid UTF-8 on one line: control characters and stray bytes become "\x1b" and the like.
std::string printable(std::string_view text);

// The columns of a terminal that valid UTF-8 takes: two for a Chinese character, none for an
// accent.
std::size_t display_width(std::string_view text);

// One line of CSV with its newline. Cells are made printable and quoted where needed, and one that
// a spreadsheet would run as a formula gets a leading apostrophe. Numbers, such as -1.5, stay.
std::string csv_row(const std::vector<std::string>& cells);

// A cell that was read back, without that apostrophe.
std::string_view csv_cell_text(std::string_view cell);

}  // namespace npusim
