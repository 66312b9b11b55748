// What `npusim validate` shows: for a terminal, as a page, and as JSON.
#pragma once

#include <string>
#include <vector>

#include "testbench/report/table.hpp"
#include "testbench/studies/validate/fit.hpp"
#include "testbench/studies/validate/validation.hpp"

namespace npusim {

// The tables that the terminal and the page share, details first.
std::vector<Table> report_tables(const Validation& validation,
                                 const std::vector<FittedConstant>& constants);

// A sentence for each family of chips, the one with most rows first; then the conditions, and
// what was left out, assumed or never measured.
std::vector<std::string> report_verdict(const Validation& validation);

std::string report_text(const Validation& validation, const std::vector<FittedConstant>& constants);
std::string report_html(const Validation& validation, const std::vector<FittedConstant>& constants);

// A line for each row in input order, then those of skipped_json.
std::string report_json(const Validation& validation);

}  // namespace npusim
