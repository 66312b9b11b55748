// Tells a misspelt key from an annotation.
#pragma once

#include <string>
#include <string_view>

namespace npusim {

// "Matmul-Operand" and "matmulOperand" are both "matmuloperand".
std::string plain_key(std::string_view key);

// Whether `key` is a slip of the finger, or another tool's name, for `meant`. An ordinary word that
// happens to lie one letter away is not.
bool is_near_miss(std::string_view key, std::string_view meant);

// The looser test for a key that must be there, where a wrong guess costs nothing.
bool may_stand_for(std::string_view key, std::string_view meant);

}  // namespace npusim
