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
  bool aloud = false;  // log how many rows were saved before, and what fails
};

// Saves rows as they finish, and sorts the file at the end. Saved errors run again.
void run_sweep(const Sweep& sweep, const SweepOptions& options);

}  // namespace npusim
