// The declaration in parameters.def as data: a chip's parameters read, set and checked by key.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/value_range.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim {

// Where the 910B's value of a constant comes from.
enum class Origin { documented, measured, fitted, assumed };

struct Parameter {
  enum class Kind { real, integer, power_of_two, flag };

  std::string_view key;
  Kind kind;
  std::string_view unit;
  Origin origin;
  double least;
  double most;
  ValueRange plausible_factors;  // of a chip's own value
  std::string_view description;
  // Flags are 0 or 1. `put` checks nothing: see set_parameter.
  double (*get)(const Chip&);
  void (*put)(Chip&, double);
};

std::span<const Parameter> chip_parameters();

// Takes any letter case; throws with a suggestion for an unknown key.
const Parameter& find_parameter(std::string_view key);

double get_parameter(const Chip& chip, std::string_view key);

// As a chip file spells it: "48", "0.955", "true".
std::string format_parameter(const Chip& chip, const Parameter& parameter);

// These throw, naming the key, for a value that the parameter cannot take. They leave the rules
// between parameters to validate_chip.
void set_parameter(Chip& chip, std::string_view key, double value);
void set_parameter(Chip& chip, std::string_view key, std::string_view text);

// Applies settings of the form KEY=VALUE in order, then validates the chip.
void apply_settings(Chip& chip, const std::vector<std::string>& settings);

// Throws, naming the parameter at fault, unless the model can run this chip.
void validate_chip(const Chip& chip);

// In how many parameters the two differ.
int count_differences(const Chip& a, const Chip& b);

// Eight hexadecimal digits that depend on every parameter's value and on any draw, and nothing
// else.
std::string parameter_hash(const Chip& chip);

}  // namespace npusim
