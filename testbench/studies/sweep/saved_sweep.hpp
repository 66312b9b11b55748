// A sweep as its rows show it. Its summary comes from nothing else, so any release's rows give one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "testbench/studies/saved/footnotes.hpp"
#include "testbench/studies/saved/saved_file.hpp"
#include "testbench/studies/sweep/grid.hpp"

namespace npusim {

struct SweepTimes {
  double device_us = 0;
  double total_us = 0;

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
};

struct SavedSweep {
  SweepGrid grid;
  std::vector<SweepCase> cases;
  std::vector<SweepCell> cells;      // by row number
  Footnotes footnotes;               // of the nominal rows
  std::vector<std::string> remarks;  // on rows that failed, or that several builds wrote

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
  struct Point {
    std::map<std::string, std::string> values;  // of the fields that could be axes, where all agree
    std::map<std::pair<std::size_t, std::size_t>, SweepCell> cells;  // by draw and case
  };

  std::vector<SweepAxis> find_axes(const std::vector<std::string>& keys) const;

  std::string identity_;  // what all rows of one sweep share
  std::size_t planned_points_ = 0;
  std::size_t case_count_ = 0;
  std::size_t draw_count_ = 0;
  std::map<std::size_t, SweepCase> cases_;
  std::vector<Point> points_;
  std::map<std::string, std::size_t> points_by_hash_;
  std::set<std::string> builds_;
  std::string first_failure_;
  Footnotes footnotes_;
};

SavedSweep load_sweep(const std::string& path);

// The conditions, a table of the points, each axis's effect, and what the totals leave out.
std::string sweep_text(const SavedSweep& sweep, bool count_matmul_operands);

// The same, with the ranking drawn and a chart of time against each axis.
std::string sweep_html(const SavedSweep& sweep, bool count_matmul_operands,
                       const std::string& name);

}  // namespace npusim
