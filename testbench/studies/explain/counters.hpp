// The figures that describe one kernel, each declared once with its unit and description.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "npu_model/chip/chip.hpp"
#include "npu_model/counter_meanings.hpp"
#include "testbench/run/result.hpp"

namespace npusim {

// A kernel with the chip that ran it. Figures are empty where they would divide by nothing.
struct KernelRun {
  using Figure = std::optional<double>;

  const KernelResult& kernel;
  const Step& step;
  const Chip& chip;
  LaunchMode mode;
  const Provenance& from;

  const TaskRecord& record() const { return kernel.record; }

  // Those that stored something. Some kernels launch the others too.
  std::int64_t working_cores() const;
  // The source bytes that the result depends on, which may be fewer than the loads took.
  std::int64_t useful_read_bytes() const;
  // Bytes fetched from HBM for each useful one.
  Figure fetch_factor() const;
  Figure read_burst_bytes() const;
  Figure write_burst_bytes() const;
  Figure hbm_gb_per_s() const;
  Figure imbalance_percent() const;
  Figure active_percent() const;
  // Of the vector pipe's busy time.
  Figure bank_conflict_percent() const;

  // Shares of the kernel's duration, averaged over the cores that have the pipe.
  Figure busy_percent(isa::Pipe pipe) const;
  Figure stalled_percent(isa::Pipe pipe, std::optional<Stall> cause = std::nullopt) const;
  Figure idle_percent(isa::Pipe pipe) const;
};

struct Counter {
  Meaning meaning;
  KernelRun::Figure (*read)(const KernelRun&);
};

std::span<const Counter> kernel_counters();

// Busy, stalled and idle, which add up to the whole.
inline constexpr Meaning busy_meaning{"busy", "%", "The pipe has an instruction in flight"};
inline constexpr Meaning stalled_meaning{"stalled", "%", "It has an instruction that must wait"};
inline constexpr Meaning idle_meaning{"idle", "%", "It has no instruction, or the core no block"};

// With its unit, such as "4.5 MiB" or "12%"; "-" for no figure.
std::string figure_text(KernelRun::Figure figure, std::string_view unit);

// Markdown tables of every counter, stall, graph and signal.
std::string counter_reference();

}  // namespace npusim
