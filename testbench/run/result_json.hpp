// Results as the rows that --json prints.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "testbench/run/result.hpp"

namespace npusim {

// The fields by which every kind of row says what it was simulated on.
nlohmann::ordered_json conditions_to_json(std::string_view chip, const Conditions& conditions);

// A chip parameter's value. Numbers and truth values keep their type, so that rows sort and plot.
nlohmann::ordered_json typed_value(std::string_view text);

// An entry of `kernels`.
nlohmann::ordered_json launch_to_json(const KernelResult& kernel, double clock_mhz, double start_us,
                                      const Provenance& from = {});

// The row of `npusim plan`.
nlohmann::ordered_json plan_to_json(const Result& result);

// The row of `npusim run`: the plan's, with times, traffic and kernels.
nlohmann::ordered_json result_to_json(const Result& result);

// Fits such a row to CSV: the steps, and each field of the kernels, are joined in one cell. Of a
// sequence's launches, the longest of each kind stands for the rest.
inline constexpr std::string_view step_separator = " + ";
void flatten_row(nlohmann::ordered_json& row);

// It has every key that a flat row can have, and a string for just those that hold text.
const nlohmann::ordered_json& sample_flat_row();

// A value as a cell of CSV, before quoting.
std::string cell_text(const nlohmann::ordered_json& value);

// One line with its line break. Bytes that are not UTF-8 are replaced.
std::string json_line(const nlohmann::ordered_json& row);

}  // namespace npusim
