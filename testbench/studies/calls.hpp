// The work of each command, for the command line and for Python. A call guards the files of the
// request, applies --case, hands its results to `show`, and then completes the files asked for.
#pragma once

#include <functional>
#include <span>

#include "testbench/studies/compare/comparison.hpp"
#include "testbench/studies/exec/report.hpp"
#include "testbench/studies/explain/explanation.hpp"
#include "testbench/studies/request.hpp"
#include "testbench/studies/summaries.hpp"
#include "testbench/studies/sweep/saved_sweep.hpp"
#include "testbench/studies/validate/fit.hpp"
#include "testbench/studies/validate/replay.hpp"

namespace npusim {

template <class... Results>
using Show = std::function<void(const Results&...)>;

void plan_workload(Workload workload, const Request& request, const Show<Case, Result>& show);

// `finish` is called after the last case.
void run_workload(Workload workload, const Request& request, const Show<Case, Result>& show,
                  const Show<>& finish);

// Shows each case alone, or beside the second of two, `other`'s, or itself under --versus.
void explain_workload(const Workload& workload, std::optional<Workload> other,
                      const Request& request, const Show<std::span<const Explanation>>& show);

void compare_workload(Workload workload, const Request& request, const Show<Comparison>& show);

// Shows what --out then holds, and how many rows the whole sweep has.
void sweep_workloads(const std::vector<Workload>& workloads, const Request& request,
                     const Show<SavedSweep, std::size_t>& show);

// Of the rows that any release saved.
void report_file(const Request& request, const Show<SavedReport>& show);

// Returns the program's exit status, or 1 after a fault.
int exec_program(const Request& request, const Show<ProgramRun>& show);

void validate_file(const Request& request,
                   const Show<Validation, std::vector<FittedConstant>>& show);

// validate, with --replay.
void replay_file(const Request& request, const Show<Replay>& show);

}  // namespace npusim
