// Matches the cases of two result files and finds what changed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/studies/saved/result_row.hpp"

namespace npusim {

// Throws, naming `source`, the line and the field.
std::vector<ResultRow> parse_saved_results(std::string_view text, const std::string& source);

enum class Verdict : std::uint8_t {
  same,
  faster,
  slower,  // within the limit
  replanned,
  added,
  mended,
  unchecked,      // it had wrong bytes, and now none were compared
  still_failing,  // in the same way
  // These fail the gate.
  regression,
  missing,
  broken,
};

std::string_view verdict_name(Verdict verdict);
constexpr bool fails_gate(Verdict verdict) { return verdict >= Verdict::regression; }

struct CaseChange {
  std::optional<ResultRow> before;
  std::optional<ResultRow> after;
  Verdict verdict = Verdict::same;
  // Empty unless both are ok, and for a rise from nothing. Cycles of different chips do not
  // compare, so between those it is the change in microseconds.
  std::optional<double> percent;

  const std::string& name() const { return before ? before->name : after->name; }
  bool both_ok() const { return before && after && before->ok() && after->ok(); }
};

struct ResultDiff {
  std::vector<CaseChange> cases;   // in the old file's order, then the new ones
  std::vector<std::string> notes;  // what else differs: the conditions, and the work
  // Weighted by count, over the cases that are ok in both and, unless all are, no matmul operands.
  std::int64_t totalled_cases = 0;
  double before_us = 0;
  double after_us = 0;
  double before_total_us = 0;  // with the host's costs
  double after_total_us = 0;
};

// Cases match by name, and those of one name by their content or, failing that, their order.
ResultDiff diff_results(const std::vector<ResultRow>& before, const std::vector<ResultRow>& after,
                        double max_regression_percent);

struct DiffReport {
  std::string text;  // for a terminal
  std::string html;
  std::string line_rows;  // JSON Lines: the change by line of the model
  bool failed = false;    // a case is slower than allowed, is missing, or newly fails
};

DiffReport diff_report(const std::vector<ResultRow>& before, const std::vector<ResultRow>& after,
                       double max_regression_percent);
DiffReport diff_files(const std::string& old_path, const std::string& new_path,
                      double max_regression_percent);

}  // namespace npusim
