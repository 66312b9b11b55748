// A workload crossed with values of chip parameters, chips and conditions.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "testbench/run/batch.hpp"
#include "testbench/studies/sweep/grid.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

class Sweep {
 public:
  // Throws for an unknown key, chip or value of a condition, and for repeats. A value that only
  // makes a chip invalid is no error here: its rows say why. `build` is a build_hash.
  Sweep(Workload workload, std::vector<SweepAxis> axes, RunOptions options, std::string build,
        std::size_t draws = 0);

  const Workload& workload() const { return workload_; }
  const SweepGrid& grid() const { return grid_; }

  // Its paths are absolute, since it may run in another folder.
  Job job(std::size_t row) const;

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
  RunOptions options_at(std::size_t point) const;

  Workload workload_;
  SweepGrid grid_;
  RunOptions options_;
  std::vector<Chip> chips_;  // the values of the "chip" axis
  std::string build_hash_;
  std::string workload_hash_;
  std::string options_hash_;  // of what all points share
  std::vector<std::string> input_hashes_;
  std::vector<std::string> point_hashes_;
  std::unordered_map<std::string, std::size_t> points_by_hash_;
};

}  // namespace npusim
