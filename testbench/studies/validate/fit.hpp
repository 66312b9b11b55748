// Fits a chip's constants, or a formula as a baseline, to measurements, and cross-validates both.
#pragma once

#include <string>
#include <vector>
#include "testbench/studies/validate/validation.hpp"

namespace npusim {

struct FittedConstant {
  std::string key;
  double before = 0;
  double after = 0;
  bool has_effect = false;  // on any row; a constant without keeps its value
  // The range of its values over the folds.
  double least = 0;
  double most = 0;
};

// Fits `chip.fitted_keys` to rows of its family, and changes `chip` to match. Fills in each row's
// `held_out`. The rows' other predictions stay as they were. Throws if no row depends on the
// constants, or none comes near its measured time.
std::vector<FittedConstant> fit_chip(Chip& chip, const std::vector<ValidatedRow*>& rows,
                                     const RunOptions& options, const BatchOptions& batch);

struct Calibration {
  Chip chip;
  std::vector<FittedConstant> constants;
};

// Fits the rows for which the new chip will be used, and leaves them with its predictions.
Calibration calibrate(Validation& validation, const RunOptions& options, const BatchOptions& batch);

// The baseline that a simulator must beat: a launch cost plus bytes over bandwidth.
// Fits a launch cost for each kernel, and the shares of HBM's and L2's bandwidth that a cold and a
// warm run reach, to the rows of one family by the simulator's own loss. Fills in `formula` and
// `formula_held_out`, unless there are too few rows for that to mean anything. For the parts, it
// takes the kernel's commonest block count, and each pipe's median share of the kernel's times.
void fit_formula(const std::vector<ValidatedRow*>& rows);

}  // namespace npusim
