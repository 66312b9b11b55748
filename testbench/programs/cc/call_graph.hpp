// Reads what -fcallgraph-info gives under -fstack-protector-explicit. Only device code has the
// attribute stack_protect, so the graph shows which functions those are.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace npusim::cc {

// Where device code calls the user's own, if GCC has left such a call: one that is recursive, goes
// through a pointer or leads to another file.
std::optional<std::string> call_not_inlined(const std::vector<std::string>& graph);

}  // namespace npusim::cc
