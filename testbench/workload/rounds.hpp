// The entries of a sequence's `repeat`, written out for one round.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>

namespace npusim {

// Replaces {i}, {A+B*i} and {A-B*i} in all texts and keys. Other braces stay.
nlohmann::json in_round(const nlohmann::json& value, std::int64_t round);

}  // namespace npusim
