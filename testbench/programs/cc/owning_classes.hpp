// A class that frees what its copies share survives a `return` only if the copy is elided.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace npusim::cc {

// The first of the user's classes whose destructor does something, and that leaves copying to the
// compiler: "Buffer (add.asc:12)".
std::optional<std::string> class_unsafe_to_copy(std::string_view preprocessed);

}  // namespace npusim::cc
