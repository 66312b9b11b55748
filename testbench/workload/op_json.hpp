// Reads operators from JSON. case_json.hpp declares the way back.
#pragma once

#include "kernels/op.hpp"
#include "testbench/workload/case.hpp"
#include "testbench/workload/fields.hpp"

namespace npusim {

bool is_op_name(std::string_view name);

// Makes the operator that the fields name the job of the case.
void read_op_case(Fields& fields, Case& item);

// From "shape", "strides" and "offset".
View read_view(Fields& fields);
nlohmann::ordered_json view_to_json(const View& view);

}  // namespace npusim
