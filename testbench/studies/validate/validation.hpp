// Simulates measured cases with a cold and a warm L2, and keeps both beside the measurement.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/run/batch.hpp"
#include "testbench/studies/validate/measurements.hpp"
#include "testbench/studies/validate/parts.hpp"
#include "testbench/studies/validate/score.hpp"

namespace npusim {

// What the profiler reports beside a duration, by the keys of Measurement::values.
inline constexpr std::array<std::string_view, 6> counter_keys = {
    "blocks", "core_us", "scalar_us", "vector_us", "mte2_us", "mte3_us"};

struct ValidatedRow {
  Case item;
  Chip chip;
  Conditions conditions;             // with the L2 state in which the row is scored
  std::vector<std::string> notes;    // what was assumed, beyond the measurement's own
  std::string kernel;                // a view's kernels are joined by "+"
  std::optional<Evidence> evidence;  // the weakest of its kernels'
  std::map<std::string, Evidence> evidence_by_kernel;
  std::int64_t elements = 0;     // of the result
  std::int64_t moved_bytes = 0;  // the least that must be read and written
  double measured_us = 0;

  Prediction simulated;
  std::optional<Prediction> formula;  // see fit_formula

  // After a fit: from constants that were fitted without this row's fold.
  std::optional<Prediction> held_out;
  std::optional<Prediction> formula_held_out;

  // The parts of those predictions, with the nearer L2 state; empty where they are.
  Parts counters, held_out_parts, formula_parts, formula_held_out_parts;

  // What it is scored with: its chip's family, apart from which the AI CPU stands.
  std::string group() const {
    return chip.family + (item.measured.unit == "ai_cpu" ? " AI CPU" : "");
  }
  Trial trial(const Prediction& predicted) const { return {measured_us, predicted, item.l2}; }
};

struct Validation {
  std::string name;
  std::vector<ValidatedRow> rows;  // in input order
  std::vector<SkippedRow> skipped;
  std::optional<ProfiledChip> profiled;
  ExitStatus status;
};

// Rows that cannot be simulated, or have no measured time, join the skipped ones. For a profile,
// `options.chip` must be the one that reading it gave.
Validation validate(const Measurements& measurements, const RunOptions& options,
                    const BatchOptions& batch);

// Renews the predictions of rows whose chips have changed. Throws if one fails.
void resimulate(const std::vector<ValidatedRow*>& rows, const RunOptions& options,
                const BatchOptions& batch);

// A remark if a launch is simulated on another kind of unit than it ran on; else empty.
std::string unit_mismatch(bool ran_on_ai_cpu, const Result& simulated);

// Times the row's case alone, on a chip of the caller's choice.
Job timing_job(const ValidatedRow& row, const RunOptions& options, const Chip& chip, L2State l2);

struct Fold {
  std::vector<ValidatedRow*> training;
  std::vector<ValidatedRow*> held_out;
};

// Five folds, or fewer for lack of rows. Rows of one kernel and element count are held out
// together; such groups are dealt in order of size, so each fold has its part of every kernel.
std::vector<Fold> make_folds(const std::vector<ValidatedRow*>& rows);

// The rows of each group.
std::map<std::string, std::vector<ValidatedRow*>> by_group(std::vector<ValidatedRow>& rows);

}  // namespace npusim
