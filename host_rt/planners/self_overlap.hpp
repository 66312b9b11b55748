// Decides whether a view addresses one element twice.
#pragma once

#include <optional>

#include "base/shape.hpp"

namespace npusim {

// The view must be valid. An answer is always exact, and comes within a second. The question is as
// hard as subset sum, so a huge view whose many axes all interleave may get none.
std::optional<bool> addresses_an_element_twice(const View& view);

}  // namespace npusim
