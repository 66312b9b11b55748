// Planners side by side: what each costs on every view of a workload, and in all.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testbench/run/batch.hpp"
#include "testbench/studies/saved/footnotes.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

inline constexpr std::array default_planners{"cann",       "as-strided", "tuned",
                                             "best-stock", "fused",      "best"};

struct CompareOptions {
  // Gains count from the first. None means the default ones, and any others that cases name.
  std::vector<std::string> planners;
  RunOptions run;                 // its planner is ignored
  bool matmul_operands = false;   // count them in the totals
  bool counted_only = false;      // do not even simulate the operands that the totals leave out
  std::optional<double> step_us;  // the duration of the model's step, to give times as its share
  std::int64_t draws = 0;         // of the uncertain constants, besides the nominal run

  // Whether the totals take the case, if it runs.
  bool counts(const Case& item) const { return matmul_operands || !item.matmul_operand; }
};

// Device time saved against the first planner; negative for a loss.
struct Gain {
  double launches_us = 0;    // empty launches that no longer happen
  double bytes_us = 0;       // bytes that no longer move, at the chip's peak rates
  double kernel_us = 0;      // the rest: set-up, and how near the peak the kernels run
  double unmeasured_us = 0;  // of all three, what involves a kernel never measured on a real chip

  double us() const { return launches_us + bytes_us + kernel_us; }
};

// For one use of a view; in a total, summed over all uses.
struct Figures {
  double device_us = 0;
  double copy_us = 0;
  double stand_in_us = 0;
  double queued_us =
      0;  // with calls queued back to back: the slower of host and device; a step's span
  double launches = 0;
  double hbm_bytes = 0;
  std::int64_t workspace_bytes = 0;  // in a total, the largest
  double unmeasured_us = 0;          // the part of device_us in such kernels
  double best_us = 0;                // of the fastest planner compared
  double bound_us = 0;               // one empty launch plus the bytes that must move
  double copy_bound_us = 0;          // the part of that in the copies
  Gain gain;
  double first_device_us = 0;  // these three are the first planner's
  double first_copy_us = 0;
  double first_queued_us = 0;

  // Empty when there is nothing to divide by.
  std::optional<double> over_best() const;
  std::optional<double> over_bound() const;
  std::optional<double> copy_over_bound() const;
  std::optional<double> copy_share() const;  // of device_us
};

// A time by which planners are ranked.
struct ComparedTime {
  std::string_view prefix;  // of its fields in rows
  std::string_view noun;
  double Figures::* us;
  double Figures::* first_us;

  // Over the first planner. Empty if this one takes no time.
  std::optional<double> speedup(const Figures& figures) const;
};

inline constexpr ComparedTime device_time{"", "device time", &Figures::device_us,
                                          &Figures::first_device_us};
inline constexpr ComparedTime copy_time{"copy_", "time in copies", &Figures::copy_us,
                                        &Figures::first_copy_us};
inline constexpr ComparedTime queued_time{"queued_", "queued time", &Figures::queued_us,
                                          &Figures::first_queued_us};
inline constexpr std::array compared_times{device_time, copy_time, queued_time};

// One planner on one view.
struct Outcome : ResultRow {
  Plan plan;
  Figures figures;
  double launch_floor_us = 0;  // the two parts of the plan's own lower bound
  double byte_floor_us = 0;
  bool has_unmeasured_copy = false;
};

// Null if all are ok.
const Outcome* first_failure(const std::vector<Outcome>& outcomes);

struct ComparedView {
  Case item;
  std::vector<Outcome> outcomes;  // one for each planner
  bool counted = false;           // in the totals: it ran everywhere, and is no skipped operand
  // The same in each draw from 1 on, if it is counted. A sequence's lack their plans and kernels.
  std::vector<std::vector<Outcome>> draws;

  bool ok() const;
  // What the first planner loses to the fastest, over all uses.
  double loss_us() const;
};

struct DrawnTotals {
  // One for each planner; none if a counted case failed, since the rest would pass for a gain.
  std::vector<Figures> totals;
  Status status = Status::ok;  // these two are of the first such case
  std::string error;
};

struct Comparison {
  std::string workload;
  CompareOptions options;
  std::vector<ComparedView> views;    // in input order
  std::vector<Figures> totals;        // one for each planner
  std::int64_t skipped_operands = 0;  // not among the views; see `counted_only`
  std::vector<DrawnTotals> draws;     // from 1 on

  // The counted lone cases with a positive measure, largest first.
  std::vector<const ComparedView*> losing_views(std::size_t at_most) const;
  std::vector<const ComparedView*> costliest_views(std::size_t at_most) const;
  // Whether any counted case is a sequence of several entries.
  bool has_steps() const;
  std::int64_t failed_views() const;
  std::int64_t operands_left_out() const;
  Footnotes footnotes() const;  // of the nominal run
  int exit_code() const;
};

// Simulates equal cases and equal plans once. Throws for an unknown or repeated planner; what goes
// wrong with a case is in its outcomes.
Comparison compare_planners(const Workload& workload, CompareOptions options,
                            const BatchOptions& batch);

// For callers that ran the cases themselves.
Outcome outcome_of(const Case& item, const Result& result, const RunOptions& options);
Comparison tally(std::string workload, CompareOptions options, std::vector<ComparedView> views);

}  // namespace npusim
