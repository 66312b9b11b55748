// Standard output, whose reader may leave at any time.
#pragma once

#include <string_view>

namespace npusim {

// Writes at once. If that fails, the command ends: quietly where the reader has left, as with
// `| head`, and otherwise with an error.
void print_output(std::string_view text);

// From now on a failure only ends the printing, since the command has files to finish.
void outlive_standard_output();

// Throws for a failure that was put off, unless the reader merely left.
void finish_standard_output();

}  // namespace npusim
