// A workload at several points, which differ in chip parameters, chips or conditions.
#pragma once

#include <cstddef>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "testbench/run/batch.hpp"
#include "testbench/studies/sweep/grid.hpp"
#include "testbench/studies/sweep/walk.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

struct SweepPlan {
  std::size_t draws = 0;
  bool one_at_a_time = false;
  std::optional<Chip> towards;      // a walk takes the place of the axes
  std::vector<std::string> models;  // of each case; without them, the workload is one model
};

class Sweep {
 public:
  // Throws for an unknown key, chip or value of a condition, and for repeats. A value that only
  // makes a chip invalid is no error here: its rows say why. `build` is a build_hash.
  Sweep(Workload workload, std::vector<SweepAxis> axes, RunOptions options, std::string build,
        SweepPlan plan = {});

  const Workload& workload() const { return workload_; }
  const SweepGrid& grid() const { return grid_; }

  // Its paths are absolute, since it may run in another folder.
  Job job(std::size_t row) const;

  // If the row's values break a rule between parameters, how to move those together, as the tail
  // of its error. Otherwise nothing.
  std::string joint_advice(std::size_t row) const;

  // The result, between the point's values and the hashes that identify the row.
  nlohmann::ordered_json row_to_json(std::size_t row, const Result& result) const;
  // How every row starts.
  std::string row_opening() const;

  struct SavedRow {
    std::size_t number;
    bool error;
  };
  // Throws, saying what differs, unless this sweep would give that very row; but an error is worth
  // nothing, so it need only be from the same case and point.
  SavedRow identify(const nlohmann::json& saved) const;

 private:
  SweepGrid plan_grid(std::vector<SweepAxis> axes) const;
  void hash_points();
  RunOptions options_at(std::size_t point) const;
  // By key; empty where the cases differ.
  std::map<std::string, std::string> values_at(std::size_t point) const;
  void add_design_fields(nlohmann::ordered_json& row, std::size_t point, std::size_t item) const;

  Workload workload_;
  RunOptions options_;
  SweepPlan plan_;
  ChipWalk walk_;
  SweepGrid grid_;
  std::size_t base_point_;
  std::map<std::string, Chip> chips_;  // by the values of "chip"
  // For each point that leaves some keys alone, the values that those have there.
  std::vector<std::map<std::string, std::string>> unmoved_values_;
  std::string build_hash_;
  std::string workload_hash_;
  std::string options_hash_;  // of what all points share
  std::vector<std::string> input_hashes_;
  std::vector<std::string> point_hashes_;
  std::unordered_map<std::string, std::size_t> points_by_hash_;
};

}  // namespace npusim
