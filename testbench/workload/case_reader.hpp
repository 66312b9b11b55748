// Makes a case of one record of a workload file.
#pragma once

#include <string>

#include "testbench/workload/case.hpp"
#include "testbench/workload/json_records.hpp"

namespace npusim {

// Fills in `item`, which brings its origin and a name to fall back on; a fault makes it a BadCase.
// Paths count from `folder`.
void read_case(const JsonRecord& record, const std::string& folder, Case& item);

}  // namespace npusim
