// Runs the rows of a sweep that its file still lacks.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "testbench/studies/sweep/sweep.hpp"

namespace npusim {

// The rows whose number leaves the remainder `index` when divided by `count`.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  bool holds(std::size_t row) const { return row % count == index % count; }
};

// Runs jobs as run_batch does. A cluster can stand in for it.
using BatchFunction = std::function<void(std::size_t count, const JobSource&, const BatchOptions&,
                                         const ResultSink&)>;

struct SweepOptions {
  std::string path;  // CSV if it ends in .csv, and otherwise JSON Lines
  Shard shard;
  BatchOptions batch;
  BatchFunction run = run_batch;
  // Told how many rows of the shard are saved and how many are left, before any runs.
  std::function<void(std::size_t saved, std::size_t left)> on_start;
  // Told of each new row once it is saved.
  std::function<void(std::size_t row, const Result&)> on_row;
};

// Saves rows as they finish, and sorts the file at the end. Saved errors run again.
void run_sweep(const Sweep& sweep, const SweepOptions& options);

}  // namespace npusim
