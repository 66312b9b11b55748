// What limits one case, in words.
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/run/bound.hpp"
#include "testbench/studies/explain/explanation.hpp"
#include "testbench/studies/explain/wording.hpp"

namespace npusim {
namespace {

// A resource that is in use for less of the time than this is not what holds a kernel back.
constexpr double limiting_share = 0.5;
// A core writes less than this in the time that it takes to start a few others.
constexpr std::int64_t least_shared_bytes = 32 * kib;
constexpr double least_saving_percent = 5;

std::string hbm_reason(const KernelRun& run) {
  const Traffic& reads = run.record().reads;
  if (run.fetch_factor() > notable_ratio) {
    const std::string cause =
        reads.bytes > notable_ratio * run.useful_read_bytes()
            ? "its loads take in the gaps between the elements"
            : fmt::format("bursts of {} use only part of each {} {}",
                          bytes_text(run.read_burst_bytes()), format_bytes(run.chip.fill_bytes()),
                          run.chip.l2_sectored ? "sector" : "line");
    return fmt::format("{}, so it fetches {} to use {}", cause, format_bytes(reads.hbm_bytes),
                       format_bytes(run.useful_read_bytes()));
  }
  return fmt::format("it moves {} of a peak of {:.0f} GB/s, and wastes little of it",
                     figure_text(run.hbm_gb_per_s(), "GB/s"), run.chip.hbm_gb_per_s);
}

std::string l2_reason(const KernelRun& run) {
  const TaskRecord& record = run.record();
  const std::int64_t bytes = record.reads.l2_bytes + record.writes.l2_bytes;
  const double sectors_us = static_cast<double>(bytes) / run.chip.l2_gb_per_s / 1e3;
  if (record.l2_busy_cycles / run.chip.clock_mhz > 2 * sectors_us) {
    return "most of that goes to writes of part of a 32-byte block, or to turns at shared lines";
  }
  return fmt::format("it serves {} in whole sectors for {} of useful reads and writes",
                     format_bytes(bytes),
                     format_bytes(run.useful_read_bytes() + record.writes.bytes));
}

std::string move_reason(const KernelRun& run, isa::Pipe pipe) {
  const bool loads = pipe == isa::Pipe::mte2;
  const Traffic& traffic = loads ? run.record().reads : run.record().writes;
  const std::string_view verb = loads ? "reads" : "writes";
  const auto of_pipe = [&](const CoreCounters& core) { return core.pipes[isa::index_of(pipe)]; };
  const PipeCounters busiest = std::ranges::max(run.record().cores | std::views::transform(of_pipe),
                                                {}, &PipeCounters::busy);
  if (2 * busiest.paced >= busiest.busy) {
    return fmt::format("it {} by so many separate moves that starting them takes a core {:.2f} us",
                       verb, run.chip.to_us(busiest.paced));
  }
  const std::int64_t burst_bytes = traffic.bytes / std::max<std::int64_t>(traffic.bursts, 1);
  const std::int64_t cores = std::ssize(run.record().cores);
  if (loads && 2 * run.record().nddma_cycles >= busiest.busy * cores) {
    return fmt::format(
        "its N-dimensional engine lays runs into the buffer for {:.2f} us a core, and counts each "
        "as at least {}",
        run.chip.to_us(run.record().nddma_cycles / cores),
        format_bytes(run.chip.nddma_least_run_bytes));
  }
  const std::int64_t requests = ceil_div(traffic.requests, cores);
  if (requests <= run.chip.dma_outstanding_requests) {
    return fmt::format("each core {} only {}, so it mostly waits out the latency of memory", verb,
                       format_bytes(traffic.bytes / cores));
  }
  if (burst_bytes < run.chip.l2_line_bytes) {
    return fmt::format("it {} in bursts of only {}, which takes {} requests a core", verb,
                       format_bytes(burst_bytes), requests);
  }
  return fmt::format("each of {} {} {}, at the pace of its own port and its requests in flight",
                     cores == 1 ? "its 1 core" : fmt::format("{} cores", cores), verb,
                     format_bytes(traffic.bytes / cores));
}

std::string window_reason(const KernelRun& run) {
  const TaskRecord& record = run.record();
  const auto waits = [&](isa::Pipe pipe) { return record.window_waits[isa::index_of(pipe)]; };
  const bool loads = waits(isa::Pipe::mte2) >= waits(isa::Pipe::mte3) + waits(isa::Pipe::fix);
  const Traffic& traffic = loads ? record.reads : record.writes;
  const std::int64_t each = traffic.bytes / std::max<std::int64_t>(traffic.requests, 1);
  const std::int64_t requests = run.chip.dma_outstanding_requests;
  return fmt::format("a core {} with at most {} requests under way, which at {} each is only {}",
                     loads ? "reads" : "writes", requests, format_bytes(each),
                     format_bytes(requests * each));
}

std::string vector_reason(const KernelRun& run) {
  if (std::ranges::any_of(run.record().cores, &CoreCounters::ran_threads)) {
    return "its threads each find, load and store one element at a time";
  }
  std::string reason = "it works through every element in the unified buffer";
  if (run.bank_conflict_percent() < notable_percent) return reason;
  return fmt::format("{}, and bank conflicts take {} of that", reason,
                     figure_text(run.bank_conflict_percent(), "%"));
}

std::string scalar_reason(const KernelRun& run) {
  return fmt::format("set-up, address arithmetic and issue take {:.2f} us on each core",
                     run.kernel.mean_busy_cycles(isa::Pipe::scalar) / run.chip.clock_mhz);
}

std::string cores_text(std::int64_t cores) { return counted(cores, "core"); }

// What a launch spends before its cores can load anything.
std::string start_up_reason(const KernelRun& run) {
  const TaskRecord& record = run.record();
  const double code_us = run.chip.to_us(record.code_turns.cycles);
  const double tiling_us = run.chip.to_us(record.argument_turns.cycles);
  return fmt::format(
      "L2 serves {} one request at a time, so of {:.2f} us, {}{:.2f} go to reading {}",
      cores_text(std::ssize(record.cores)), run.kernel.us,
      code_us > 0 ? fmt::format("{:.2f} go to fetching code, and ", code_us) : "", tiling_us,
      launch_data(run));
}

std::string ai_cpu_sentence(const KernelRun& run, std::string_view part) {
  return fmt::format(
      "{}{} runs on the AI CPU{}{}. That takes {} us to start, and {} ns for each element, by a "
      "formula.",
      run.kernel.op, part, run.kernel.remark.empty() ? "" : ", since ", run.kernel.remark,
      run.chip.ai_cpu_start_us, run.chip.ai_cpu_element_ns);
}

std::string dma_reason(const KernelRun& run) {
  if (!std::holds_alternative<op::TensorMove>(run.step.op)) return "no core takes part in the copy";
  return fmt::format("a plain copy of up to {} goes there, and to no core",
                     format_bytes(run.chip.link_small_copy_bytes));
}

struct Limit {
  std::string name;
  std::string reason;
};

Limit limit_of(const KernelRun& run, Bound resource) {
  switch (resource) {
    case Bound::hbm: return {"HBM bandwidth", hbm_reason(run)};
    case Bound::l2: return {"L2", l2_reason(run)};
    case Bound::mte2: return {"its loads on MTE2", move_reason(run, isa::Pipe::mte2)};
    case Bound::mte3: return {"its stores on MTE3", move_reason(run, isa::Pipe::mte3)};
    case Bound::fix: return {"its stores on FIXP", move_reason(run, isa::Pipe::fix)};
    case Bound::in_flight: return {"its requests in flight", window_reason(run)};
    case Bound::vector: return {"the VECTOR pipe", vector_reason(run)};
    case Bound::scalar: return {"the SCALAR unit", scalar_reason(run)};
    case Bound::mte1: return {"MTE1", "it feeds the matrix pipe from L1"};
    case Bound::cube: return {"the CUBE pipe", "it is kept fed, and multiplies at its own rate"};
    case Bound::dma: return {"the DMA engine", dma_reason(run)};
    case Bound::ai_cpu: return {"the AI CPU", "no core takes part in the copy"};
    case Bound::code: return {"cold code", start_up_reason(run)};
    case Bound::tiling:
      return {
          run.mode == LaunchMode::graph ? "waiting for its arguments" : "waiting for its tiling",
          start_up_reason(run)};
    case Bound::launch: break;
  }
  return {"launch overhead", "the work is too small to outweigh starting a task and its blocks"};
}

// Where the time goes when no resource is kept busy.
std::string overhead_reason(const KernelRun& run) {
  const auto us = [&](KernelRun::Figure percent) {
    return percent.value_or(0) / 100 * run.kernel.us;
  };
  Sentences pipes;
  for (const isa::Pipe pipe : isa::all_pipes) {
    if (run.busy_percent(pipe) > 0) {
      say(pipes, "{} for {:.2f}", isa::pipe_name(pipe), us(run.busy_percent(pipe)));
    }
  }
  const std::string imbalance =
      run.imbalance_percent() > notable_percent
          ? fmt::format(" (the busiest works {} longer)", figure_text(run.imbalance_percent(), "%"))
          : "";
  std::string reason = fmt::format(
      "Of its {:.2f} us, the turns at its {} take {:.2f}. The average core has no block for "
      "{:.2f}{}, waits {:.2f} for cold code, and uses {}",
      run.kernel.us, launch_data(run), run.chip.to_us(run.record().argument_turns.cycles),
      run.kernel.us - us(run.active_percent()), imbalance, run.kernel.fetch_us,
      fmt::join(pipes, ", "));
  const KernelRun::Figure at_barriers = run.stalled_percent(isa::Pipe::scalar, Stall::other_cores);
  if (at_barriers > 0)
    reason += fmt::format(", besides {:.2f} waiting for others", us(at_barriers));
  return reason;
}

// What the tiling chose that makes the kernel slower than the hardware need be.
std::string tiling_sentences(const KernelRun& run) {
  std::string text;
  if (!run.kernel.remark.empty()) {
    text = fmt::format(" It takes a slow path ({}): {}.", run.kernel.strategy, run.kernel.remark);
  }
  const std::int64_t working = run.working_cores();
  const std::int64_t cores =
      run.kernel.unit == Unit::cube ? run.chip.cube_cores : run.chip.vector_cores;
  const std::int64_t written_bytes = run.record().writes.bytes;
  if (working > 0 && 2 * working <= cores && written_bytes > working * least_shared_bytes) {
    text += fmt::format(" It has too few blocks with work: {} on {}.", working, cores_text(cores));
  }
  return text;
}

}  // namespace

std::string limit_sentence(const Explanation& explanation) {
  const Result& result = explanation.result;
  if (!result.ok()) return fmt::format("{}: {}", name_of(result.status), result.error);
  if (result.kernels.empty()) {
    return fmt::format("No kernel runs, so nothing limits it ({}).", result.plan.rule);
  }
  const KernelRun run = explanation.longest_kernel();
  const ResourceUse use = resource_use(run.record()).front();
  const std::string part = result.kernels.size() == 1
                               ? ""
                               : fmt::format(", the longest of {} kernels,", result.kernels.size());
  if (use.resource == Bound::ai_cpu) return ai_cpu_sentence(run, part);
  const TaskRecord& record = run.record();
  const bool takes_turns = use.resource == Bound::code || use.resource == Bound::tiling;
  const auto turns = static_cast<double>(record.code_turns.cycles + record.argument_turns.cycles);
  if (takes_turns ? 3 * turns < static_cast<double>(record.duration())
                  : use.share < limiting_share) {
    const bool starting = takes_turns || use.resource == Bound::launch;
    return fmt::format("{}{} {}, since no resource holds it up for half the time. {}.{}",
                       run.kernel.op, part,
                       starting ? "is limited by start-up and latency" : "has no single limit",
                       overhead_reason(run), tiling_sentences(run));
  }
  const Limit limit = limit_of(run, use.resource);
  return fmt::format("{}{} is limited by {} ({:.0f}% of its time): {}.{}", run.kernel.op, part,
                     limit.name, 100 * use.share, limit.reason, tiling_sentences(run));
}

std::string remedy_sentence(const Explanation& explanation) {
  if (explanation.what_ifs.empty()) return "";
  const WhatIf& best = *std::ranges::min_element(explanation.what_ifs, {}, &WhatIf::device_us);
  const double saved_percent = 100 * (1 - best.device_us / explanation.result.device_us);
  if (saved_percent < least_saving_percent) {
    return fmt::format("None of the changes tried saves {}%.", least_saving_percent);
  }
  return fmt::format("Of the changes tried, \"{}\" saves most: {:.0f}%{}.", best.change,
                     saved_percent, best.unmeasured ? ", on a path that was never measured" : "");
}

}  // namespace npusim
