// Keeps a case from running as if part of it had not been written.
#pragma once

#include <string_view>

#include "testbench/workload/fields.hpp"

namespace npusim {

// Call it once all is read. Throws, naming the key, if one that was not read is npusim's own, or a
// near miss of an absent key that would change the result. `place` ends "KEY does not apply to".
// `meant_keys` are those that only this kind of case has.
void refuse_ignored_keys(Fields& fields, std::string_view place,
                         std::vector<std::string_view> meant_keys = {});

}  // namespace npusim
