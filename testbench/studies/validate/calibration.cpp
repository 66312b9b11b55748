#include "testbench/studies/validate/calibration.hpp"

#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/validate/row_chips.hpp"

namespace npusim {

Calibration calibrate(Validation& validation, const RunOptions& options,
                      const BatchOptions& batch) {
  Chip chip = chip_to_fit(validation.rows, options);
  std::vector<ValidatedRow*> rows;
  for (ValidatedRow& row : validation.rows) {
    if (use_for(row.item, chip) != ChipUse::none) rows.push_back(&row);
  }
  std::vector<FittedConstant> constants = fit_chip(chip, rows, options, batch);
  for (ValidatedRow* row : rows) {
    for (const FittedConstant& constant : constants) {
      set_parameter(row->chip, constant.key, constant.after);
    }
  }
  resimulate(rows, options, batch);
  return {chip, constants};
}

}  // namespace npusim
