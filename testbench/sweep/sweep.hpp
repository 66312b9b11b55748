// A workload crossed with values of chip parameters, chips, planners and L2 states.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "testbench/run/batch.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

struct SweepAxis {
  std::string key;  // a chip parameter, "chip", "planner" or "l2"
  std::vector<std::string> values;
};

// A point is one value for each axis; the last axis changes fastest. A row is one case at one
// point, and rows are numbered point by point.
class Sweep {
 public:
  // Throws for an unknown key, chip, planner or L2 state, and for repeats. A value that only makes
  // a chip invalid is no error here: its rows say why.
  Sweep(Workload workload, std::vector<SweepAxis> axes, RunOptions options);

  const Workload& workload() const { return workload_; }
  const std::vector<SweepAxis>& axes() const { return axes_; }
  std::size_t point_count() const { return point_ids_.size(); }
  std::size_t case_count() const { return workload_.cases.size(); }
  std::size_t row_count() const { return point_count() * case_count(); }

  // For each axis, the index of the point's value.
  std::vector<std::size_t> choices(std::size_t point) const;
  // "ub.kib=96 planner=cann".
  std::string describe(std::size_t point) const;

  Job job(std::size_t row) const;

  // The result, after the names that identify the row and the point's values.
  nlohmann::ordered_json row_to_json(std::size_t row, const Result& result) const;
  // The field of a row that holds an axis's value: its key, but "base_chip" for "chip".
  static std::string field_of(const SweepAxis& axis);

  // Hashes of all that decides a row's content, for resuming.
  const std::string& workload_id() const { return workload_id_; }
  std::optional<std::size_t> find_point(const std::string& id) const;

 private:
  void check_axis(SweepAxis& axis);
  RunOptions options_at(std::size_t point) const;

  Workload workload_;
  std::vector<SweepAxis> axes_;
  RunOptions options_;
  std::vector<Chip> chips_;  // the values of the "chip" axis
  std::string workload_id_;
  std::vector<std::string> point_ids_;
  std::unordered_map<std::string, std::size_t> points_by_id_;
};

}  // namespace npusim
