#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/run/bound.hpp"
#include "testbench/studies/explain/explanation.hpp"

namespace npusim {
namespace {

// Smaller differences than these are not worth a word.
constexpr double same_time_ratio = 1.05;
constexpr double notable_ratio = 1.3;
constexpr double notable_percent = 20;
// A resource that is in use for less of the time than this is not what holds a kernel back.
constexpr double limiting_share = 0.5;
// A core writes less than this in the time that it takes to start a few others.
constexpr std::int64_t least_shared_bytes = 32 * kib;
constexpr double least_saving_percent = 5;

std::string bytes_text(KernelRun::Figure bytes) { return format_figure(bytes, "B"); }

std::string times_text(double ratio) {
  return fmt::format("{:.{}f} times", ratio, ratio < 10 ? 1 : 0);
}

std::string as_list(const Sentences& phrases) {
  if (phrases.size() == 1) return phrases.front();
  return fmt::format("{}; and {}", fmt::join(phrases.begin(), phrases.end() - 1, "; "),
                     phrases.back());
}

std::string hbm_reason(const KernelRun& run) {
  const Traffic& reads = run.record().reads;
  if (run.fetch_factor() > notable_ratio) {
    const std::string cause =
        reads.bytes > notable_ratio * run.useful_read_bytes()
            ? "its loads take in the gaps between the elements"
            : fmt::format("bursts of {} use only part of each {} line",
                          bytes_text(run.read_burst_bytes()), format_bytes(run.chip.l2_line_bytes));
    return fmt::format("{}, so it fetches {} to use {}", cause, format_bytes(reads.hbm_bytes),
                       format_bytes(run.useful_read_bytes()));
  }
  return fmt::format("it moves {} of a peak of {:.0f} GB/s, and wastes little of it",
                     format_figure(run.hbm_gb_per_s(), "GB/s"), run.chip.hbm_gb_per_s);
}

std::string l2_reason(const KernelRun& run) {
  const TaskRecord& record = run.record();
  return fmt::format("it serves {} in whole sectors for {} of useful reads and writes",
                     format_bytes(record.reads.l2_bytes + record.writes.l2_bytes),
                     format_bytes(run.useful_read_bytes() + record.writes.bytes));
}

std::string move_reason(const KernelRun& run, const Traffic& traffic, std::string_view verb) {
  const std::int64_t burst_bytes = traffic.bytes / std::max<std::int64_t>(traffic.bursts, 1);
  const std::int64_t cores = std::ssize(run.record().cores);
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

std::string vector_reason(const KernelRun& run) {
  std::string reason = "it works through every element in the unified buffer";
  if (run.bank_conflict_percent() < notable_percent) return reason;
  return fmt::format("{}, and bank conflicts take {} of that", reason,
                     format_figure(run.bank_conflict_percent(), "%"));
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
  const std::string code =
      code_us > 0 ? fmt::format("{:.2f} us to fetch their code, and ", code_us) : "";
  return fmt::format(
      "its {} read the same lines, which L2 serves in turn, so of {:.2f} us they take {}{:.2f} us "
      "to read their arguments and tiling",
      cores_text(std::ssize(record.cores)), run.kernel.us, code, tiling_us);
}

std::string ai_cpu_sentence(const KernelRun& run, std::string_view part) {
  return fmt::format(
      "{}{} runs on the AI CPU{}{}. That takes {} us to start, and {} ns for each element, by a "
      "formula.",
      run.kernel.op, part, run.kernel.remark.empty() ? "" : ", since ", run.kernel.remark,
      run.chip.ai_cpu_start_us, run.chip.ai_cpu_element_ns);
}

struct Limit {
  std::string name;
  std::string reason;
};

Limit limit_of(const KernelRun& run, Bound resource) {
  const TaskRecord& record = run.record();
  switch (resource) {
    case Bound::hbm: return {"HBM bandwidth", hbm_reason(run)};
    case Bound::l2: return {"L2 bandwidth", l2_reason(run)};
    case Bound::mte2: return {"its loads on MTE2", move_reason(run, record.reads, "reads")};
    case Bound::mte3: return {"its stores on MTE3", move_reason(run, record.writes, "writes")};
    case Bound::fix: return {"its stores on FIXP", move_reason(run, record.writes, "writes")};
    case Bound::vector: return {"the VECTOR pipe", vector_reason(run)};
    case Bound::scalar: return {"the SCALAR unit", scalar_reason(run)};
    case Bound::mte1: return {"MTE1", "it feeds the matrix pipe from L1"};
    case Bound::cube: return {"the CUBE pipe", "it is kept fed, and multiplies at its own rate"};
    case Bound::dma: return {"the DMA engine", "no core takes part in the copy"};
    case Bound::ai_cpu: return {"the AI CPU", "no core takes part in the copy"};
    case Bound::code: return {"cold code", start_up_reason(run)};
    case Bound::tiling: return {"waiting for its tiling", start_up_reason(run)};
    case Bound::launch: break;
  }
  return {"launch overhead", "the work is too small to outweigh starting a task and its blocks"};
}

// Where the time goes when no resource is kept busy.
std::string overhead_reason(const KernelRun& run) {
  const auto us = [&](KernelRun::Figure percent) {
    return percent.value_or(0) / 100 * run.kernel.us;
  };
  std::string reason = fmt::format(
      "of its {:.2f} us, the average core spends {:.2f} without a block, {:.2f} waiting for cold "
      "code, {:.2f} for its arguments and {:.2f} on set-up and other scalar work",
      run.kernel.us, run.kernel.us - us(run.active_percent()), run.kernel.fetch_us,
      us(run.stalled_percent(isa::Pipe::scalar, Stall::scalar_memory)),
      us(run.busy_percent(isa::Pipe::scalar)));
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

std::int64_t fetched_bytes(const Result& result) {
  std::int64_t bytes = 0;
  for (const KernelResult& kernel : result.kernels) bytes += kernel.record.reads.hbm_bytes;
  return bytes;
}

bool notably_more(KernelRun::Figure more, KernelRun::Figure less) {
  return more && less && *more > notable_ratio * *less;
}

// What the slower case does that the faster one does not, over all kernels.
void compare_work(const Result& slow, const Result& fast, Sentences& causes) {
  const double size_ratio = static_cast<double>(slow.output_bytes) / fast.output_bytes;
  if (size_ratio > same_time_ratio) {
    say(causes, "its result is {} as large", times_text(size_ratio));
  }
  if (slow.kernels.size() > fast.kernels.size()) {
    say(causes, "it runs {} kernels, not {}, each with its own launch and pass",
        slow.kernels.size(), fast.kernels.size());
  }
  if (notably_more(fetched_bytes(slow), fetched_bytes(fast) * std::max(size_ratio, 1.0))) {
    say(causes, "it fetches {} from HBM, against {}", format_bytes(fetched_bytes(slow)),
        format_bytes(fetched_bytes(fast)));
  }
}

// The same, for the longest kernel of each.
void compare_kernels(const KernelRun& slow, const KernelRun& fast, Sentences& causes) {
  if (slow.kernel.op != fast.kernel.op) {
    say(causes, "its time goes to {}, not {}", slow.kernel.op, fast.kernel.op);
  } else if (slow.kernel.unit != fast.kernel.unit) {
    say(causes, "{} runs on the unit {}, not {}", slow.kernel.op, name_of(slow.kernel.unit),
        name_of(fast.kernel.unit));
  } else if (slow.kernel.strategy != fast.kernel.strategy) {
    say(causes, "{} takes the strategy '{}', not '{}'", slow.kernel.op, slow.kernel.strategy,
        fast.kernel.strategy);
  }
  const auto compare_bursts = [&](std::string_view verb,
                                  KernelRun::Figure (KernelRun::*burst)() const) {
    const KernelRun::Figure bytes = (slow.*burst)();
    if (!notably_more((fast.*burst)(), bytes) || bytes >= slow.chip.l2_line_bytes) return;
    say(causes, "it {} in bursts of {}, against {}", verb, bytes_text(bytes),
        bytes_text((fast.*burst)()));
  };
  compare_bursts("reads", &KernelRun::read_burst_bytes);
  compare_bursts("writes", &KernelRun::write_burst_bytes);
  if (slow.kernel.unit == Unit::ai_cpu)
    causes.emplace_back("the AI CPU moves one element at a time");
  if (slow.working_cores() > 0 && notably_more(fast.working_cores(), slow.working_cores())) {
    say(causes, "it uses {} of the cores, against {}", slow.working_cores(), fast.working_cores());
  }
  const auto compare_turns = [&](std::string_view what, Turns TaskRecord::* turns) {
    const double slow_us = slow.chip.to_us((slow.record().*turns).cycles);
    const double fast_us = fast.chip.to_us((fast.record().*turns).cycles);
    if (5 * (slow_us - fast_us) < std::abs(slow.kernel.us - fast.kernel.us)) return;
    say(causes, "its cores take {:.2f} us to {}, against {:.2f} us", slow_us, what, fast_us);
  };
  compare_turns("fetch cold code", &TaskRecord::code_turns);
  compare_turns("read their tiling", &TaskRecord::argument_turns);
  if (slow.imbalance_percent() > fast.imbalance_percent().value_or(0) + notable_percent) {
    say(causes, "its busiest core works {} longer than the average",
        format_figure(slow.imbalance_percent(), "%"));
  }
}

// The pipe whose busy time grew most, if that accounts for a good part of the gap.
void compare_pipes(const Explanation& slow, const Explanation& fast, Sentences& causes) {
  const auto busy_us = [](const Result& result, isa::Pipe pipe) {
    double cycles = 0;
    for (const KernelResult& kernel : result.kernels) cycles += kernel.mean_busy_cycles(pipe);
    return result.to_us(cycles);
  };
  const auto growth_us = [&](isa::Pipe pipe) {
    return busy_us(slow.result, pipe) - busy_us(fast.result, pipe);
  };
  const isa::Pipe pipe = std::ranges::max(isa::all_pipes, {}, growth_us);
  if (growth_us(pipe) < (slow.result.device_us - fast.result.device_us) / 3) return;
  say(causes, "{} is busy for {:.2f} us a core, against {:.2f} us", isa::pipe_name(pipe),
      busy_us(slow.result, pipe), busy_us(fast.result, pipe));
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
    return fmt::format(
        "{}{} is limited by start-up and latency, since no resource is in use for half the time "
        "({} leads with {:.0f}%): {}.{}",
        run.kernel.op, part, name_of(use.resource), 100 * use.share, overhead_reason(run),
        tiling_sentences(run));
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
                     saved_percent,
                     best.unmeasured ? ", with a kernel that was never measured" : "");
}

std::string comparison_sentences(const Explanation& a, const Explanation& b) {
  const bool a_slower = a.result.device_us > b.result.device_us;
  const auto& [slow, fast] = a_slower ? std::tie(a, b) : std::tie(b, a);
  const auto [slow_name, fast_name] = a_slower ? std::pair('A', 'B') : std::pair('B', 'A');
  if (slow.result.device_us <= same_time_ratio * fast.result.device_us) {
    return "A and B take the same time, to within 5%.";
  }
  if (fast.result.kernels.empty()) {
    return fmt::format("{} needs no kernel, while {} takes {:.2f} us.", fast_name, slow_name,
                       slow.result.device_us);
  }
  Sentences causes;
  if (slow.result.chip != fast.result.chip) causes.emplace_back("it runs on a different chip");
  compare_work(slow.result, fast.result, causes);
  compare_kernels(slow.longest_kernel(), fast.longest_kernel(), causes);
  compare_pipes(slow, fast, causes);
  if (causes.empty()) causes.emplace_back("no single counter stands out");
  return fmt::format("{} takes {} as long as {}: {}.", slow_name,
                     times_text(slow.result.device_us / fast.result.device_us), fast_name,
                     as_list(causes));
}

}  // namespace npusim
