// Hashes that are stored in results, and so must be the same on every host.
#pragma once

#include <string>
#include <string_view>

namespace npusim {

// The letter and 16 hexadecimal digits. The letter keeps spreadsheets from seeing a number.
std::string hash_label(char letter, std::string_view text);

// The size and checksum of a file's bytes; "unreadable" if there is no such regular file.
std::string file_checksum(const std::string& path);

}  // namespace npusim
