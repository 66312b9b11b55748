// Why one case is slower than another, in words.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "testbench/report/markup.hpp"
#include "testbench/studies/explain/explanation.hpp"
#include "testbench/studies/explain/wording.hpp"

namespace npusim {
namespace {

constexpr double same_time_ratio = 1.05;

std::string times_text(double ratio) {
  return fmt::format("{:.{}f} times", ratio, ratio < 10 ? 1 : 0);
}

std::string as_list(const Sentences& phrases) {
  if (phrases.size() == 1) return phrases.front();
  return fmt::format("{}; and {}", fmt::join(phrases.begin(), phrases.end() - 1, "; "),
                     phrases.back());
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
  // The AI CPU's traffic is not modelled.
  if (std::ranges::count(fast.kernels, Unit::ai_cpu, &KernelResult::unit) > 0) return;
  if (notably_more(fetched_bytes(slow), fetched_bytes(fast) * std::max(size_ratio, 1.0))) {
    say(causes, "it fetches {} from HBM, against {}", format_bytes(fetched_bytes(slow)),
        format_bytes(fetched_bytes(fast)));
  }
}

// The same, for the longest kernel of each.
void compare_kernels(const KernelRun& slow, const KernelRun& fast, Sentences& causes) {
  if (slow.kernel.unit == Unit::ai_cpu && fast.kernel.unit != Unit::ai_cpu) {
    say(causes, "its {} runs on the AI CPU, an element at a time", slow.kernel.op);
  } else if (slow.kernel.op != fast.kernel.op) {
    say(causes, "its time goes to {}, not {}", slow.kernel.op, fast.kernel.op);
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
  compare_turns("read their " + std::string(launch_data(slow)), &TaskRecord::argument_turns);
  if (slow.imbalance_percent() > fast.imbalance_percent().value_or(0) + notable_percent) {
    say(causes, "its busiest core works {} longer than the average",
        figure_text(slow.imbalance_percent(), "%"));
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
