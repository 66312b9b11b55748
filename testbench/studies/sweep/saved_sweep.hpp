// A sweep as its rows show it. Its summary comes from nothing else, so any release's rows give one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "testbench/studies/saved/footnotes.hpp"
#include "testbench/studies/saved/saved_file.hpp"
#include "testbench/studies/sweep/grid.hpp"
#include "testbench/studies/sweep/limits.hpp"
#include "testbench/studies/sweep/models.hpp"
#include "testbench/studies/sweep/saved_points.hpp"

namespace npusim {

struct SweepTimes {
  double device_us = 0;
  double total_us = 0;
  double copy_us = 0;

  bool operator==(const SweepTimes&) const = default;
};

struct SweepCell {
  std::optional<Status> status;  // empty while the row is missing
  SweepTimes times;
  Cycles cycles = 0;  // a spreadsheet may have rounded the times

  bool operator==(const SweepCell&) const = default;
};

struct SweepCase {
  std::int64_t count = 1;
  bool matmul_operand = false;
  std::string model;  // empty while the case has no row
};

// What only the nominal rows are asked.
struct SweepDetails {
  RowLimits limits;
  std::int64_t bytes_in_flight = 0;  // 0 if unrecorded
};

struct SavedSweep {
  SweepGrid grid;
  std::vector<SweepCase> cases;
  std::vector<SweepCell> cells;      // by row number
  Footnotes footnotes;               // of the nominal rows
  std::vector<std::string> remarks;  // on rows that failed, or that several builds wrote

  std::map<std::size_t, SweepDetails> details;  // by row number
  std::optional<std::size_t> base = 0;          // empty until the rows show which point it is
  std::string base_chip;                        // its name, if all cases have the same
  std::string base_conditions;                  // likewise
  std::string last_chip;  // likewise of the last point, unless the base has that name too

  std::size_t planned_rows = 0;  // more than `cells` if the rows do not show all values yet

  bool finished() const { return saved_rows() >= std::max(planned_rows, cells.size()); }
  std::size_t saved_rows() const;
};

// Gathers a file's rows, in any order.
class SweepReader {
 public:
  void add(const SavedRecord& record);
  // Throws if the rows are those of several sweeps.
  SavedSweep finish(const SavedLayout& layout) const;

 private:
  struct Rows {
    std::map<std::pair<std::size_t, std::size_t>, SweepCell> cells;  // by draw and case
    std::map<std::size_t, SweepDetails> details;                     // by case
    std::set<std::string> chips, conditions;
  };

  std::vector<SweepCase> cases_with_models() const;

  std::string identity_;  // what all rows of one sweep share
  std::size_t case_count_ = 0;
  std::size_t draw_count_ = 0;
  std::map<std::size_t, SweepCase> cases_;
  std::map<std::size_t, CaseName> names_;
  SavedPoints points_;
  std::vector<Rows> rows_;  // of each of those
  std::set<std::string> builds_;
  std::string first_failure_;
  Footnotes footnotes_;
};

SavedSweep load_sweep(const std::string& path);

}  // namespace npusim
