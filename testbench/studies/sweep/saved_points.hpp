// Works out from a sweep's rows which points it has, and which is its base.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "testbench/studies/saved/result_row.hpp"
#include "testbench/studies/saved/saved_file.hpp"
#include "testbench/studies/sweep/grid.hpp"

namespace npusim {

// Older rows do not, and a user may have added a column named like one of those that do.
bool records_design(const nlohmann::json& fields);

class SavedPoints {
 public:
  // Returns the number of the row's point, in the order of their first rows. Takes the varied
  // parameters out of the row's settings.
  std::size_t add(const SavedRecord& record, ResultRow& row);

  // How many the sweep has, which may be more than the rows show; 0 if they do not say.
  std::size_t planned() const { return planned_; }

  struct Arrangement {
    SweepGrid grid;
    std::vector<std::size_t> numbers;  // in the grid, of each point that `add` numbered
    std::optional<std::size_t> base;
  };
  // `keys` are the file's. Throws if the rows are those of several sweeps.
  Arrangement arrange(const std::vector<std::string>& keys, std::size_t cases,
                      std::size_t draws) const;

 private:
  struct Point {
    std::map<std::string, std::string> values;  // of the fields that could be axes, where all agree
    std::string change;
  };

  void read_design(Fields& fields);
  std::vector<SweepAxis> infer_axes(const std::vector<std::string>& keys) const;
  // Empty unless the point moves that axis; in a walk, unless it is the first to.
  std::string value_on(const SweepAxis& axis, const Point& point) const;

  std::vector<Point> points_;
  std::map<std::string, std::size_t> points_by_hash_;
  std::size_t planned_ = 0;
  SweepDesign design_ = SweepDesign::crossed;
  std::vector<SweepAxis> knobs_;  // without values; older rows have none
  std::string base_hash_;
  std::string chip_name_;
};

}  // namespace npusim
