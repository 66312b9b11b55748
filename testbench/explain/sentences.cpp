#include <fmt/format.h>

#include <algorithm>

#include "testbench/explain/explanation.hpp"
#include "testbench/run/bound.hpp"

namespace npusim {
namespace {

using Phrases = std::vector<std::string>;

// Smaller differences than these are not worth a word.
constexpr double same_time_ratio = 1.05;
constexpr double notable_ratio = 1.3;
constexpr double notable_percent = 20;

std::string bytes_text(KernelRun::Figure bytes) { return format_figure(bytes, "B"); }

std::string times_text(double ratio) {
  return fmt::format("{:.{}f} times", ratio, ratio < 10 ? 1 : 0);
}

std::string as_list(const Phrases& phrases) {
  if (phrases.size() == 1) return phrases.front();
  return fmt::format("{}; and {}", fmt::join(phrases.begin(), phrases.end() - 1, "; "),
                     phrases.back());
}

std::string hbm_reason(const KernelRun& run) {
  const Traffic& reads = run.record().reads;
  if (run.fetch_factor() > notable_ratio) {
    return fmt::format("bursts of {} use only part of each {} line, so it fetches {} to read {}",
                       bytes_text(run.read_burst_bytes()), format_bytes(run.chip.l2_line_bytes),
                       format_bytes(reads.hbm_bytes), format_bytes(reads.bytes));
  }
  return fmt::format("it moves {} of a peak of {:.0f} GB/s, and wastes little of it",
                     format_figure(run.hbm_gb_per_s(), "GB/s"), run.chip.hbm_gb_per_s);
}

std::string l2_reason(const KernelRun& run) {
  const TaskRecord& record = run.record();
  return fmt::format("it serves {} in whole sectors for {} of useful reads and writes",
                     format_bytes(record.reads.l2_bytes + record.writes.l2_bytes),
                     format_bytes(record.reads.bytes + record.writes.bytes));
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
  const std::string reason = "it works through every element in the unified buffer";
  if (run.bank_conflict_percent() < notable_percent) return reason;
  return fmt::format("{}, and bank conflicts take {} of that", reason,
                     format_figure(run.bank_conflict_percent(), "%"));
}

std::string scalar_reason(const KernelRun& run) {
  return fmt::format("set-up, address arithmetic and issue take {:.2f} us on each core",
                     run.kernel.mean_busy_cycles(isa::Pipe::scalar) / run.chip.clock_mhz);
}

struct Limit {
  std::string name;
  std::string reason;
};

Limit limit_of(const KernelRun& run, const std::string& resource) {
  const TaskRecord& record = run.record();
  if (resource == "HBM") return {"HBM bandwidth", hbm_reason(run)};
  if (resource == "L2") return {"L2 bandwidth", l2_reason(run)};
  if (resource == "MTE2") return {"its loads on MTE2", move_reason(run, record.reads, "reads")};
  if (resource == "MTE3") return {"its stores on MTE3", move_reason(run, record.writes, "writes")};
  if (resource == "FIXP") return {"its stores on FIXP", move_reason(run, record.writes, "writes")};
  if (resource == "VECTOR") return {"the VECTOR pipe", vector_reason(run)};
  if (resource == "SCALAR") return {"the SCALAR unit", scalar_reason(run)};
  if (resource == "MTE1") return {"MTE1", "it feeds the matrix pipe from L1"};
  if (resource == "CUBE")
    return {"the CUBE pipe", "it is kept fed, and multiplies at its own rate"};
  if (resource == "DMA") return {"the DMA engine", "no core takes part in the copy"};
  return {"launch overhead", "the work is too small to outweigh starting a task and its blocks"};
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
void compare_work(const Result& slow, const Result& fast, Phrases& causes) {
  const double size_ratio = static_cast<double>(slow.output_bytes) / fast.output_bytes;
  if (size_ratio > same_time_ratio) {
    causes.push_back(fmt::format("its result is {} as large", times_text(size_ratio)));
  }
  if (slow.kernels.size() > fast.kernels.size()) {
    causes.push_back(fmt::format("it runs {} kernels, not {}, each with its own launch and pass",
                                 slow.kernels.size(), fast.kernels.size()));
  }
  if (notably_more(fetched_bytes(slow), fetched_bytes(fast) * std::max(size_ratio, 1.0))) {
    causes.push_back(fmt::format("it fetches {} from HBM, against {}",
                                 format_bytes(fetched_bytes(slow)),
                                 format_bytes(fetched_bytes(fast))));
  }
}

// The same, for the longest kernel of each.
void compare_kernels(const KernelRun& slow, const KernelRun& fast, Phrases& causes) {
  if (slow.kernel.op != fast.kernel.op) {
    causes.push_back(fmt::format("its time goes to {}, not {}", slow.kernel.op, fast.kernel.op));
  } else if (slow.kernel.strategy != fast.kernel.strategy) {
    causes.push_back(fmt::format("{} takes the strategy '{}', not '{}'", slow.kernel.op,
                                 slow.kernel.strategy, fast.kernel.strategy));
  }
  const auto compare_bursts = [&](std::string_view verb,
                                  KernelRun::Figure (KernelRun::*burst)() const) {
    const KernelRun::Figure bytes = (slow.*burst)();
    if (!notably_more((fast.*burst)(), bytes) || bytes >= slow.chip.l2_line_bytes) return;
    causes.push_back(fmt::format("it {} in bursts of {}, against {}", verb, bytes_text(bytes),
                                 bytes_text((fast.*burst)())));
  };
  compare_bursts("reads", &KernelRun::read_burst_bytes);
  compare_bursts("writes", &KernelRun::write_burst_bytes);
  if (notably_more(fast.record().cores.size(), slow.record().cores.size())) {
    causes.push_back(fmt::format("it uses {} of the cores, against {}", slow.record().cores.size(),
                                 fast.record().cores.size()));
  }
  if (slow.imbalance_percent() > fast.imbalance_percent().value_or(0) + notable_percent) {
    causes.push_back(fmt::format("its busiest core works {} longer than the average",
                                 format_figure(slow.imbalance_percent(), "%")));
  }
}

// The pipe whose busy time grew most, if that accounts for a good part of the gap.
void compare_pipes(const Explanation& slow, const Explanation& fast, Phrases& causes) {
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
  causes.push_back(fmt::format("{} is busy for {:.2f} us a core, against {:.2f} us",
                               isa::pipe_name(pipe), busy_us(slow.result, pipe),
                               busy_us(fast.result, pipe)));
}

}  // namespace

std::string limit_sentence(const Explanation& explanation) {
  const Result& result = explanation.result;
  if (!result.ok()) return fmt::format("{}: {}", status_name(result.status), result.error);
  if (result.kernels.empty()) {
    return fmt::format("No kernel runs, so nothing limits it ({}).", result.plan.rule);
  }
  const KernelRun run = explanation.longest_kernel();
  const ResourceUse use = resource_use(run.record()).front();
  const Limit limit = limit_of(run, use.resource);
  const std::string part = result.kernels.size() == 1
                               ? ""
                               : fmt::format(", the longest of {} kernels,", result.kernels.size());
  return fmt::format("{}{} is limited by {} ({:.0f}% of its time): {}.", run.kernel.op, part,
                     limit.name, 100 * use.share, limit.reason);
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
  Phrases causes;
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
