// Fits a chip to a validation's rows.
#pragma once

#include <vector>

#include "testbench/studies/validate/fit.hpp"

namespace npusim {

struct Calibration {
  Chip chip;
  std::vector<FittedConstant> constants;
};

// Fits the rows for which the new chip will be used, and leaves them with its predictions.
Calibration calibrate(Validation& validation, const RunOptions& options, const BatchOptions& batch);

}  // namespace npusim
