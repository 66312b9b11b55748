#include "testbench/studies/explain/counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace npusim {
namespace {

using Figure = KernelRun::Figure;

Figure quotient(double part, double whole, double scale = 1) {
  return whole > 0 ? Figure(scale * part / whole) : std::nullopt;
}

Figure percent_of(double part, double whole) { return quotient(part, whole, 100); }

template <class Pick>
Figure pipe_percent(const TaskRecord& record, isa::Pipe pipe, Pick pick) {
  double cycles = 0;
  double whole = 0;
  for (const CoreCounters& core : record.cores) {
    if (!isa::has_pipe(core.kind, pipe)) continue;
    cycles += pick(core.pipes[isa::index_of(pipe)]);
    whole += record.duration();
  }
  return percent_of(cycles, whole);
}

using RunRef = const KernelRun&;

Figure on_cores(RunRef run, double figure) {
  return run.record().cores.empty() ? std::nullopt : Figure(figure);
}

constexpr std::array<Counter, 22> declared_counters{{
    {{"time", "us", "From the task's start to its end, as the profiler reports it"},
     [](RunRef r) { return Figure(r.kernel.us); }},
    {{"cores used", "cores", "Cores that ran a block"},
     [](RunRef r) { return Figure(r.record().cores.size()); }},
    {{"cores with work", "cores", "Those of them that stored a part of the result"},
     [](RunRef r) { return on_cores(r, r.working_cores()); }},
    {{"cores active", "%",
      "Share of the time that such a core had a block; the rest is launch and tail"},
     [](RunRef r) { return r.active_percent(); }},
    {{"core imbalance", "%", "How much longer the busiest core worked than the average one"},
     [](RunRef r) { return r.imbalance_percent(); }},
    {{"waiting for code", "us", "How long the average core waited for its instruction cache"},
     [](RunRef r) { return on_cores(r, r.kernel.fetch_us); }},
    {{"turns at code", "us", "How long L2 took to serve the cores their code, one after another"},
     [](RunRef r) { return on_cores(r, r.chip.to_us(r.record().code_turns.cycles)); }},
    {{"turns at tiling", "us", "The same, for arguments and tiling data"},
     [](RunRef r) { return on_cores(r, r.chip.to_us(r.record().argument_turns.cycles)); }},
    {{"useful reads", "B", "The source bytes that the result depends on"},
     [](RunRef r) { return Figure(r.useful_read_bytes()); }},
    {{"loaded", "B", "What the loads asked for, with gaps and repeats"},
     [](RunRef r) { return Figure(r.record().reads.bytes); }},
    {{"read from L2", "B", "The same, rounded up to whole sectors"},
     [](RunRef r) { return Figure(r.record().reads.l2_bytes); }},
    {{"fetched from HBM", "B", "Whole lines, for the reads that missed L2"},
     [](RunRef r) { return Figure(r.record().reads.hbm_bytes); }},
    {{"mean read burst", "B", "Bytes that a load takes from consecutive addresses"},
     [](RunRef r) { return r.read_burst_bytes(); }},
    {{"L2 read hits", "%", "Read requests whose line was in L2"},
     [](RunRef r) { return percent_of(r.record().reads.l2_hits, r.record().reads.requests); }},
    {{"useful writes", "B", "What the stores wrote"},
     [](RunRef r) { return Figure(r.record().writes.bytes); }},
    {{"written to L2", "B", "The same, rounded up to whole sectors"},
     [](RunRef r) { return Figure(r.record().writes.l2_bytes); }},
    {{"written back to HBM", "B", "Older lines that made way for those that it turned dirty"},
     [](RunRef r) { return Figure(r.record().writes.hbm_bytes); }},
    {{"mean write burst", "B", "Bytes that a store puts at consecutive addresses"},
     [](RunRef r) { return r.write_burst_bytes(); }},
    {{"HBM traffic", "GB/s", "Fetches and write-backs over the kernel's time"},
     [](RunRef r) { return r.hbm_gb_per_s(); }},
    {{"HBM busy", "%", "Share of the time that an average channel was occupied"},
     [](RunRef r) { return percent_of(r.record().hbm_busy_cycles, r.record().duration()); }},
    {{"L2 busy", "%", "Share of the time that an average slice was occupied"},
     [](RunRef r) { return percent_of(r.record().l2_busy_cycles, r.record().duration()); }},
    {{"bank conflicts", "%", "Share of the vector pipe's busy time lost to conflicts in UB"},
     [](RunRef r) { return r.bank_conflict_percent(); }},
}};

std::string reference_table(std::string_view title, std::span<const Meaning> meanings) {
  std::string text = fmt::format("| {} | Unit | Meaning |\n|---|---|---|\n", title);
  for (const Meaning& meaning : meanings) {
    text += fmt::format("| `{}` | {} | {} |\n", meaning.name, meaning.unit, meaning.description);
  }
  return text;
}

}  // namespace

