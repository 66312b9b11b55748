// Cases and operators as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "testbench/workload/case.hpp"

namespace npusim {

// A plan's step: "op" and its parameters, without "dtype".
nlohmann::ordered_json op_to_json(const Op& op);

// A line of a workload file that reads back as the same job. A bad case gives "name" and "error".
nlohmann::ordered_json case_to_json(const Case& item);

// Equal for cases that copy or compute the same, whatever their names and conditions.
std::string content_hash(const Case& item);

}  // namespace npusim
