// Tells a misspelt key from an annotation, so that no case runs as if part of it were not written.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/workload/fields.hpp"

namespace npusim {

// "Matmul-Operand" and "matmulOperand" are both "matmuloperand".
std::string plain_key(std::string_view key);

// Whether `key` is a slip of the finger, or another tool's name, for `meant`. An ordinary word that
// happens to lie one letter away is not.
bool is_near_miss(std::string_view key, std::string_view meant);

// The looser test for a key that must be there, where a wrong guess costs nothing.
bool may_stand_for(std::string_view key, std::string_view meant);

// The known operator that an unknown name is a slip of the finger, or another tool's name, for.
std::optional<std::string> meant_operator(std::string_view typed,
                                          const std::vector<std::string>& known);

// Such as "count", which no operator's parameter may therefore be.
bool is_key_of_every_case(std::string_view key);

// Call it once all is read. Throws, naming the key, if one that was not read is npusim's own, or a
// near miss of an absent key that would change the result. `place` ends "KEY does not apply to".
// `meant_keys` are those that only this kind of case has.
void refuse_ignored_keys(Fields& fields, std::string_view place,
                         std::vector<std::string_view> meant_keys = {});

}  // namespace npusim
