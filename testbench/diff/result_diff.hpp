// Matches the cases of two result files and finds what changed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace npusim {

// What a comparison needs of one row of `run --json`.
struct SavedResult {
  std::string name;
  std::string status;
  std::string error;
  std::string version;
  std::string chip;
  std::string planner;
  std::string plan;  // its base and steps, in a form that can be compared
  std::string ops;   // "Slice + Transpose"
  Cycles cycles = 0;
  double device_us = 0;
  std::int64_t output_bytes = 0;

  bool ok() const { return status == "ok"; }
};

// Takes JSON Lines or a JSON array. Throws, naming `source`, the line and the field.
std::vector<SavedResult> parse_saved_results(std::string_view text, const std::string& source);

enum class Verdict : std::uint8_t {
  same,
  faster,
  slower,  // within the limit
  replanned,
  added,
  mended,
  still_failing,
  // These fail the gate.
  regression,
  missing,
  broken,
};

std::string_view verdict_name(Verdict verdict);
constexpr bool fails_gate(Verdict verdict) { return verdict >= Verdict::regression; }

struct CaseChange {
  std::optional<SavedResult> before;
  std::optional<SavedResult> after;
  Verdict verdict = Verdict::same;
  // Empty unless both are ok, and for a rise from nothing. Cycles of different chips do not
  // compare, so between those it is the change in microseconds.
  std::optional<double> percent;

  const std::string& name() const { return before ? before->name : after->name; }
  bool both_ok() const { return before && after && before->ok() && after->ok(); }
};

struct ResultDiff {
  std::vector<CaseChange> cases;   // in the old file's order, then the new ones
  std::vector<std::string> notes;  // what else differs: chips, versions, planners, sizes
};

// Cases match by name, and those of one name in their order.
ResultDiff diff_results(const std::vector<SavedResult>& before,
                        const std::vector<SavedResult>& after, double max_regression_percent);

}  // namespace npusim