std::int64_t KernelRun::working_cores() const {
  return std::ranges::count_if(record().cores, [](const CoreCounters& core) {
    const auto busy = [&](isa::Pipe pipe) { return core.pipes[isa::index_of(pipe)].busy > 0; };
    return busy(isa::Pipe::mte3) || busy(isa::Pipe::fix) || core.ran_threads();
  });
}

std::int64_t KernelRun::useful_read_bytes() const {
  return std::min(record().reads.bytes, needed_elements(step.op) * element_bytes(step.dtype));
}

Figure KernelRun::active_percent() const {
  double active = 0;
  for (const CoreCounters& core : record().cores) active += core.active;
  return percent_of(active, static_cast<double>(record().duration()) * record().cores.size());
}

Figure KernelRun::fetch_factor() const {
  return quotient(record().reads.hbm_bytes, useful_read_bytes());
}

Figure KernelRun::read_burst_bytes() const {
  return quotient(record().reads.bytes, record().reads.bursts);
}

Figure KernelRun::write_burst_bytes() const {
  return quotient(record().writes.bytes, record().writes.bursts);
}

Figure KernelRun::hbm_gb_per_s() const {
  return quotient(record().reads.hbm_bytes + record().writes.hbm_bytes, kernel.us, 1e-3);
}

Figure KernelRun::imbalance_percent() const {
  double most = 0;
  double sum = 0;
  for (const CoreCounters& core : record().cores) {
    most = std::max<double>(most, core.active);
    sum += core.active;
  }
  return percent_of(most * record().cores.size() - sum, sum);
}

Figure KernelRun::bank_conflict_percent() const {
  Cycles busy = 0;
  for (const CoreCounters& core : record().cores) {
    busy += core.pipes[isa::index_of(isa::Pipe::vector)].busy;
  }
  return percent_of(record().bank_conflict_cycles, busy);
}

Figure KernelRun::busy_percent(isa::Pipe pipe) const {
  return pipe_percent(record(), pipe, [](const PipeCounters& counters) { return counters.busy; });
}

Figure KernelRun::stalled_percent(isa::Pipe pipe, std::optional<Stall> cause) const {
  return pipe_percent(record(), pipe, [&](const PipeCounters& counters) {
    return cause ? counters.stalled_by.at(index_of(*cause)) : counters.stalled();
  });
}

Figure KernelRun::idle_percent(isa::Pipe pipe) const {
  return pipe_percent(record(), pipe, [&](const PipeCounters& counters) {
    return record().duration() - counters.busy - counters.stalled();
  });
}

std::span<const Counter> kernel_counters() { return declared_counters; }

std::string figure_text(Figure figure, std::string_view unit) {
  if (!figure) return "-";
  if (unit == "B") return format_bytes(std::llround(*figure));
  if (unit == "%") return fmt::format("{:.0f}%", *figure);
  if (unit == "us") return fmt::format("{:.2f} us", *figure);
  if (unit == "cores") return fmt::format("{:.0f}", *figure);
  return fmt::format("{:.{}f} {}", *figure, *figure < 10 ? 2 : 0, unit);
}

std::string counter_reference() {
  std::vector<Meaning> of_kernels;
  of_kernels.reserve(declared_counters.size());
  for (const Counter& counter : declared_counters) of_kernels.push_back(counter.meaning);
  return fmt::format(
      "{}\n{}\n{}\n{}\n{}", reference_table("Kernel counter", of_kernels),
      reference_table("Pipe time", std::array{busy_meaning, stalled_meaning, idle_meaning}),
      reference_table("Stall", stall_meanings), reference_table("Timeline graph", graph::all),
      reference_table("Waveform signal", wire::all));
}

}  // namespace npusim
